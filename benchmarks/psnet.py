"""PSNet's default solver beside the paper's procedure, on the authors' samples and a room.

    python benchmarks/psnet.py DATA [PART ...]

Both solvers use the same objective and the paper's weights. Objectives are taken on all points.
"""

import argparse
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from common import machine
from psnet_data import (
    kitchen,
    lightness_correlation,
    mean_and_covariance_transfer,
    sliced_wasserstein,
    stretch,
)

import impasto
from impasto.api.mixtures import load_style
from impasto.methods import psnet
from impasto.methods.psnet.cell_solver import Effort, solve_on_cells
from impasto.methods.psnet.cells import summarize
from impasto.methods.psnet.objective import style_grams
from impasto.methods.psnet.point_solver import solve_on_points
from impasto.methods.psnet.problem import Problem
from impasto.methods.psnet.tasks import pose
from impasto.psnet_settings import PSNetSettings

PAPER = PSNetSettings(geometry_weight=1, color_weight=100, style_up="y")
DEEP = replace(PAPER, style_layers=(3, 4))
ROOM = 800_000
QUALITIES = ("normal", "best")


@dataclass(frozen=True, eq=False)
class Repeated(Problem):
    """The same problem on distinct colours only. At layer 1 equal points take equal steps."""

    content_counts: np.ndarray
    style_counts: np.ndarray

    @classmethod
    def of(cls, problem):
        (content, times), (style, style_times) = (
            np.unique(values, axis=0, return_counts=True)
            for values in (problem.content, problem.style)
        )
        counts = (n.astype(np.float32)[:, None] for n in (times, style_times))
        layers = problem.content_layers, problem.style_layers
        return cls(problem.branch, content, style, problem.alpha, *layers, *counts)

    def exact_objective(self):
        counts, weights = self.content_counts, self.style_counts / self.style_counts.sum()
        grams = style_grams(self.branch, self.style, weights, self.style_layers)
        objective = self.objective(self.content, counts / counts.sum(), grams)

        def per_point(values):
            loss, gradient = objective(values)
            return loss, gradient / counts

        return per_point


def timed(work, repeats=1):
    """The result, and the median of the seconds taken."""
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
    return result, float(np.median(seconds))


def task_of(capture, change, settings, *, cloud=None, image=None, up=None):
    options = impasto.Options(change=change, psnet=settings, up=up)
    return pose(capture, load_style(None, image, cloud), options)[0]


def cells(task, quality="normal", repeats=9):
    """The displacement, and the seconds to fit it and apply it to every point."""
    problem = task.problem
    effort = Effort.choose(task.changed, problem.depth, quality)

    def work():
        displacement, _ = solve_on_cells(problem, task.space.grid, effort)
        displacement(problem.content)
        return displacement

    return timed(work, repeats)


def adam(problem, steps):
    """The result, and the objective and the seconds spent after each step.

    Every step counts as the median one, so that neither setting up nor a busy spell counts.
    """
    clock = []
    values, history = solve_on_points(
        problem,
        PSNetSettings(solver="points", steps=steps),
        on_step=lambda *_: clock.append(time.perf_counter()),
    )
    seconds = np.median(np.diff(clock)) * np.arange(1, steps + 1)
    return values, np.array([loss.total for loss in history[1:]]), seconds


def compare(name, task, steps, *, distinct=False, qualities=("normal",), repeats=9):
    problem = Repeated.of(task.problem) if distinct else task.problem
    values, totals, clock = adam(problem, steps)
    print(
        f"{name}, {task.changed}, {len(task.problem.content):,} points"
        + (f" ({len(problem.content):,} distinct)" if distinct else "")
        + f"\n  Adam: {steps} steps in {clock[-1]:.1f} s, objective {totals[-1]:.5f}"
        f" ({totals[steps * 3 // 4]:.5f} after three quarters of them)"
    )
    for quality in qualities:
        displacement, seconds = cells(task, quality, repeats)
        moved = problem.content + displacement(problem.content)
        total = problem.exact_objective()(moved)[0].total
        line = f"  cells, {quality}: {seconds * 1e3:.1f} ms, objective {total:.5f}"
        line += f" ({total / totals[-1] - 1:+.2%}), {clock[-1] / seconds:,.0f}x as fast"
        if (totals <= total).any():
            step = np.argmax(totals <= total)
            line += f"; Adam is as low at step {step + 1}, {clock[step] / seconds:,.0f}x as slow"
        print(line)
        if task.changed == "geometry":
            ours, theirs = (stretch(problem.content, after) for after in (moved, values))
            print(f"  99th percentile of stretch: cells {ours:.2f}, Adam {theirs:.2f}")


def objects(data, change):
    for content, style in ("chair", "style_lamp"), ("car", "style_chair"):
        capture, cloud = (impasto.load(data / f"clouds/psnet_{n}.ply") for n in (content, style))
        compare(f"{content} as {style}", task_of(capture, change, PAPER, cloud=cloud, up="y"), 4000)


def room_geometry(data):
    cloud = data / "clouds/psnet_style_lamp.ply"
    compare("room as style_lamp", task_of(kitchen(data, ROOM), "geometry", PAPER, cloud=cloud), 200)


