"""Between a mesh's surface and its textures."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from PIL import Image
from scipy.ndimage import distance_transform_edt

from impasto.arrays import F32, F64, I32, I64, U8
from impasto.formats.meshes.mesh import CLAMP, MIRROR, Atlas, Part, Texture
from impasto.formats.table import BLOCK_ROWS
from impasto.geometry.points import Points
from impasto.jit import kernel

Paint = Callable[[Points], F32]

_LARGEST_SIDE = 4096
"""Textures are enlarged up to this."""
_PLASTIC = 1.324717957244746
"""Steps of its inverse powers spread points evenly over a square."""
_OVERDRAW = 64
"""Tiled coordinates cover a texture again and again. Large triangles stop after so many times."""


def scattered(part: Part, density: float) -> Points:
    """About `density` points in each unit of area."""
    counts = np.diff(np.floor(np.cumsum(part.areas()) * density + 0.5), prepend=0).astype(int)
    faces = np.repeat(np.arange(len(counts)), counts)
    shares = np.arange(len(faces))[:, None] / (_PLASTIC, _PLASTIC**2) % 1
    shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
    points, alphas = _points_at(part, faces, shares.astype(np.float32))
    return points[alphas > 0.5] if part.texture and part.texture.cutout else points


def repainted(texture: Texture, parts: Sequence[Part], texel: float, paint: Paint) -> Image.Image:
    """Enlarged until a texel is about `texel` wide. Gutters take the nearest texel's colour.

    Where triangles share texels, the largest has them.
    """
    uvs = np.concatenate([part.uvs for part in parts if part.uvs is not None])
    areas, size = np.concatenate([part.areas() for part in parts]), np.array(texture.picture.size)
    used = np.abs(np.linalg.det(uvs[:, 1:] - uvs[:, :1])).sum() / 2
    while 2 * size.max() <= _LARGEST_SIDE and areas.sum() > used * size.prod() * texel**2:
        size *= 2
    owners, shares = np.full(size[::-1], -1, np.int32), np.zeros((*size[::-1], 2), np.float32)
    _rasterize(uvs * size - 0.5, np.argsort(-areas, kind="stable"), texture.wraps, owners, shares)
    colors, first = np.zeros((owners.size, 3), np.uint8), 0
    for part in parts:
        own = np.flatnonzero((owners >= first) & (owners < first + len(part.faces)))
        for start in range(0, len(own), BLOCK_ROWS):
            rows = own[start : start + BLOCK_ROWS]
            points, _ = _points_at(part, owners.ravel()[rows] - first, shares.reshape(-1, 2)[rows])
            colors[rows] = np.rint(255 * paint(points).clip(0, 1))
        first += len(part.faces)
    y, x = distance_transform_edt(owners < 0, return_distances=False, return_indices=True)
    picture = Image.fromarray(colors[y * size[0] + x])
    picture.putalpha(
        texture.picture.getchannel("A").resize(picture.size, Image.Resampling.BILINEAR)
    )
    return picture


def unwrapped(part: Part, texel: float, paint: Paint) -> Atlas:
    """For a part that has no texture."""
    import xatlas

    atlas, packing = xatlas.Atlas(), xatlas.PackOptions()
    texel = max(texel, 1.5 * part.areas().sum() ** 0.5 / _LARGEST_SIDE)
    local = (part.positions - part.positions.mean(axis=0)) / texel
    atlas.add_mesh(local.astype(np.float32), part.faces.astype(np.uint32))
    packing.padding, packing.texels_per_unit = 3, 1
    atlas.generate(pack_options=packing)
    origins, faces, uvs = atlas[0]
    uvs = np.nan_to_num(uvs)
    texture = Texture(
        Image.new("RGBA", (max(atlas.width, 1), max(atlas.height, 1)), "white"), "PNG"
    )
    picture = repainted(
        texture, [replace(part, texture=texture, uvs=uvs[faces].astype(float))], np.inf, paint
    )
    return Atlas(origins.astype(np.int64), faces.astype(np.int64), uvs, picture)


def _points_at(part: Part, faces: I64 | I32, shares: F32) -> tuple[Points, F32]:
    """And their opacities [N]. `shares` [N, 2] are those of each face's last two corners."""
    colors = np.ones((len(faces), 4), np.float32)
    if part.texture and part.uvs is not None:
        corners = np.arange(3 * len(part.faces)).reshape(-1, 3)
        uvs = _mixed(part.uvs.reshape(-1, 2), corners, faces, shares)
        _look_up(np.asarray(part.texture.picture), part.texture.wraps, uvs, colors)
    if part.colors is not None:
        colors[:, :3] *= _mixed(part.colors, part.faces, faces, shares)
    positions = _mixed(part.positions, part.faces, faces, shares)
    return Points(positions, colors[:, :3] * np.array(part.tint, np.float32)), colors[:, 3]


