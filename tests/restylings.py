"""A restyling with all three parts, made without fitting."""

import numpy as np
from scipy.spatial.transform import Rotation

from impasto.restyling.field import Field, Grid
from impasto.restyling.lattice import Lattice
from impasto.restyling.restyling import Restyling

STRETCH = np.array([[0.5, 0.2, 0], [0, -0.2, 0], [0.1, 0, 0]], np.float32)


def lattice(function, low=-2, high=2):
    corners = (np.full(3, value, np.float32) for value in (low, high))
    return Lattice(*corners, function(Lattice.nodes(low, high, (5, 6, 7))))


def field(positions, function, cells=(0.1, 0.4)):
    grids = []
    for cell in cells:
        grids.append(
            Grid.around(positions, cell, Rotation.from_rotvec((cell, 1, 2)).as_matrix())[0]
        )
    return Field(tuple(grids), tuple(function(grid.positions()) for grid in grids))


def restyling(positions, *, warp=False):
    return Restyling(
        np.zeros(3),
        lattice(lambda colors: 1 - colors[..., ::-1]),
        field(positions.astype(np.float32), lambda x: 0.1 * np.sin(5 * x)),
        lattice(lambda x: x @ STRETCH.T) if warp else None,
    )
