"""The default solver: one smooth map of 3-space, optimised on weighted cells.

A layer treats all points alike, given the max, and a Gram matrix is a mean. So the optimum moves
equal points equally, and a few hundred cells can stand for any number of points.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from impasto.arrays import F32
from impasto.methods.psnet.architecture import Property
from impasto.methods.psnet.basis import Basis, Grid
from impasto.methods.psnet.bfgs import BFGS
from impasto.methods.psnet.cells import Cells, summarize
from impasto.methods.psnet.objective import Loss, Objective, style_grams
from impasto.methods.psnet.problem import Problem
from impasto.options import Quality
from impasto.restyling.lattice import Lattice

OnStep = Callable[[int, int, Callable[[], Lattice]], None]
"""Takes the steps done, the most that there will be, and a way to get the displacement so far."""

_PATIENCE = 4


@dataclass(frozen=True)
class Effort:
    bumps: int
    rounds: tuple[tuple[int, int], ...]
    """For each round of refinement, the most cells and the most iterations."""
    style_cells: int
    tolerance: float
    """A round ends when `_PATIENCE` iterations together gain less than this share."""

    @classmethod
    def choose(cls, changed: Property, depth: int, quality: Quality) -> "Effort":
        """Shapes need few bumps. Palettes are matched harder, and the max makes progress slow."""
        if depth > 1:
            normal = cls(64, ((256, 100), (256, 80), (256, 60), (1024, 20), (1024, 10)), 4096, 2e-4)
        elif changed == "color":
            normal = cls(80, ((384, 150), (2048, 15)), 1024, 1e-3)
        else:
            normal = cls(32, ((384, 100),), 512, 3e-3)
        scale = {"draft": 0.5, "normal": 1, "best": 2}[quality]
        return cls(
            round(normal.bumps * scale),
            tuple((round(cells * scale), round(steps * scale)) for cells, steps in normal.rounds),
            round(normal.style_cells * scale),
            normal.tolerance / scale**2,
        )


def solve_on_cells(
    problem: Problem,
    grid: Grid,
    effort: Effort,
    *,
    start: tuple[F32, F32] | None = None,
    on_step: OnStep = lambda done, total, result: None,
) -> tuple[Lattice, list[Loss]]:
    """The displacement, and the problem's loss on the cells at each iteration.

    `start` is some of the content [M, 3] and the displacements [M, 3] to begin with.
    """
    branch, style = problem.branch, _style_cells(problem, effort.style_cells)
    bins, outermost = summarize(problem.content)
    finest = bins.merged(effort.rounds[-1][0])
    rounds = [(finest.merged(count), iterations) for count, iterations in effort.rounds]
    coarse, coarse_iterations = rounds[0]
    # Bumps on the extremes let them meet the style's max without dragging the bulk along.
    extremes = outermost[branch.peaks(outermost, min(problem.depth, 2))]
    basis = Basis.on(coarse, np.vstack([coarse.merged(effort.bumps).centers, extremes]), grid)
    coefficients = basis.zeros() if start is None else basis.nearest(*start)
    done, total = 0, (problem.depth - 1) * coarse_iterations + sum(n for _, n in rounds)
    history: list[Loss] = []
    watched = np.zeros(0, np.int64)
    # From the content, a deep layer's loss leads only to poor minima. So go down layer by layer.
    for depth in range(1, problem.depth + 1):
        stage, optimizer, history = problem.cut_at(depth), BFGS(), []
        grams = style_grams(branch, style.centers, style.weights, stage.style_layers)
        for cells, iterations in rounds if depth == problem.depth else rounds[:1]:
            if depth > 1:  # Means miss the points that hold a max, which change as the map does.
                moved = outermost + basis.lattice(coefficients)(outermost)
                watched = np.union1d(watched, branch.peaks(moved, depth))
                cells = cells.with_weightless(outermost[watched])
            objective = stage.objective(cells.centers, cells.weights, grams)
            function = partial(_through_basis, objective, cells.centers, basis.at(cells.centers))
            steps = _while_gaining(optimizer.descend(function, coefficients), effort.tolerance)
            for step, (coefficients, loss) in enumerate(islice(steps, iterations), done):
                history.append(loss)
                on_step(step, total, partial(basis.lattice, coefficients))
            done += iterations
    return basis.lattice(coefficients), history


def _style_cells(problem: Problem, count: int) -> Cells:
    bins, outermost = summarize(problem.style)
    peaks = problem.branch.peaks(outermost, problem.depth)
    return bins.merged(count).with_weightless(outermost[peaks])


def _through_basis(
    objective: Objective, centers: F32, design: F32, coefficients: F32
) -> tuple[Loss, F32]:
    loss, gradient = objective(centers + design @ coefficients)
    return loss, design.T @ gradient


def _while_gaining(
    steps: Iterator[tuple[F32, Loss]], tolerance: float
) -> Iterator[tuple[F32, Loss]]:
    totals = [math.inf] * _PATIENCE
    for point, loss in steps:
        yield point, loss
        if totals[-_PATIENCE] <= loss.total * (1 + tolerance):
            return
        totals.append(loss.total)
