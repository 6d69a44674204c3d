"""The surfaces that objects are assembled from, and how points are drawn on them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from impasto.arrays import F64, I64
from impasto.geometry.camera import perpendicular, unit
from impasto.synthetic.solids import turned

BODY, TRIM, DETAIL = range(3)
"""The three materials of an object."""


@dataclass(frozen=True, eq=False)
class Part:
    grid: F64
    """[U, V, 3], the corners of a sheet of quadrilaterals."""
    material: int

    def placed(self, *, scale: ArrayLike = 1, roll: float = 0, at: ArrayLike = 0) -> "Part":
        """Scaled, then turned by `roll` radians about z, then moved."""
        return Part(turned(self.grid * np.asarray(scale), roll) + np.asarray(at), self.material)

    def triangles(self) -> F64:
        """[T, 3, 3]."""
        a, b = self.grid[:-1], self.grid[1:]
        corners = [a[:, :-1], b[:, :-1], b[:, 1:], a[:, :-1], b[:, 1:], a[:, 1:]]
        return np.stack(corners, axis=2).reshape(-1, 3, 3)


def lathe(radii: ArrayLike, heights: ArrayLike, material: int, *, sides: int = 20) -> Part:
    """A profile turned about the y axis."""
    angle = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    radius, height = np.asarray(radii)[:, None], np.asarray(heights)[:, None]
    x, z = radius * np.cos(angle), radius * np.sin(angle)
    return Part(np.stack([x, np.broadcast_to(height, x.shape), z], axis=-1), material)


def block(
    size: ArrayLike, at: ArrayLike, material: int, *, roll: float = 0, top: float = 1
) -> Part:
    """A box about `at`, whose upper face is `top` times the size of its lower."""
    radii = np.array([0, 1, top, 0]) / np.sqrt(2)
    prism = lathe(radii, [-0.5, -0.5, 0.5, 0.5], material, sides=4)
    return prism.placed(scale=size, roll=roll, at=at)


def disc(size: ArrayLike, at: ArrayLike, material: int) -> Part:
    """An upright cylinder that fills a box of this size."""
    return lathe([0, 0.5, 0.5, 0], [-0.5, -0.5, 0.5, 0.5], material).placed(scale=size, at=at)


def ball(size: ArrayLike, at: ArrayLike, material: int, *, share: float = 1) -> Part:
    """An ellipsoid, or the upper `share` of its arc from pole to pole."""
    angle = np.linspace(0, np.pi * share, 9)
    return lathe(np.sin(angle) / 2, np.cos(angle) / 2, material).placed(scale=size, at=at)


def rod(start: ArrayLike, end: ArrayLike, radius: float, material: int, *, tip: float = 1) -> Part:
    """A cylinder whose radius at `end` is `tip` times that at `start`."""
    start = np.asarray(start, np.float64)
    along = np.asarray(end, np.float64) - start
    across = perpendicular(unit(along))
    axes = np.stack([across, along, np.cross(across, unit(along))])
    shape = lathe([0, radius, radius * tip, 0], [0, 0, 1, 1], material, sides=12)
    return Part(shape.grid @ axes + start, material)


def arch(
    radii: tuple[float, float],
    at: ArrayLike,
    thickness: float,
    material: int,
    *,
    turns: tuple[float, float] = (0, 0.5),
    depth: float = 1,
) -> Part:
    """A tube along part of an ellipse in the xy plane, `depth` times as wide in z as thick."""
    along = np.linspace(*turns, 17)[:, None] * 2 * np.pi
    around = np.linspace(0, 2 * np.pi, 7)
    x = (radii[0] + thickness * np.cos(around)) * np.cos(along)
    y = (radii[1] + thickness * np.cos(around)) * np.sin(along)
    z = np.broadcast_to(thickness * depth * np.sin(around), x.shape)
    return Part(np.stack([x, y, z], axis=-1) + np.asarray(at), material)


def plate(corners: ArrayLike, material: int) -> Part:
    """A thin sheet with four corners, given in order around it."""
    return Part(np.asarray(corners, np.float64)[[[0, 1], [3, 2]]], material)


def mirrored(parts: Sequence[Part], axes: str) -> list[Part]:
    """The parts with their reflections along each of the named axes."""
    signs = [(1, -1) if axis in axes else (1,) for axis in "xyz"]
    return [part.placed(scale=flip) for flip in itertools.product(*signs) for part in parts]


def scatter(parts: Sequence[Part], count: int, rng: np.random.Generator) -> tuple[F64, I64]:
    """Positions [N, 3], uniform by area, and the material [N] of each."""
    sheets = [part.triangles() for part in parts]
    materials = np.repeat([part.material for part in parts], [len(sheet) for sheet in sheets])
    a, b, c = np.concatenate(sheets).transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(b - a, c - a), axis=1)
    chosen = rng.choice(len(area), count, p=area / area.sum())
    u, v, w = rng.dirichlet(np.ones(3), count).T[..., None]
    return u * a[chosen] + v * b[chosen] + w * c[chosen], materials[chosen]
