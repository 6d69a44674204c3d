"""Procedural materials. Lengths are in metres.

The makers are cached: equal arguments give the same material, which a scene then paints at once.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from impasto.arrays import F64
from impasto.jit import kernel

Color = tuple[float, float, float]
Material = Callable[[F64, F64], F64]
"""From positions [N, 3] and normals [N, 3] to unlit sRGB [N, 3]. Above 1, it glows."""

_RANDOM = np.random.default_rng(0).uniform(-1, 1, (32, 32, 32))


def noise(positions: F64, size: ArrayLike, octaves: int = 1) -> F64:
    """[N], about -1..1, with blotches `size` across; that may be one length for each axis."""
    total = np.zeros(len(positions))
    _add_noise(np.ascontiguousarray(positions / np.asarray(size)), octaves, _RANDOM, total)
    return total


@kernel
def _add_noise(positions: F64, octaves: int, table: F64, total: F64) -> None:
    for i in range(len(positions)):
        x, y, z, weight = positions[i, 0], positions[i, 1], positions[i, 2], 1.0
        for _ in range(octaves):
            cx, cy, cz = int(np.floor(x)), int(np.floor(y)), int(np.floor(z))
            u, v, w = x - cx, y - cy, z - cz
            u, v, w = u * u * (3 - 2 * u), v * v * (3 - 2 * v), w * w * (3 - 2 * w)
            for corner in range(8):
                a, b, c = corner & 1, corner >> 1 & 1, corner >> 2
                share = (u if a else 1 - u) * (v if b else 1 - v) * (w if c else 1 - w)
                total[i] += weight * share * table[(cx + a) & 31, (cy + b) & 31, (cz + c) & 31]
            # Turning each octave hides the lattice.
            x, y, z, weight = 1.6 * x - 1.2 * y + 5.3, 1.2 * x + 1.6 * y, 2 * z + 1.7, weight * 0.55


def ramp(values: F64, start: float, end: float) -> F64:
    """A smooth step from 0 at `start` to 1 at `end`."""
    t = np.clip((values - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def mix(under: ArrayLike, over: ArrayLike, share: F64) -> F64:
    """Colours [3] or [N, 3], blended by `share` [N]."""
    return np.asarray(np.add(under, np.subtract(over, under) * share[:, None]))


@cache
def paint(color: Color, wear: float = 0.07) -> Material:
    """A plain coat, streaked by rain."""
    return lambda at, _: np.outer(1 + wear * noise(at, (0.4, 0.4, 1.3), 3), color)


@cache
def courses(color: Color, width: float, height: float, joint: float = 0.5) -> Material:
    """Staggered rows of tiles, stones or planks, each darkest where the next one overlaps it."""

    def material(at: F64, normals: F64) -> F64:
        slope = np.hypot(normals[:, 0], normals[:, 1]) + 1e-9
        row, up = np.divmod(at[:, 2] / np.maximum(slope, 0.2) / height + 0.01, 1)
        level = (at[:, 1] * normals[:, 0] - at[:, 0] * normals[:, 1]) / slope
        column, across = np.divmod(level / width + row / 2, 1)
        piece = _RANDOM[row.astype(int) % 32, column.astype(int) % 32, :2]
        gap = np.maximum(ramp(up, 0.55, 1), 0.7 * ramp(np.abs(across - 0.5), 0.3, 0.5))
        shade = (1 - joint * gap) * (1 + 0.13 * piece[:, 0] + 0.1 * noise(at, 1.1, 2))
        return np.outer(shade, color) + piece[:, 1:] * (0.02, 0.035, 0.02)

    return material


@cache
def leaves(dark: Color, light: Color) -> Material:
    def material(at: F64, normals: F64) -> F64:
        dapple = noise(at, 0.17, 2) + 0.6 * noise(at, 0.9) + 0.4 * normals[:, 2]
        return mix(dark, light, ramp(dapple, -1.1, 1.2))

    return material


def rock(at: F64, normals: F64) -> F64:
    """Cracked, tilted strata: weedy at the waterline, with turf on the high ledges."""
    beds = at + np.outer(0.18 * at[:, 0] + 0.35 * noise(at, 2.0), (0, 0, 1))
    color = mix((0.50, 0.46, 0.44), (0.80, 0.70, 0.56), ramp(noise(beds, (5, 5, 0.6), 3), -1, 0.8))
    cracks = ramp(np.abs(noise(beds, (2.2, 2.2, 0.7), 2)), 0.09, 0)
    grain = noise(at, 0.3, 2)
    color *= (1 - 0.3 * cracks + 0.08 * grain)[:, None]
    color = mix(color, (0.22, 0.23, 0.17), 0.85 * ramp(at[:, 2] + 0.25 * grain, 0.8, 0.3))
    turf = ramp(normals[:, 2] + 0.2 * grain, 0.78, 0.92) * ramp(at[:, 2], 2, 3.5)
    return mix(color, (0.45, 0.55, 0.22), 0.8 * turf)
