"""The demo scene: a fishing village under a lighthouse, on an island in a disc of sea."""

import itertools
from collections.abc import Iterator

import numpy as np

from impasto.arrays import F64
from impasto.geometry.camera import unit
from impasto.synthetic import props
from impasto.synthetic.materials import mix, noise, ramp, rock
from impasto.synthetic.props import placed
from impasto.synthetic.scene import Part, Scene
from impasto.synthetic.solids import beam, lump, revolved, turned
from impasto.synthetic.terrain import SEA_RADIUS, Terrain, distance, sample

_TERRACOTTA, _SLATE = (0.82, 0.40, 0.24), (0.38, 0.44, 0.54)
_COTTAGES = [  # Walls, roof and woodwork.
    ((0.96, 0.93, 0.86), _TERRACOTTA, props.BLUE),
    ((0.96, 0.77, 0.38), _SLATE, props.RED),
    ((0.58, 0.76, 0.86), _TERRACOTTA, props.WHITE),
    ((0.93, 0.64, 0.56), _SLATE, props.WHITE),
    ((0.96, 0.93, 0.86), (0.70, 0.29, 0.21), props.RED),
]


def island(seed: int = 0) -> Scene:
    """44 metres across and about 25 tall. The seed draws the coast and places all that is on it."""
    rng = np.random.default_rng(seed)
    terrain = Terrain(rng)
    parts = [*_village(rng, terrain), *_rocks(rng, terrain), *_harbour(rng, terrain)]
    rim = revolved((SEA_RADIUS, -1.6), (SEA_RADIUS, 0), sides=256)
    return Scene([*parts, (terrain.triangles(), terrain.material), (rim, _deep_water)])


def _deep_water(at: F64, _: F64) -> F64:
    depth = -at[:, 2] + 0.3 * noise(at, (1.5, 1.5, 0.3), 2)
    return mix((0.14, 0.48, 0.62), (0.05, 0.17, 0.35), ramp(depth, -0.3, 1.5))


def _anywhere(rng: np.random.Generator) -> F64:
    """[N, 3], random places at sea level."""
    return np.asarray(rng.uniform(-SEA_RADIUS, SEA_RADIUS, (8000, 3)) * (1, 1, 0))


def _village(rng: np.random.Generator, terrain: Terrain) -> Iterator[Part]:
    spots = _anywhere(rng)
    spots = spots[terrain.grounded(spots)[:, 2] > 1.4]
    # How far each spot is from the nearest cliff, path or thing already built.
    room = np.minimum(sample(terrain.inland, spots) - 1.3, sample(terrain.from_path, spots) - 0.7)
    room = np.minimum(room, distance(spots, terrain.headland) - 3)

    def claim(count: int, radius: float, cost: F64) -> Iterator[F64]:
        """The cheapest free plots, while there are any."""
        for _ in range(count):
            free = np.flatnonzero(room > radius)
            if len(free):
                spot = terrain.grounded(spots[free[[cost[free].argmin()]]])[0]
                np.minimum(room, distance(spots, spot) - radius, out=room)
                yield spot

    yield from placed(props.lighthouse(), terrain.grounded(terrain.headland[None])[0])
    downtown = distance(spots, terrain.landing) - 0.7 * distance(spots, terrain.headland)
    for colors, at in zip(_COTTAGES, claim(len(_COTTAGES), 2.7, downtown), strict=False):
        terrain.level(at, 2.3)
        x, y, _ = at - terrain.landing + (0, 8, 0)
        yield from placed(props.cottage(rng, *colors), at, rng.normal(np.arctan2(-x, y), 0.25))

    crowns = itertools.cycle([props.GREEN, props.BLOSSOM, props.GREEN, props.AMBER])
    behind = 6 * rng.random(len(spots)) - np.minimum(distance(spots, terrain.landing), 14)
    for at in claim(6, 1.3, behind):
        yield from placed(props.tree(rng, next(crowns)), at)
    for at in claim(9, 0.9, behind - distance(spots, terrain.headland)):
        yield from placed(props.pine(rng), at)
    for at in claim(5, 0.7, distance(spots, terrain.headland) + 5 * rng.random(len(spots))):
        yield from placed(props.sheep(), at, rng.uniform(0, 2 * np.pi))
    for at in claim(7, 0.6, np.abs(distance(spots, terrain.headland) - 6) + rng.random(len(spots))):
        for x, y, size in rng.uniform((-0.6, -0.6, 0.4), (0.6, 0.6, 1.0), (3, 3)):
            yield size * lump(rng, 18) + terrain.grounded(np.add([at], (x, y, 0))), rock
    for at in claim(30, 0.35, rng.random(len(spots))):
        yield from placed(props.bush(rng, next(crowns) if rng.random() < 0.5 else props.GREEN), at)

    heading = np.gradient(terrain.path, axis=0)
    verge = terrain.path + 0.85 * turned(unit(heading), np.pi / 2)
    for a, b in itertools.pairwise(terrain.grounded(verge[130::22])):
        yield beam(a - (0, 0, 0.3), np.add(a, (0, 0, 0.95)), 0.14), props.WHITE
        yield from ((beam(a, b, 0.09) + np.array([0, 0, z]), props.WHITE) for z in (0.4, 0.75))


def _rocks(rng: np.random.Generator, terrain: Terrain) -> Iterator[Part]:
    spots = terrain.grounded(_anywhere(rng))
    spots = spots[sample(terrain.beach, spots) < 0.4]
    inland = sample(terrain.inland, spots)
    shapes = [lump(rng, 22) for _ in range(12)]
    for at in spots[(inland > 0.3) & (inland < 1.35)][:190]:
        width = rng.uniform(0.8, 1.35)
        crag = shapes[rng.integers(12)] * (width, width, 0.8 + 0.3 * at[2])
        yield from placed([(crag, rock)], at * (1, 1, 0.85), rng.uniform(0, 2 * np.pi))
    near = (inland > -2.6) & (inland < 0) & (np.hypot(*spots.T[:2]) < SEA_RADIUS - 2.5)
    for at in spots[near][:36]:
        size = 0.45 + 1.1 * rng.random() ** 3
        terrain.add_surf(at, 0.7 * size)
        stack = shapes[rng.integers(12)] * (size, size, size * (0.5 + size))
        yield from placed([(stack, rock)], at * (1, 1, 0), rng.uniform(0, 2 * np.pi))


def _harbour(rng: np.random.Generator, terrain: Terrain) -> Iterator[Part]:
    side = np.sign(terrain.headland[0])
    yield from placed(props.jetty(rng, 8.0), terrain.landing + np.array([0, 0.6, 0]))
    mooring = terrain.landing + np.array([side * 2.0, -5.5, 0])
    yield from placed(props.boat(2.8, props.YELLOW), mooring, rng.normal(-1.5, 0.15))
    anchorage = np.array([terrain.landing[0] / 2 - side * 6.2, -17.8, 0])
    yield from placed(props.sailing_boat(), anchorage, rng.normal(-side * 0.3, 0.1))