@kernel
def _mixed(values: F32 | F64, corners: I64, faces: I64 | I32, shares: F32) -> F64:
    mixed = np.empty((len(faces), values.shape[1]))
    for n in range(len(faces)):
        a, b, c = corners[faces[n]]
        for k in range(values.shape[1]):
            first = values[a, k]
            along = shares[n, 0] * (values[b, k] - first) + shares[n, 1] * (values[c, k] - first)
            mixed[n, k] = first + along
    return mixed


@kernel
def _wrapped(index: int, size: int, wrap: int) -> int:
    if 0 <= index < size:
        return index
    if wrap == CLAMP:
        return min(max(index, 0), size - 1)
    return size - 1 - index % size if wrap == MIRROR and index // size % 2 else index % size


@kernel
def _look_up(pixels: U8, wraps: tuple[int, int], uvs: F64, colors: F32) -> None:
    height, width, _ = pixels.shape
    for n in range(len(uvs)):
        u, v = uvs[n, 0] * width - 0.5, uvs[n, 1] * height - 0.5
        x, y = int(np.floor(u)), int(np.floor(v))
        left, right = _wrapped(x, width, wraps[0]), _wrapped(x + 1, width, wraps[0])
        top, bottom = _wrapped(y, height, wraps[1]), _wrapped(y + 1, height, wraps[1])
        for c in range(4):
            above = pixels[top, left, c] * (1 + x - u) + pixels[top, right, c] * (u - x)
            below = pixels[bottom, left, c] * (1 + x - u) + pixels[bottom, right, c] * (u - x)
            colors[n, c] = (above + (below - above) * (v - y)) / 255


@kernel
def _rasterize(corners: F64, order: I64, wraps: tuple[int, int], owners: I32, shares: F32) -> None:
    """Give each texel its triangle [F, 3, 2]. One that is too small takes the nearest texel."""
    height, width = owners.shape
    budget = _OVERDRAW * owners.size
    for face in order:
        (u, v), (ub, vb), (uc, vc) = corners[face]
        mid_x, mid_y = int(np.rint((u + ub + uc) / 3)), int(np.rint((v + vb + vc) / 3))
        left, right = max(min(u, ub, uc), mid_x - width), min(max(u, ub, uc), mid_x + width)
        top, bottom = max(min(v, vb, vc), mid_y - height), min(max(v, vb, vc), mid_y + height)
        area, box = (ub - u) * (vc - v) - (uc - u) * (vb - v), (right - left) * (bottom - top)
        if area == 0 or box > max(budget, 256):
            bottom = top - 2
        budget -= int(box)
        for y in range(int(np.ceil(top)), int(np.floor(bottom)) + 1):
            row = _wrapped(y, height, wraps[1])
            for x in range(int(np.ceil(left)), int(np.floor(right)) + 1):
                b = ((x - u) * (vc - v) - (uc - u) * (y - v)) / area
                c = ((ub - u) * (y - v) - (x - u) * (vb - v)) / area
                column = _wrapped(x, width, wraps[0])
                if min(b, c, 1 - b - c) > -1e-6 and owners[row, column] < 0:
                    owners[row, column], shares[row, column] = face, (b, c)
        row, column = _wrapped(mid_y, height, wraps[1]), _wrapped(mid_x, width, wraps[0])
        if owners[row, column] < 0:
            owners[row, column], shares[row, column] = face, 1 / 3
