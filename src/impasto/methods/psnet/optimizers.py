"""The five optimisers of section 4.3.4, with the constants of TensorFlow, which the paper used.

Each is a function from the step's number, its gradient and two running sums, to a direction of
descent and the new sums. The caller multiplies the direction by the learning rate.
"""

from collections.abc import Callable

from impasto.arrays import F32
from impasto.psnet_settings import Optimizer

Rule = Callable[[int, F32, F32, F32], tuple[F32, F32, F32]]


def _sgd(step: int, gradient: F32, first: F32, second: F32) -> tuple[F32, F32, F32]:
    return gradient, first, second


def _momentum(step: int, gradient: F32, first: F32, second: F32) -> tuple[F32, F32, F32]:
    first = 0.9 * first + gradient
    return first, first, second


def _adagrad(step: int, gradient: F32, first: F32, second: F32) -> tuple[F32, F32, F32]:
    second = second + gradient * gradient
    return gradient * (second + 0.1) ** -0.5, first, second


def _rmsprop(step: int, gradient: F32, first: F32, second: F32) -> tuple[F32, F32, F32]:
    second = 0.9 * second + 0.1 * gradient * gradient
    return gradient / (second + 0.9**step + 1e-10) ** 0.5, first, second  # The mean starts at one.


def _adam(step: int, gradient: F32, first: F32, second: F32) -> tuple[F32, F32, F32]:
    first = 0.9 * first + 0.1 * gradient
    second = 0.999 * second + 0.001 * gradient * gradient
    correction = (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
    return correction * first / (second**0.5 + 1e-8), first, second


RULES: dict[Optimizer, Rule] = {
    "sgd": _sgd,
    "momentum": _momentum,
    "adagrad": _adagrad,
    "rmsprop": _rmsprop,
    "adam": _adam,
}
