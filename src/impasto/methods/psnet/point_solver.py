"""The paper's procedure: a gradient method on the coordinates of every point."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from impasto.arrays import F32
from impasto.errors import InputError
from impasto.methods.psnet.objective import Loss
from impasto.methods.psnet.optimizers import RULES
from impasto.methods.psnet.problem import Problem
from impasto.psnet_settings import PSNetSettings

if TYPE_CHECKING:
    import torch

_RANDOM_SPREAD = 0.5
"""Section 4.3.3."""


def solve_on_points(
    problem: Problem,
    settings: PSNetSettings,
    *,
    start: F32 | None = None,
    moving: slice = slice(None),
    seed: int = 0,
    device: "torch.device | None" = None,
    on_step: Callable[[int, int, Callable[[], F32]], None] = lambda done, total, result: None,
) -> tuple[F32, list[Loss]]:
    """P [N, 3], and the loss before the first step and after each.

    Only the columns `moving` change, for an early fusion model's [N, 6]. Without a `device` the
    work is NumPy's.
    """
    values = (problem.content if start is None else start).copy()
    if settings.start == "random":
        values[:, moving] = np.random.default_rng(seed).normal(0, _RANDOM_SPREAD, values.shape)[
            :, moving
        ]
    send, fetch = _transport(device)
    branch = problem.branch.converted(send)
    sent = replace(problem, branch=branch, content=send(problem.content), style=send(problem.style))
    objective, rule, values = sent.exact_objective(), RULES[settings.optimizer], send(values)
    first = second = values[:, moving] * 0
    loss, gradient = objective(values)
    history = [loss]
    for step in range(1, settings.steps + 1):
        with np.errstate(over="ignore", invalid="ignore"):
            direction, first, second = rule(step, gradient[:, moving], first, second)
            values[:, moving] -= settings.learning_rate * direction
            loss, gradient = objective(values)
        if not math.isfinite(loss.total):
            raise InputError(
                f"--psnet.learning-rate {settings.learning_rate}: {settings.optimizer} diverged at "
                f"step {step}. Give a lower rate."
            )
        history.append(loss)
        on_step(step, settings.steps, lambda: fetch(values))
    return fetch(values), history


def _transport(device: "torch.device | None") -> tuple[Callable[[F32], Any], Callable[[Any], F32]]:
    """Functions that carry an array to the device and back."""
    if device is None:
        return np.asarray, np.asarray
    import torch

    return lambda array: torch.tensor(array, device=device), lambda tensor: tensor.cpu().numpy()
