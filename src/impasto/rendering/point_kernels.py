"""The point rasteriser's inner loops.

A picture is drawn in bands of rows that fit the processor's cache, in two passes. The first finds
the nearest disc at each pixel. The second blends the discs on that same surface with a soft kernel,
and lets the rims of discs in front of it fade over it, which anti-aliases edges.
"""

import numpy as np

from impasto.arrays import F32, I32, Mask
from impasto.jit import kernel
from impasto.rendering.surface import insert_by_weight

BLOCK = 64
"""Points come in spatial order, so a band can skip this many at a time."""
BAND = 24
_THICKNESS = np.float32(3.0)
"""Discs within this many radii of the nearest one belong to the same surface."""
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)
_FAR = np.float32(3e38)


@kernel
def to_screen(
    points: F32, pose: F32, lens: F32, discs: F32, spans: F32, first: int, last: int
) -> None:
    """Project blocks `first` to `last` of `points` [4, N]: x, y, z and radius.

    `lens` is fx, fy, cx, cy, width, near and the largest radius in pixels. `discs` [4, N] receives
    column, row, depth and outer radius in pixels; `spans` [blocks, 2] the rows that blocks touch.
    """
    fx, fy, cx, cy = lens[0], lens[1], lens[2] - _HALF, lens[3] - _HALF
    width, near, largest = lens[4], lens[5], lens[6]
    start, stop = first * BLOCK, min(last * BLOCK, points.shape[1])
    xs, ys, zs = points[0, start:stop], points[1, start:stop], points[2, start:stop]
    sizes, us, vs = points[3, start:stop], discs[0, start:stop], discs[1, start:stop]
    depths, outers = discs[2, start:stop], discs[3, start:stop]
    a, b, c, d, e, f, g, h, i, j, k, m = pose.ravel()
    for n in range(len(xs)):
        z = i * xs[n] + j * ys[n] + k * zs[n] + m
        u = (a * xs[n] + b * ys[n] + c * zs[n] + d) * fx / z + cx
        v = (e * xs[n] + f * ys[n] + g * zs[n] + h) * fy / z + cy
        outer = min(max(sizes[n] * fy / z + _HALF, _ONE), largest)
        in_view = (z > near) & (u > -outer) & (u < width + outer)
        us[n], vs[n], depths[n], outers[n] = u, v if in_view else -_FAR, z, outer
    for block in range(first, last):
        top, bottom = _FAR, -_FAR
        for n in range(block * BLOCK - start, min((block + 1) * BLOCK, stop) - start):
            if vs[n] > -_FAR:
                top, bottom = min(top, vs[n] - outers[n]), max(bottom, vs[n] + outers[n])
        spans[block, 0], spans[block, 1] = top, bottom


@kernel
def _touching(discs: F32, spans: F32, top: int, bottom: int, found: I32) -> I32:
    count = 0
    for block in range(len(spans)):
        if spans[block, 1] > top and spans[block, 0] < bottom - 1:
            for n in range(block * BLOCK, min((block + 1) * BLOCK, discs.shape[1])):
                v, outer = discs[1, n], discs[3, n]
                found[count] = n
                count += int((v + outer > top) & (v - outer < bottom - 1))
    return found[:count]


@kernel
def _pixels(center: np.float32, radius: np.float32, count: int) -> tuple[np.uint32, np.uint32]:
    """The range of pixels whose centres lie within `radius`."""
    start = min(max(int(np.ceil(center - radius)), 0), count)
    return np.uint32(start), np.uint32(max(min(int(np.floor(center + radius)) + 1, count), 0))


@kernel
def _nearest_depth(discs: F32, touching: I32, top: int, front: F32) -> None:
    height, width = front.shape
    for signed in touching:
        n = np.uint32(signed)
        u, v, z, core = discs[0, n], discs[1, n] - np.float32(top), discs[2, n], discs[3, n] - _ONE
        if core < 0.71:  # Too small to be sure of any pixel's centre: it takes the one it lies in.
            if -0.5 <= u < width - 0.5 and -0.5 <= v < height - 0.5:
                y, x = np.uint32(v + 0.5), np.uint32(u + 0.5)
                front[y, x] = min(front[y, x], z)
            continue
        left, right = _pixels(u, core, width)
        for row in range(*_pixels(v, core, height)):
            room = core * core - (np.float32(row) - v) ** 2
            for column in range(left, right):
                inside = (np.float32(column) - u) ** 2 <= room
                front[row, column] = min(front[row, column], z if inside else _FAR)