def room_color(data):
    task = task_of(kitchen(data, ROOM), "color", PAPER, image=data / "styles/starry_night.jpg")
    compare("room as starry_night", task, 4000, distinct=True)


def deep(data):
    """Adam can be run to its end only on a small sample."""
    chair, rng = impasto.load(data / "clouds/psnet_chair.ply"), np.random.default_rng(0)
    for capture, name, picture in (
        (chair, "chair", "vangogh_sunflowers"),
        (kitchen(data, 10_000), "room", "starry_night"),
    ):
        task = task_of(capture, "color", DEEP, image=data / f"styles/{picture}.jpg")
        content, style = task.problem.content, task.problem.style
        small = replace(
            task.problem, content=rng.choice(content, 1024, False), style=rng.choice(style, 4096)
        )
        task = replace(task, problem=small)
        compare(f"{name} as {picture}, layers 3 and 4", task, 1500, qualities=QUALITIES, repeats=1)


def deep_room(data):
    task = task_of(kitchen(data, ROOM), "color", DEEP, image=data / "styles/starry_night.jpg")
    displacement, seconds = cells(task, repeats=1)
    whole = Repeated.of(task.problem)
    objective = whole.exact_objective()
    before, after = (objective(whole.content + k * displacement(whole.content))[0] for k in (0, 1))
    print(f"room as starry_night, layers 3 and 4, {ROOM:,} points: cells {seconds:.1f} s")
    print(f"  objective {before.total:.4f} before, {after.total:.4f} after")
    part = replace(task.problem, content=task.problem.content[:10_000], style=whole.style[::50])
    step = adam(part, 6)[2][0]
    hours = step * ROOM / 10_000 * 30_000 / 3600
    print(f"  Adam: {step:.2f} s a step on 10,000 points, so {hours:.0f} h by extrapolation")


def scaling(data):
    style = load_style(None, None, data / "clouds/psnet_style_lamp.ply")
    options = impasto.Options(change="both", up="-y", psnet=PSNetSettings(style_up="y"))
    for count in 10_000, 100_000, 800_000, 2_000_000:
        capture = kitchen(data, count)
        tasks = pose(capture, style, options)
        _, whole = timed(lambda capture=capture: psnet.fit(capture, style, options), 7)
        _, passes = timed(lambda capture=capture: pose(capture, style, options), 7)
        passes += timed(lambda tasks=tasks: [summarize(t.problem.content) for t in tasks], 7)[1]
        print(
            f"{count:>9,} points: fit {whole * 1e3:.0f} ms, of which normalising and binning "
            f"{passes * 1e3:.0f} ms and the rest {(whole - passes) * 1e3:.0f} ms"
        )


def palettes(data):
    """At Impasto's defaults, for every picture. Distances are shares of the original's."""
    clouds = data / "clouds"
    captures = {
        "chair": impasto.load(clouds / "psnet_chair.ply"),
        "car": impasto.load(clouds / "psnet_car.ply"),
        "room": kitchen(data, ROOM),
        "lion": impasto.load(clouds / "lion_takanawa.copc.laz"),
        "beach": impasto.load(clouds / "brighton_beach.laz"),
    }
    styles = {path.stem: load_style(None, path, None) for path in sorted(data.glob("styles/*"))}
    for name, capture in captures.items():
        some, rows = capture.sample[:: len(capture.sample) // 50_000 + 1], []
        for style in styles.values():
            palette = style.images[0][0].reshape(-1, 3)
            ours = psnet.fit(capture, style, impasto.Options()).apply(some).colors
            plain = mean_and_covariance_transfer(some.colors, palette)
            distances = [sliced_wasserstein(x, palette) for x in (ours, plain, some.colors)]
            lightness = [lightness_correlation(some.colors, x) for x in (ours, plain)]
            rows.append([*np.divide(distances[:2], distances[2]), *lightness])
        table = np.array(rows)
        commonest = np.unique(some.colors, axis=0, return_counts=True)[1].max() / len(some)
        print(f"{name} ({commonest:.0%} of its points have one colour)")
        for method, (ratio, kept) in ("psnet", table.T[::2]), ("mean and cov", table.T[1::2]):
            print(
                f"  {method}: distance median {np.median(ratio):.2f}, worst {ratio.max():.2f}, "
                f"sunflowers {ratio[list(styles).index('vangogh_sunflowers')]:.2f}, "
                f"at most a third for {(ratio <= 1 / 3).sum()} of {len(ratio)}; "
                f"lightness correlation median {np.median(kept):.2f}, worst {kept.min():.2f}"
            )


PARTS = {
    "geometry": partial(objects, change="geometry"),
    "color": partial(objects, change="color"),
    "room-geometry": room_geometry,
    "room-color": room_color,
    "deep": deep,
    "deep-room": deep_room,
    "scaling": scaling,
    "palettes": palettes,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
    arguments = parser.parse_args()
    print(machine())
    for part in arguments.parts or PARTS:
        PARTS[part](arguments.data)
