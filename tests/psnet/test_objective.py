"""The hand-written gradients and optimisers, against PyTorch's."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from impasto.methods.psnet.branch import load_branches
from impasto.methods.psnet.objective import style_grams
from impasto.methods.psnet.optimizers import RULES
from impasto.methods.psnet.problem import Problem


def clouds(*counts):
    rng = np.random.default_rng(0)
    return [rng.uniform(-1, 1, (count, 3)).astype(np.float32) for count in counts]


def literal_features(branch, values):
    found = {}
    for number, layer in enumerate(branch.converted(lambda a: torch.tensor(a).double()).layers, 1):
        weight = layer.point if layer.cloud is None else torch.cat([layer.point, layer.cloud])
        found[number] = functional.leaky_relu(values @ weight + layer.bias, 0.2)
        values = torch.cat([found[number], found[number].amax(0).expand_as(found[number])], dim=1)
    return found


@pytest.mark.parametrize("layers", [((1,), (1,)), ((1,), (3, 4)), ((2, 4), (1, 2))])
def test_loss_and_gradient_are_equations_1_to_6(layers):
    branch, (content, style, moved) = load_branches()["color"], clouds(40, 25, 40)
    loss, gradient = Problem(branch, content, style, 7.0, *layers).exact_objective()(moved)

    tensors = [torch.tensor(x).double().requires_grad_() for x in (content, style, moved)]
    c, s, p = (literal_features(branch, x) for x in tensors)
    kept = sum((p[n] - c[n]).square().mean() / 2 for n in layers[0])
    grams = [(p[n].T @ p[n] / p[n].numel(), s[n].T @ s[n] / s[n].numel()) for n in layers[1]]
    matched = 7 * sum((ours - theirs).square().sum() / 2 for ours, theirs in grams)
    (kept + matched).backward()

    assert loss == pytest.approx((kept.item(), matched.item()), rel=1e-3)
    expected = tensors[2].grad.numpy()
    np.testing.assert_allclose(gradient, expected, atol=1e-3 * np.abs(expected).max())


def test_a_weight_acts_as_repeated_points():
    branch, (content, style, moved) = load_branches()["geometry"], clouds(10, 25, 10)
    times = np.arange(1, 11)
    problem = Problem(branch, content.repeat(times, axis=0), style, 3.0, (1,), (2,))
    repeated = problem.exact_objective()
    weights = (times / times.sum()).astype(np.float32)[:, None]
    weighted = problem.objective(content, weights, repeated.style)
    assert weighted(moved)[0] == pytest.approx(repeated(moved.repeat(times, axis=0))[0], rel=1e-4)


def test_peaks_are_all_that_the_max_needs():
    branch, (style,) = load_branches()["color"], clouds(2000)
    weights = np.zeros((2000, 1), np.float32)
    weights[:10] = 0.1
    rows = np.union1d(np.arange(10), branch.peaks(style, 3))
    assert len(rows) < 200
    few, every = (style_grams(branch, style[r], weights[r], [3])[3] for r in (rows, slice(None)))
    np.testing.assert_allclose(few, every, atol=1e-5)


TWINS = {
    "sgd": lambda p: torch.optim.SGD(p, 0.05),
    "momentum": lambda p: torch.optim.SGD(p, 0.05, momentum=0.9),
    "adagrad": lambda p: torch.optim.Adagrad(p, 0.05, initial_accumulator_value=0.1),
    "rmsprop": lambda p: torch.optim.RMSprop(p, 0.05, alpha=0.9),
    "adam": lambda p: torch.optim.Adam(p, 0.05),
}


@pytest.mark.parametrize("name", RULES)
def test_optimisers_step_as_pytorchs_do(name):
    (values,) = clouds(5)
    theirs = torch.tensor(values, requires_grad=True)
    twin, first, second = TWINS[name]([theirs]), values * 0, values * 0
    if name == "rmsprop":  # TensorFlow's mean square starts at one.
        twin.state[theirs] = {"step": torch.zeros(()), "square_avg": torch.ones(5, 3)}
    for step in range(1, 20):
        direction, first, second = RULES[name](step, values - 2, first, second)
        values = values - 0.05 * direction
        theirs.grad = theirs.detach() - 2
        twin.step()
    np.testing.assert_allclose(values, theirs.detach(), atol=1e-4)