@kernel
def _close_pinholes(front: F32) -> None:
    """Discs under a pixel wide miss some pixels by chance, where the far side would show."""
    for row in front:
        for x in range(1, len(row) - 1):
            row[x] = min(row[x], max(row[x - 1], row[x + 1]))


@kernel
def draw_band(
    discs: F32,
    spans: F32,
    focal: np.float32,
    top: int,
    scratch: I32,
    colors: F32,
    backdrop: F32,
    picture: F32,
    samples: I32,
    weights: F32,
    coverage: F32,
    depth: F32,
) -> None:
    """Draw the rows from `top` on; the outputs hold those rows only.

    With `weights` [H, W, K] of K > 0 it records each pixel's K heaviest samples. Otherwise it
    blends `colors` into `picture`.
    """
    height, width = depth.shape
    slots = weights.shape[2]
    touching = _touching(discs, spans, top, top + height, scratch)
    front = np.full((height, width), _FAR, np.float32)
    _nearest_depth(discs, touching, top, front)
    _close_pinholes(front)

    sums = np.zeros((height, width, 6), np.float32)  # Red, green, blue, depth, weight, rim cover.
    red = green = blue = _ZERO
    for signed in touching:
        n = np.uint32(signed)
        u, v, z, outer = discs[0, n], discs[1, n] - np.float32(top), discs[2, n], discs[3, n]
        slack = _THICKNESS * outer * z / focal
        falloff = _ONE / (outer * outer)
        if not slots:
            red, green, blue = colors[n, 0], colors[n, 1], colors[n, 2]
        left, right = _pixels(u, outer, width)
        for y in range(*_pixels(v, outer, height)):
            dy2 = (np.float32(y) - v) ** 2
            for x in range(left, right):
                behind = z - front[y, x]
                if behind > slack:
                    continue
                d2 = (np.float32(x) - u) ** 2 + dy2
                if behind > -slack:
                    weight = max(_ONE - d2 * falloff, _ZERO) ** 4
                else:
                    cover = min(max(outer - np.sqrt(d2), _ZERO), _ONE)
                    sums[y, x, 5] = max(sums[y, x, 5], cover)
                    weight = cover / (np.float32(1.1) - cover)
                sums[y, x, 3] += weight * z
                sums[y, x, 4] += weight
                if not slots:
                    sums[y, x, 0] += weight * red
                    sums[y, x, 1] += weight * green
                    sums[y, x, 2] += weight * blue
                elif weight > weights[y, x, slots - 1]:
                    insert_by_weight(samples, weights, y, x, int(n), weight)

    for y in range(height):
        for x in range(width):
            seen = sums[y, x, 4] > 1e-12
            share = _ONE / sums[y, x, 4] if seen else _ZERO
            cover = _ONE if seen and front[y, x] < _FAR else sums[y, x, 5]
            coverage[y, x] = cover
            depth[y, x] = sums[y, x, 3] * share if seen else np.inf
            if slots:
                kept = _ZERO
                for slot in range(slots):
                    kept += weights[y, x, slot]
                for slot in range(slots):
                    weights[y, x, slot] = weights[y, x, slot] / kept if seen else _ZERO
            else:
                for c in range(3):
                    picture[y, x, c] = sums[y, x, c] * share * cover + backdrop[c] * (_ONE - cover)


@kernel
def on_surface(discs: F32, focal: np.float32, depth: F32) -> Mask:
    height, width = depth.shape
    seen = np.zeros(discs.shape[1], np.bool_)
    for n in range(len(seen)):
        u, v, z = discs[0, n] + 0.5, discs[1, n] + 0.5, discs[2, n]
        if 0 <= u < width and 0 <= v < height:
            seen[n] = z - depth[int(v), int(u)] < _HALF * _THICKNESS * discs[3, n] * z / focal
    return seen
