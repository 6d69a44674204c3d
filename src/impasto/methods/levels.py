"""The levels of a field while it is being fitted: its grids, and the matrices that read them."""

import numpy as np
import torch
from scipy.spatial.transform import Rotation

from impasto.arrays import F32
from impasto.restyling.field import Grid
from impasto.sparse import Sparse


def nested_grids(
    positions: F32, finest: float, count: int, rng: np.random.Generator, device: torch.device
) -> tuple[list[Grid], list[Sparse]]:
    """Grids whose cells double, and a lookup for each.

    A lookup reads its level at the nodes of the next finer one; the first, at `positions`.
    """
    grids: list[Grid] = []
    lookups: list[Sparse] = []
    for level in range(count):
        turn = Rotation.from_quat(rng.normal(size=4)).as_matrix()
        grid, nodes, weights = Grid.around(positions, finest * 2**level, turn)
        matrix = Sparse(torch.from_numpy(nodes), torch.from_numpy(weights), len(grid.keys))
        lookups.append((matrix.reused() if level else matrix).to(device))
        grids.append(grid)
        positions = grid.positions()
    return grids, lookups
