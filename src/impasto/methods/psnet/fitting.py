"""Running a solver on each property, and gathering the results as a restyling."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from impasto.arrays import F32
from impasto.capture import Capture
from impasto.geometry.points import Points
from impasto.methods.psnet.architecture import Property
from impasto.methods.psnet.basis import Basis
from impasto.methods.psnet.cell_solver import Effort, solve_on_cells
from impasto.methods.psnet.cells import summarize
from impasto.methods.psnet.objective import Loss
from impasto.methods.psnet.point_solver import solve_on_points
from impasto.methods.psnet.tasks import Task, pose
from impasto.options import Options
from impasto.progress import OnProgress, Progress, ignore
from impasto.restyling.lattice import Lattice
from impasto.restyling.restyling import Restyling
from impasto.style import Style

_STAGES = {"geometry": "Matching the shape", "color": "Matching the palette"}
_PROJECTED = 20_000
"""The most points by which a warm start, or the points solver's result, becomes a smooth map."""


@dataclass(frozen=True, eq=False)
class Transfer:
    restyling: Restyling
    """For the points solver, the smooth map that is nearest to its result."""
    history: dict[Property, list[Loss]]
    """The loss at the start and after each step, for each property that changed."""
    points: Points | None
    """The points solver's own result on the capture's sample, cracks and all, without normals."""


def transfer(
    capture: Capture,
    style: Style,
    options: Options,
    *,
    start: Restyling | None = None,
    on_progress: OnProgress = ignore,
) -> Transfer:
    """What `fit` does, with the loss history."""
    tasks = pose(capture, style, options)
    device = None
    if options.device not in (None, "cpu"):
        from impasto.devices import choose_device  # PyTorch takes seconds to load.

        device = choose_device(options.device)
    points = replace(capture.sample, normals=None) if options.psnet.solver == "points" else None
    restyling, history = Restyling(capture.origin), {}
    for task in tasks:
        report = _Reporter(task, restyling, on_progress)
        if points is None:
            displacement, history[task.changed] = solve_on_cells(
                task.problem,
                task.space.grid,
                Effort.choose(task.changed, task.problem.depth, options.quality),
                start=None if start is None else _warm_start(task, capture.sample, start),
                on_step=report.map,
            )
        else:
            values, history[task.changed] = solve_on_points(
                task.problem,
                options.psnet,
                start=None if start is None else task.space.read(start.apply(capture.sample)),
                seed=options.seed,
                device=device,
                on_step=report.values,
            )
            points = task.space.moved(points, values - task.problem.content)
            displacement = _smoothed(task, values)
        restyling = task.space.added_to(restyling, displacement)
    return Transfer(restyling, history, points)


@dataclass(frozen=True)
class _Reporter:
    """Turns a solver's steps into progress, with snapshots that hold the earlier tasks too."""

    task: Task
    earlier: Restyling
    on_progress: OnProgress

    def map(self, done: int, total: int, result: Callable[[], Lattice]) -> None:
        def snapshot() -> Restyling:
            return self.task.space.added_to(self.earlier, result())

        self.on_progress(Progress(_STAGES[self.task.changed], done, total, snapshot))

    def values(self, done: int, total: int, result: Callable[[], F32]) -> None:
        self.map(done, total, lambda: _smoothed(self.task, result()))


def _warm_start(task: Task, sample: Points, start: Restyling) -> tuple[F32, F32]:
    some = sample[:: len(sample) // _PROJECTED + 1]
    before = task.space.read(some)
    return before, task.space.read(start.apply(some)) - before


def _smoothed(task: Task, values: F32) -> Lattice:
    """The smooth displacement that best takes the content to `values` [N, 3]."""
    rows = slice(None, None, len(values) // _PROJECTED + 1)
    content = task.problem.content[rows]
    cells, _ = summarize(content)
    basis = Basis.on(cells, cells.merged(256).centers, task.space.grid)
    return basis.lattice(basis.nearest(content, values[rows] - content))
