from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
from scipy.spatial import KDTree

import impasto
from impasto.api.mixtures import load_style
from impasto.methods.psnet.basis import Basis, Grid
from impasto.methods.psnet.bfgs import BFGS
from impasto.methods.psnet.branch import Branch, Layer
from impasto.methods.psnet.cell_solver import Effort, solve_on_cells
from impasto.methods.psnet.cells import summarize
from impasto.methods.psnet.objective import Loss
from impasto.methods.psnet.point_solver import solve_on_points
from impasto.methods.psnet.problem import Problem
from impasto.methods.psnet.tasks import pose
from impasto.psnet_settings import PSNetSettings


def task_of(content, style, change, **settings):
    chosen = PSNetSettings(geometry_weight=1, color_weight=100, style_up="y", **settings)
    return pose(
        content, load_style(cloud=style), impasto.Options(change=change, up="y", psnet=chosen)
    )[0]


def on_cells(task):
    problem = task.problem
    effort = Effort.choose(task.changed, problem.depth, "normal")
    displacement, history = solve_on_cells(problem, task.space.grid, effort)
    return problem.content + displacement(problem.content), history


def on_points(problem, steps, **more):
    return solve_on_points(problem, PSNetSettings(solver="points", steps=steps), **more)


def test_cells_keep_the_mass_the_mean_and_nearly_all_the_spread():
    values = np.random.default_rng(0).normal(0, [0.3, 0.2, 0.01], (20_000, 3)).astype(np.float32)
    bins, outermost = summarize(values)
    cells = bins.merged(300)
    assert len(cells.centers) == 300
    assert cells.weights.sum() == pytest.approx(1)
    np.testing.assert_allclose((cells.weights * cells.centers).sum(0), values.mean(0), atol=1e-5)
    assert 0.98 < (cells.weights * cells.centers**2).sum() / (values**2).sum(1).mean() < 1
    assert np.linalg.norm(outermost, axis=1).max() == np.linalg.norm(values, axis=1).max()


def test_the_lattice_is_the_map_that_was_optimised():
    rng = np.random.default_rng(0)
    values = rng.uniform(-1, 1, (500, 3)).astype(np.float32)
    cells, _ = summarize(values)
    basis = Basis.on(cells, cells.merged(20).centers, Grid(1.0, 9))
    coefficients = rng.normal(0, 0.1, basis.zeros().shape).astype(np.float32)
    expected = basis.at(values) @ coefficients
    np.testing.assert_allclose(basis.lattice(coefficients)(values), expected, atol=1e-4)


def test_bfgs_finds_the_foot_of_rosenbrocks_valley():
    def valley(point):
        x, y = point
        gradient = np.array([2 * (x - 1) - 400 * x * (y - x * x), 200 * (y - x * x)], np.float32)
        return Loss(float((1 - x) ** 2), float(100 * (y - x * x) ** 2)), gradient

    *_, (point, _) = islice(BFGS().descend(valley, np.array([-1.2, 1], np.float32)), 100)
    np.testing.assert_allclose(point, 1, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "layer", "steps", "gap"),
    [("geometry", 1, 200, 0.02), ("color", 1, 1500, 0.02), ("geometry", 2, 300, 0.1)],
)
def test_cells_reach_adams_objective_on_all_points(chair, car, change, layer, steps, gap):
    task = task_of(chair, car, change, style_layers=(layer,))
    values, history = on_cells(task)
    total = task.problem.exact_objective()(values)[0].total
    assert total < (1 + gap) * on_points(task.problem, steps)[1][-1].total
    assert history[-1].total == pytest.approx(total, rel=gap)


def test_cells_stretch_the_surface_less_than_adam(chair, car):
    task = task_of(car, chair, "geometry")
    distances, rows = KDTree(task.problem.content).query(task.problem.content, [2, 3, 4])
    ours, theirs = (
        np.percentile(np.linalg.norm(values[rows] - values[:, None], axis=2) / distances, 99)
        for values in (on_cells(task)[0], on_points(task.problem, 200)[0])
    )
    assert ours < theirs


def test_the_points_solver_takes_the_same_steps_with_tensors(chair, car):
    problem = task_of(chair, car, "geometry", style_layers=(1, 2)).problem
    problem = replace(problem, content=problem.content[:200])
    (arrays, _), (tensors, _) = (
        on_points(problem, 3, device=d) for d in (None, torch.device("cpu"))
    )
    assert np.abs(arrays - problem.content).max() > 0.02
    np.testing.assert_allclose(tensors, arrays, atol=1e-3)


def test_early_fusion_moves_only_the_columns_asked_for():
    rng = np.random.default_rng(0)
    weight, content, style = (rng.normal(size=(n, 6)).astype(np.float32) for n in (8, 50, 30))
    branch = Branch((Layer(weight.T, None, np.zeros(8, np.float32)),))
    values, history = on_points(
        Problem(branch, content, style, 10, (1,), (1,)), 30, moving=slice(3)
    )
    np.testing.assert_array_equal(values[:, 3:], content[:, 3:])
    assert history[-1].total < history[0].total


@pytest.mark.parametrize("change", ["geometry", "color"])
def test_on_the_authors_samples_cells_are_within_two_percent(data, change):
    names = "psnet_chair.ply", "psnet_style_lamp.ply"
    task = task_of(*(impasto.load(data / "clouds" / name) for name in names), change)
    task = replace(task, problem=replace(task.problem, content=task.problem.content[::10]))
    total = task.problem.exact_objective()(on_cells(task)[0])[0].total
    assert total < 1.02 * on_points(task.problem, 1500)[1][-1].total
