"""BFGS with a weak Wolfe line search.

The max of an encoding layer puts kinks in the objective, at which the limited-memory form stalls.
There are only a few hundred variables, so the full matrix is cheap.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from impasto.arrays import F32
from impasto.methods.psnet.objective import Loss

Function = Callable[[F32], tuple[Loss, F32]]

_FIRST_STEP = 0.1
_LEAST_SCALE = 0.01
"""The first step runs along the stiffest direction, whose scale would slow all the others."""
_ATTEMPTS = 12


class BFGS:
    """Keeps the curvature that it has learnt from one descent to the next."""

    def __init__(self) -> None:
        self._inverse_hessian: F32 | None = None

    def descend(self, function: Function, point: F32) -> Iterator[tuple[F32, Loss]]:
        """The start, then each improvement on it, until none is found."""
        loss, gradient = function(point)
        yield point, loss
        while (steepness := float(np.linalg.norm(gradient))) > 1e-10:
            if self._inverse_hessian is None:
                direction = gradient * (-_FIRST_STEP / steepness)
            else:
                direction = -(self._inverse_hessian @ gradient.ravel()).reshape(point.shape)
            found = _search(function, point, direction, loss, float(np.vdot(gradient, direction)))
            if found is None:
                return
            step, loss, new_gradient = found
            self._learn(step.ravel(), (new_gradient - gradient).ravel())
            point, gradient = point + step, new_gradient
            yield point, loss

    def _learn(self, step: F32, change: F32) -> None:
        curvature = float(step @ change)
        if curvature <= 0:
            return
        if self._inverse_hessian is None:
            scale = max(curvature / float(change @ change), _LEAST_SCALE)
            self._inverse_hessian = np.eye(len(step), dtype=np.float32) * scale
        mapped = self._inverse_hessian @ change / curvature
        other = step * ((1 + float(change @ mapped)) / (2 * curvature)) - mapped
        self._inverse_hessian += np.stack([step, other], axis=1) @ np.stack([other, step])


def _search(
    function: Function, point: F32, direction: F32, loss: Loss, slope: float
) -> tuple[F32, Loss, F32] | None:
    """A step along `direction` that lowers the loss, with the loss and gradient after it."""
    short, long, length, found = 0.0, math.inf, 1.0, None
    for _ in range(_ATTEMPTS):
        new_loss, gradient = function(point + length * direction)
        rise = new_loss.total - loss.total
        if rise < 1e-4 * length * min(slope, 0):
            short, found = length, (length * direction, new_loss, gradient)
            if np.vdot(gradient, direction) > 0.9 * slope:
                break
        else:
            long = length
        length = (
            4 * length if long == math.inf else short + (long - short) * (0.5 if short else 0.25)
        )
    return found
