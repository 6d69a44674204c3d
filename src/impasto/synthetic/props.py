"""Buildings, boats and plants. Each stands on the origin and faces -y; lengths are in metres."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from impasto.arrays import F64
from impasto.synthetic.materials import Color, Material, courses, leaves, paint
from impasto.synthetic.scene import Part
from impasto.synthetic.solids import beam, box, hull, lump, revolved, spiral, turned

WHITE, RED = paint((0.95, 0.93, 0.88)), paint((0.80, 0.17, 0.13))
BLUE, YELLOW = paint((0.14, 0.36, 0.62)), paint((0.96, 0.74, 0.20))
IRON, GLASS = paint((0.17, 0.19, 0.22)), paint((0.14, 0.22, 0.32), 0.3)
TIMBER, STONE = paint((0.40, 0.29, 0.20), 0.2), courses((0.70, 0.66, 0.59), 0.6, 0.32, 0.35)
GREEN = leaves((0.15, 0.33, 0.14), (0.52, 0.68, 0.22))
AMBER = leaves((0.62, 0.26, 0.10), (0.97, 0.70, 0.20))
BLOSSOM = leaves((0.72, 0.36, 0.48), (1.0, 0.80, 0.82))


def placed(parts: Iterable[Part], at: ArrayLike, angle: float = 0.0) -> Iterator[Part]:
    return ((turned(shape, angle) + np.asarray(at), material) for shape, material in parts)


def window(shutters: Material | None = None) -> Iterator[Part]:
    yield box((0, 0, 0), (0.8, 0.1, 0.95)), WHITE
    yield box((0, 0, -0.5), (0.95, 0.36, 0.1)), WHITE
    for x, z in itertools.product((-0.18, 0.18), (-0.21, 0.21)):
        yield box((x, 0, z), (0.29, 0.13, 0.35)), GLASS
    if shutters:
        yield from ((box((x, 0, 0), (0.28, 0.14, 0.9)), shutters) for x in (-0.54, 0.54))


def door(material: Material) -> Iterator[Part]:
    yield box((0, 0, 0.85), (1.05, 0.12, 1.7)), WHITE
    yield box((0, 0, 0.78), (0.8, 0.17, 1.56)), material
    yield box((0, -0.3, -0.4), (1.3, 0.8, 1.0)), STONE


def lighthouse() -> Iterator[Part]:
    yield revolved((2.6, -2), (2.45, 0.9), (0, 0.9), sides=8), STONE
    rings = np.linspace((2.0, 0.9), (1.3, 10.4), 6)
    for band, (low, high) in enumerate(itertools.pairwise(rings)):
        yield revolved(low, high, sides=48), WHITE if band % 2 else RED
        radius, z = (low + high) / 2
        for angle in np.arange(3) * 2 * np.pi / 3 + band * np.pi / 3 if band else ():
            yield from placed(placed(window(), (0, -radius, z)), 0, angle)
    yield from placed(door(BLUE), (0, -1.97, 0.9))
    yield revolved((1.3, 10.3), (1.45, 10.6), (2.05, 11), (2.05, 11.2), (0, 11.2)), WHITE
    posts = np.array([turned(np.array([1.95, 0, 11.2]), k * np.pi / 8) for k in range(17)])
    for a, b in itertools.pairwise(posts):
        yield beam(a, np.add(a, (0, 0, 0.9)), 0.08), IRON
        yield beam(a, b, 0.09) + np.array([0, 0, 0.9]), IRON
    yield revolved((1.15, 11.2), (1.15, 11.9), (0, 11.9)), RED
    yield revolved((1.05, 11.9), (1.05, 13.4), sides=8), paint((1.6, 1.25, 0.55), 0.15)
    for k in range(8):
        yield turned(box((1.06, 0, 12.65), (0.12, 0.12, 1.5)), k * np.pi / 4), IRON
    yield revolved((0, 13.4), (1.4, 13.4), (1.15, 13.9), (0.7, 14.35), (0.15, 14.6), (0, 15)), RED
    yield hull(0.22 * spiral(30) + (0, 0, 15)), YELLOW


def cottage(rng: np.random.Generator, wall: Color, roof: Color, trim: Material) -> Iterator[Part]:
    x, y = rng.uniform(2.0, 2.3), rng.uniform(1.45, 1.65)
    storeys = rng.integers(1, 3)
    eaves, rise = 0.85 + 1.4 * storeys, y * rng.uniform(0.95, 1.15)
    section = [(-y, 0), (y, 0), (-y, eaves), (y, eaves), (0, eaves + rise)]
    yield hull([(end, *corner) for end in (-x, x) for corner in section]), paint(wall)
    yield box((0, 0, -1.1), (2 * x + 0.12, 2 * y + 0.12, 3)), STONE
    edge = [(0, eaves + rise), (1.18 * y, eaves - 0.18 * rise)]
    slab = hull([(a, b, z + c) for a in (-x - 0.3, x + 0.3) for b, z in edge for c in (0, 0.2)])
    for angle in (0, np.pi):
        yield turned(slab, angle), courses(roof, 0.36, 0.4)
        front = [*placed(door(trim), (0, -y, 0.05))]
        for across, floor in itertools.product((-0.62 * x, 0.62 * x), range(storeys)):
            front += placed(window(trim), (across, -y, 1.2 + 1.4 * floor))
        yield from placed(front, 0, angle)
        for z in np.arange(1.2, eaves + 0.6, 1.45):
            yield from placed(
                placed(window(trim if z < eaves else None), (0, -x, z)), 0, angle + np.pi / 2
            )
    ridge = eaves + rise + 0.17
    yield beam((-x - 0.33, 0, ridge), (x + 0.33, 0, ridge), 0.18), paint(roof, 0.2)
    stack = np.array([rng.choice([-0.65, 0.65]) * x, 0, ridge + 0.8])
    yield box(stack - (0, 0, 0.7), (0.6, 0.65, 1.4)), courses((0.70, 0.40, 0.30), 0.36, 0.2, 0.3)
    yield box(stack, (0.78, 0.82, 0.14)), WHITE
    yield revolved((0.18, 0), (0.14, 0.45), (0, 0.3), sides=10) + stack, TIMBER


def jetty(rng: np.random.Generator, length: float) -> Iterator[Part]:
    for y in -np.arange(0, length, 0.36):
        tone = float(rng.choice([0.85, 1.0, 1.12]))
        plank = paint((0.68 * tone, 0.54 * tone, 0.38 * tone), 0.12)
        yield box((rng.normal(0, 0.04), y, 0.9), (1.9, 0.3, 0.12)), plank
    for x, y in itertools.product((-0.95, 0.95), np.linspace(-0.8, 0.3 - length, 4)):
        yield from placed(
            [(revolved((0.14, -0.3), (0.14, 1.5), (0, 1.5), sides=8), TIMBER)], (x, y, 0)
        )
    barrel = revolved((0.26, 0.96), (0.33, 1.3), (0.26, 1.66), (0, 1.66), sides=12)
    yield from placed([(barrel, BLUE)], (0.45, 1.0 - length, 0))
    yield box((-0.4, 1.9 - length, 1.24), (0.6, 0.6, 0.56)), courses((0.85, 0.66, 0.38), 2, 0.2)


def boat(length: float, color: Material) -> Iterator[Part]:
    """An open boat with its bow towards +x."""
    t = np.linspace(0, 1, 12)
    width = 0.19 * np.sin(np.pi * (0.24 + 0.76 * t)) ** 0.7
    side = np.column_stack([t - 0.5, np.nan_to_num(width), 0.11 + 0.16 * (t - 0.35) ** 2]) * length
    rim = np.vstack([side, side[::-1] * (1, -1, 1), side[:1]])
    yield hull([rim * (1, 1, 0.8), rim * (0.85, 0.6, -0.3)]), color
    yield hull([rim * (0.95, 0.9, 0.84), rim * (0.9, 0.8, 0.7)]), paint((0.78, 0.60, 0.38), 0.15)
    yield from (
        (beam(a, b, 0.035 * length), WHITE) for a, b in itertools.pairwise(rim) if any(a != b)
    )
    yield from ((beam(side[k], side[k] * (1, -1, 1), 0.05 * length), TIMBER) for k in (2, 6))


def sailing_boat() -> Iterator[Part]:
    yield from boat(5.4, BLUE)
    yield beam((0.5, 0, 0.4), (0.5, 0, 7.3), 0.14), TIMBER
    yield beam((0.5, 0, 1.3), (-2.6, -0.5, 1.4), 0.12), TIMBER
    main = [(0.4, 0, 1.45), (0.4, 0, 6.9), (-2.5, -0.5, 1.5), (-1.3, -0.45, 4.3), (-0.5, -0.6, 3)]
    yield hull(main), courses((0.98, 0.95, 0.86), 9, 0.8, 0.1)
    yield hull([(2.7, 0, 1.1), (0.6, 0, 6.3), (0.6, -0.5, 1.3), (1.3, -0.5, 2.7)]), RED
    yield hull([(0.5, 0, 6.95), (0.5, 0, 7.4), (-0.6, -0.1, 7.2), (0.3, 0.05, 7.2)]), YELLOW


def foliage(rng: np.random.Generator, centers: F64, size: float) -> F64:
    """A tuft of leaves at each of `centers` [N, 3]."""
    turns = Rotation.random(len(centers), rng).as_matrix()
    sizes = size * rng.uniform(0.7, 1.25, (len(centers), 1, 1, 1))
    return np.reshape(lump(rng, 12) @ turns[:, None] * sizes + centers[:, None, None], (-1, 3, 3))


def tree(rng: np.random.Generator, crown: Material) -> Iterator[Part]:
    height = rng.uniform(2.6, 3.4)
    yield revolved((0.36, -0.6), (0.2, 0.6), (0.15, height), sides=8), TIMBER
    for bough in spiral(6, lowest=-0.5) * (1.05, 1.05, 1.2) * rng.uniform(0.8, 1.2, (6, 1)):
        center = np.add(bough, (0, 0, height))
        yield beam((0, 0, height / 2), center, 0.14), TIMBER
        yield hull(0.72 * spiral(14)) + center, crown
        yield foliage(rng, center + 0.72 * spiral(34), 0.3), crown


def pine(rng: np.random.Generator) -> Iterator[Part]:
    height = rng.uniform(4.2, 6.5)
    yield revolved((0.25, -0.8), (0.12, height / 2), sides=8), TIMBER
    for t in np.linspace(0, 0.85, 7):
        radius, z = 0.27 * height * (1 - t), height * (0.2 + 0.75 * t)
        tier = revolved((0, 0.3), (radius, 0), (0.4 * radius, 0.6), (0, 1.2), sides=18)
        ragged = 1 + 0.2 * np.cos(9 * np.arctan2(tier[..., 1:2], tier[..., :1]))
        shape = turned(tier * (ragged * (1, 1, 0) + (0, 0, 1)), rng.uniform(0, 7))
        yield shape + np.array([0, 0, z]), leaves((0.08, 0.24, 0.17), (0.26, 0.48, 0.26))


def bush(rng: np.random.Generator, crown: Material) -> Iterator[Part]:
    yield foliage(rng, spiral(22, lowest=0) * rng.uniform(0.35, 0.6), 0.33), crown


def sheep() -> Iterator[Part]:
    yield hull(spiral(40) * (0.55, 0.36, 0.34) + (0, 0, 0.6)), WHITE
    yield hull(spiral(16) * (0.22, 0.14, 0.16) + (0.6, 0, 0.72)), IRON
    for x, y in itertools.product((-0.28, 0.28), (-0.15, 0.15)):
        yield box((x, y, 0.1), (0.1, 0.1, 0.6)), IRON
