"""Strokes too fine for one fit: the site is cut into overlapping columns, each fitted alone."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from impasto.arrays import F32, F64, Mask
from impasto.capture import Capture
from impasto.geometry.camera import perpendicular
from impasto.methods.paint.brightness import gamma
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import Critic
from impasto.methods.paint.descent import paint
from impasto.methods.paint.recipe import Recipe
from impasto.methods.stage import stage_for
from impasto.options import Options, Viewing
from impasto.progress import OnProgress, Progress
from impasto.rendering.layout import Layout
from impasto.rendering.upright import nearest_axis
from impasto.restyling.field import Field, Grid
from impasto.restyling.restyling import Restyling

_MARGIN = 9
"""How far a tile reaches into its neighbours, in strokes."""
_FEWEST_POINTS = 300
_MOST_EFFORT = 12
"""In usual fits. A tile of a tall capture has many times the usual area."""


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


def paint_in_tiles(
    capture: Capture,
    options: Options,
    overview: Canvas,
    critic: Critic,
    recipe: Recipe,
    rng: np.random.Generator,
    on_progress: OnProgress,
) -> Restyling:
    """All keep the palette of `overview`, which was fitted to the whole with broad strokes."""
    assert options.stroke_size
    layout, stroke, device = capture.layout(options), options.stroke_size, overview.colors.device
    viewing = Viewing(
        up=nearest_axis(layout.up),
        subject=options.subject or ("terrain" if layout.subject == "terrain" else None),
    )
    places, fitted, extremes = list(cut(capture, layout, stroke)), [], list[Tensor]()
    for index, tile in enumerate(places):
        part = capture.part(tile.reaches)
        stage = stage_for(part, part.layout(viewing), stroke, rng)
        rows, alike = stage.surface.rows, np.random.default_rng(options.seed)
        canvas = Canvas(
            stage.surface.positions, part.colors[rows], stage.pixel, recipe, alike, device
        )
        canvas.palette = overview.palette.requires_grad_(False)
        # Nodes wider apart than any points count the area, however dense the points are.
        area = len(canvas.grids[2].keys) / len(overview.grids[2].keys)
        steps = round(recipe.steps * np.clip(area, 0.3, _MOST_EFFORT))
        for done in paint(canvas, stage, critic, replace(recipe, steps=steps), rng):
            share = round(100 * (index + done / steps))
            on_progress(Progress("Painting tiles", share, 100 * len(places)))
        fitted.append((tile, canvas.grids, canvas.added()))
        extremes += canvas.inputs().aminmax(dim=0)
    with torch.no_grad():
        color_map = overview.palette.as_lattice(
            torch.stack(extremes), gamma(overview(), critic.leaning)
        )
    return Restyling(capture.origin, color_map, joined(fitted))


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
