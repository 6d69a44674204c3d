"""Coloured point clouds of sixteen kinds of object, the categories of ShapeNet's part data set."""

import numpy as np

from impasto.geometry.points import Points
from impasto.synthetic.objects.finishes import finish
from impasto.synthetic.objects.parts import scatter
from impasto.synthetic.objects.shapes import SHAPES

KINDS = tuple(SHAPES)


def generate(kind: str, count: int, rng: np.random.Generator) -> Points:
    """`count` points on a new object of one of the `KINDS`, with y up and any heading."""
    positions, materials = scatter(SHAPES[kind](rng), count, rng)
    colors = finish(kind, positions, materials, rng)
    heading = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.1)
    cos, sin = np.cos(heading), np.sin(heading)
    turn = np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
    return Points(positions * rng.uniform(0.85, 1.15, 3) @ turn, colors)
