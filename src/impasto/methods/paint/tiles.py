"""Strokes too fine for one fit: the site is cut into overlapping columns, each fitted alone."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from impasto.arrays import F32, F64, Mask
from impasto.capture import Capture
from impasto.geometry.camera import perpendicular
from impasto.rendering.layout import Layout
from impasto.restyling.field import Field, Grid

_MARGIN = 6
"""How far a tile reaches into its neighbours, in strokes."""
_FEWEST_POINTS = 300


@dataclass(frozen=True, eq=False)
class Tile:
    level: F64
    """[3, 2], two level directions."""
    middle: F64
    """[2]."""
    side: float
    margin: float

    def inside(self, positions: F32 | F64) -> F64:
        """[N], the distance within its edge; negative outside."""
        return np.asarray(self.side / 2 - np.abs(positions @ self.level - self.middle).max(axis=1))

    def reaches(self, positions: F64) -> Mask:
        return self.inside(positions) > -self.margin


def cut(capture: Capture, layout: Layout, stroke: float) -> Iterator[Tile]:
    """Each has about as many strokes across as the whole has at the default size."""
    level = np.column_stack([across := perpendicular(layout.up), np.cross(layout.up, across)])
    spots = capture.positions @ level
    low, high = np.percentile(spots, (0.1, 99.9), axis=0)
    side = (high - low).max() / np.ceil(layout.stroke_size / stroke)
    first = low - 1e-3 * side
    side *= 1.002
    cells, counts = np.unique(np.floor((spots - first) / side), axis=0, return_counts=True)
    for cell in cells[counts >= _FEWEST_POINTS]:
        yield Tile(level, first + (cell + 0.5) * side, float(side), _MARGIN * stroke)


def joined(tiles: list[tuple[Tile, list[Grid], list[F32]]]) -> Field:
    """From each tile's grids, which must be turned alike, and the detail that each level adds.

    Every level fades across the edges over its own cell size, so neither strokes nor tones step.
    """
    grids: list[Grid] = []
    values: list[F32] = []
    for level in reversed(range(len(tiles[0][1]))):
        matrix = tiles[0][1][level].grid_from_world
        cell = abs(np.linalg.det(matrix)) ** (-1 / 3)
        weights = np.concatenate(
            [(0.5 + t.inside(g[level].positions()) / (4 * cell)).clip(1e-4, 1) for t, g, _ in tiles]
        )
        keys, rows = np.unique(
            np.concatenate([g[level].keys for _, g, _ in tiles]), return_inverse=True
        )
        details = np.concatenate([d[level] for *_, d in tiles])
        sums = np.column_stack([np.bincount(rows, weights * channel) for channel in details.T])
        grid, detail = Grid(matrix, keys), sums / np.bincount(rows, weights)[:, None]
        coarser = Field(tuple(grids), tuple(values))(grid.positions())
        grids.insert(0, grid)
        values.insert(0, (detail + coarser).astype(np.float32))
    return Field(tuple(grids), tuple(values))
