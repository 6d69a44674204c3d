"""Small clouds of known shape, with z up."""

import numpy as np

from impasto.geometry.points import Points


def _painted(positions, light=1.0):
    pattern = 0.5 + 0.25 * np.sin(positions @ np.array([[7, 1, 3], [2, 6, 1], [1, 3, 8]]))
    return Points(positions, (pattern * np.reshape(light, (-1, 1))).astype(np.float32))


def sphere(count=20_000, seed=0):
    directions = np.random.default_rng(seed).normal(size=(count, 3))
    return _painted(directions / np.linalg.norm(directions, axis=1, keepdims=True))


def _box(rng, low, high, density, faces):
    """Faces are (axis, side) pairs. Upward faces are lit best."""
    low, high = np.array(low, float), np.array(high, float)
    for axis, side in faces:
        area = np.prod(np.delete(high - low, axis))
        positions = rng.uniform(low, high, (int(area * density), 3))
        positions[:, axis] = (low, high)[side][axis]
        yield positions


_WALLS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def room(density=600):
    """Four walls, a floor and a table, lit from above."""
    rng = np.random.default_rng(0)
    parts = [
        *_box(rng, (0, 0, 0), (5, 4, 2.6), density, [*_WALLS, (2, 0)]),
        *_box(rng, (1, 1, 0), (2.5, 2, 0.8), density, [*_WALLS, (2, 1)]),
    ]
    positions = np.vstack(parts)
    return _painted(positions, 0.7 + 0.15 * positions[:, 2])


def monument(density=3000):
    """A pillar on a slab, lit from above."""
    rng = np.random.default_rng(0)
    parts = [
        *_box(rng, (-1, -1, 0), (1, 1, 0.3), density, [*_WALLS, (2, 1)]),
        *_box(rng, (-0.3, -0.3, 0.3), (0.3, 0.3, 2), density, [*_WALLS, (2, 1)]),
    ]
    positions = np.vstack(parts)
    return _painted(positions, 0.7 + 0.2 * positions[:, 2])


def terrain(count=40_000):
    """A gentle slope with mounds on it."""
    rng = np.random.default_rng(0)
    spots = rng.uniform(-50, 50, (count, 2))
    mounds = rng.uniform(-50, 50, (40, 1, 2))
    heights = 0.03 * spots[:, 0] + 3 * np.exp(-((spots - mounds) ** 2).sum(axis=2) / 4).sum(axis=0)
    positions = np.column_stack([spots, heights])
    return Points(positions, _painted(positions / 30).colors)
