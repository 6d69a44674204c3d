"""Shapes as triangles [T, 3 corners, 3], wound anticlockwise when seen from outside. z is up."""

import itertools

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from impasto.arrays import F64
from impasto.geometry.camera import perpendicular, unit


def area_vectors(triangles: F64) -> F64:
    """[T, 3], along each triangle's normal and as long as its area."""
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]) / 2


def hull(corners: ArrayLike) -> F64:
    """The convex hull of `corners` [..., 3]."""
    solid = ConvexHull(np.reshape(corners, (-1, 3)))
    triangles = solid.points[solid.simplices]
    inward = (area_vectors(triangles) * solid.equations[:, :3]).sum(axis=1) < 0
    return np.where(inward[:, None, None], triangles[:, ::-1], triangles)


def sheet(grid: F64) -> F64:
    """The surface through `grid` [V, U, 3]; it faces up if U runs along x and V along y."""
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)


def revolved(*profile: tuple[float, float], sides: int = 32) -> F64:
    """A line of (radius, z), given from the bottom up, swept about the z axis."""
    radius, z = np.array(profile).T[..., None]
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    ring = np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z)
    return sheet(np.stack(ring, axis=-1))


_CUBE = hull(list(itertools.product((-0.5, 0.5), repeat=3)))


def box(center: ArrayLike, size: ArrayLike) -> F64:
    return _CUBE * np.asarray(size, np.float64) + np.asarray(center, np.float64)


def beam(start: ArrayLike, end: ArrayLike, thickness: float) -> F64:
    """A bar of square section."""
    ends = np.array([start, end], np.float64)
    along = ends[1] - ends[0]
    side = perpendicular(along)
    axes = np.stack([side * thickness, np.cross(unit(along), side) * thickness, along])
    return np.asarray(_CUBE @ axes + ends.mean(axis=0))


def lump(rng: np.random.Generator, corners: int) -> F64:
    """A random faceted solid inside the unit ball."""
    return hull(unit(rng.normal(size=(corners, 3))))


def turned(positions: F64, angle: float) -> F64:
    """`positions` [..., 3], turned anticlockwise about the z axis by `angle` radians."""
    cos, sin = np.cos(angle), np.sin(angle)
    return positions @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]], np.float64)


def spiral(count: int, lowest: float = -1.0) -> F64:
    """[count, 3] directions spread evenly over the unit sphere, from its top down to `lowest`."""
    index = np.arange(count) + 0.5
    z = 1 - (1 - lowest) * index / count
    angle, radius = index * np.pi * (3 - 5**0.5), np.sqrt(1 - z * z)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), z])
