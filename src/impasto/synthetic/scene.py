"""A lit scene of triangles, which can be scanned to points and photographed exactly."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from impasto.arrays import F32, F64, I32, I64, Mask
from impasto.geometry.camera import Camera, unit
from impasto.geometry.points import Points
from impasto.jit import kernel
from impasto.synthetic.daylight import Daylight
from impasto.synthetic.materials import Material
from impasto.synthetic.raycast import RayCaster
from impasto.synthetic.solids import area_vectors, spiral

Part = tuple[F64, Material]
"""Triangles [T, 3, 3], and what they are made of."""

_FOV = 35.0
_ELEVATION = math.radians(25)
# Of this many random candidates for each point wanted, about one is left when none may be nearer
# to another than this share of the mean spacing.
_CANDIDATES, _CLEARANCE = 3.5, 0.655


class Scene:
    """z is up. Colours depend on the place alone, never on where it is seen from."""

    def __init__(self, parts: Iterable[Part]) -> None:
        shapes, materials = zip(*parts, strict=True)
        numbers = {material: i for i, material in enumerate(dict.fromkeys(materials))}
        material_of = np.repeat([numbers[m] for m in materials], [len(s) for s in shapes])
        triangles = np.concatenate(shapes)
        vectors = area_vectors(triangles)
        areas = np.linalg.norm(vectors, axis=1)
        kept = areas > 1e-9
        self._triangles, self._areas = triangles[kept], areas[kept]
        self._normals = unit(vectors[kept])
        self._materials: list[Material] = list(numbers)
        self._material_of = material_of[kept].astype(np.int16)
        self._caster = RayCaster(self._triangles)

    def points(self, count: int) -> Points:
        """About `count` points, evenly spread over all that can be seen from above the horizon."""
        rng = np.random.default_rng(0)
        in_sight = self._in_sight(*self._scatter(4000, rng)).mean()
        spacing = math.sqrt(self._areas.sum() * in_sight / count)
        positions, faces = self._scatter(round(_CANDIDATES * count / in_sight), rng)
        # Materials are thinned apart, so that a wall leaves no gaps in the door that covers it.
        spread = _thinned(positions / (_CLEARANCE * spacing), self._material_of[faces])
        positions, faces = positions[spread], faces[spread]
        seen = self._in_sight(positions, faces)
        positions, faces = positions[seen], faces[seen]
        normals = self._normals[faces].astype(np.float32)
        return Points(positions, self._colors(positions, faces), normals)

    def cameras(self, count: int, size: tuple[int, int]) -> list[Camera]:
        """An orbit from the -y side that just shows the whole scene. `size` is (width, height)."""
        low, high = self._outline.min(axis=0), self._outline.max(axis=0)
        target = low + (high - low) * (0.5, 0.5, 0.3)
        radius = np.hypot(*(self._outline - target)[:, :2].T)
        z = self._outline[:, 2] - target[2]
        # Each corner passes every bearing in turn, and must stay inside the frame at all of them.
        bearing = np.linspace(0, np.pi, 25)[:, None]
        across, ahead = radius * np.sin(bearing), radius * np.cos(bearing)
        cos, sin = math.cos(_ELEVATION), math.sin(_ELEVATION)
        slope = 0.96 * math.tan(math.radians(_FOV) / 2) * np.array(size) / min(size)
        needed = np.maximum(across / slope[0], np.abs(z * cos - ahead * sin) / slope[1])
        distance = (needed + ahead * cos + z * sin).max()
        angle = np.arange(count) * 2 * np.pi / count
        eyes = np.column_stack([cos * np.sin(angle), -cos * np.cos(angle), np.full(count, sin)])
        return [
            Camera.from_look_at(target + distance * eye, target, (0, 0, 1), fov=_FOV, size=size)
            for eye in eyes
        ]

    def photograph(self, camera: Camera) -> tuple[F32, F32]:
        """sRGB [H, W, 3] and z-depth [H, W] at pixel centres; white and inf where nothing is."""
        shape = (camera.height, camera.width)
        rays = camera.pixel_rays().reshape(-1, 3)
        depth, faces = self._caster.cast(camera.eye, rays)
        hit = faces >= 0
        picture = np.ones((len(rays), 3), np.float32)
        picture[hit] = self._colors(camera.eye + rays[hit] * depth[hit, None], faces[hit])
        return picture.reshape(*shape, 3), depth.reshape(shape).astype(np.float32)

    @cached_property
    def _outline(self) -> F64:
        """[N, 3], the corners of the convex hull."""
        corners = self._triangles.reshape(-1, 3)
        return np.asarray(corners[ConvexHull(corners, qhull_options="QJ").vertices])

    @cached_property
    def _daylight(self) -> Daylight:
        return Daylight(self._caster, self._outline)

    def _scatter(self, count: int, rng: np.random.Generator) -> tuple[F64, I64]:
        """Random positions [N, 3] and their triangles [N], each of which gets its share by area."""
        totals = np.cumsum(self._areas)
        shares = np.diff((totals / totals[-1] * count + rng.random()).astype(int), prepend=0)
        faces = np.repeat(np.arange(len(shares)), shares)
        reach, blend = np.sqrt(rng.random(len(faces))), rng.random(len(faces))
        weights = np.column_stack([1 - reach, reach * blend, reach * (1 - blend)])
        return np.einsum("nk,nkd->nd", weights, self._triangles[faces]), faces

    def _in_sight(self, positions: F64, faces: I64) -> Mask:
        """[N], whether a ray from the outer side reaches the sky."""
        starts = positions + 1e-4 * self._normals[faces]
        seen, undecided = np.zeros(len(faces), bool), np.arange(len(faces))
        for direction in np.vstack([spiral(3, lowest=0.5), spiral(40, lowest=0.0)[-8:]]):
            along = self._normals @ direction > 0
            facing = along[faces[undecided]]
            rows = undecided[facing]
            _, hits = self._caster.cast(starts[rows], direction)
            seen[rows] = hits < 0
            # A ray that meets the back of a surface began inside a solid: no other will get out.
            undecided = np.concatenate([undecided[~facing], rows[(hits >= 0) & ~along[hits]]])
        return seen

    def _colors(self, positions: F64, faces: I64) -> F32:
        """[N, 3], sRGB."""
        normals, material_of = self._normals[faces], self._material_of[faces]
        linear = self._daylight.falling_on(positions, normals)
        for number, material in enumerate(self._materials):
            rows = np.flatnonzero(material_of == number)
            linear[rows] *= np.maximum(material(positions[rows], normals[rows]), 0) ** 2.2
        # Highlights roll off as on film, and never clip.
        return np.asarray(np.tanh(1.15 * linear.astype(np.float32)) ** (1 / 2.2), np.float32)


def _thinned(positions: F64, labels: NDArray[np.int16]) -> Mask:
    """[N], true for each position that is at least 1 from every earlier one kept with its label."""
    buckets = np.full(2 ** len(positions).bit_length(), -1, np.int32)
    links, kept = np.empty(len(positions), np.int32), np.zeros(len(positions), bool)
    _throw_darts(positions - positions.min(axis=0) + 1, labels, buckets, links, kept)
    return kept


@kernel
def _throw_darts(p: F64, labels: NDArray[np.int16], buckets: I32, links: I32, kept: Mask) -> None:
    """Cells are 2 wide, so the ball about a point meets 8; a bucket is a linked list of points."""
    for i in range(len(p)):
        x, y, z = p[i, 0], p[i, 1], p[i, 2]
        own, clear = 0, True
        for corner in range(8):
            cx = int(x / 2) + (corner & 1) * (2 * (int(x) & 1) - 1)
            cy = int(y / 2) + (corner >> 1 & 1) * (2 * (int(y) & 1) - 1)
            cz = int(z / 2) + (corner >> 2) * (2 * (int(z) & 1) - 1)
            bucket = (cx + cy * 1031 + cz * 1299709) & (len(buckets) - 1)
            if corner == 0:
                own = bucket
            j = buckets[bucket]
            while clear and j >= 0:
                gap = (p[j, 0] - x) ** 2 + (p[j, 1] - y) ** 2 + (p[j, 2] - z) ** 2
                clear = gap >= 1 or labels[j] != labels[i]
                j = links[j]
            if not clear:
                break
        if clear:
            kept[i], links[i], buckets[own] = True, buckets[own], i
