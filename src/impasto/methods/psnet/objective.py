"""Equations 1 to 6, on weighted points.

The odd equations are for positions and the even ones for colours; they differ only in the branch.
Sums over points are weighted means, so a point of weight 2/N acts as two coincident points. The
scaling is that of the authors' code, for which the paper's values of alpha were chosen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from impasto.arrays import F32
from impasto.methods.psnet.branch import Branch


class Loss(NamedTuple):
    content: float
    style: float
    """Already multiplied by alpha."""

    @property
    def total(self) -> float:
        return self.content + self.style


def gram(features: F32, weights: F32) -> F32:
    """G(F) of section 3.2: [N, m] and weights [N, 1] that sum to one, to [m, m]."""
    scaled: F32 = features * (weights / features.shape[1]) ** 0.5
    return scaled.T @ scaled


def content_loss(features: F32, target: F32, weights: F32) -> tuple[float, F32]:
    """One layer's term of equations 3 and 4, and its gradient [N, m]."""
    error = features - target
    gradient = error * (weights / features.shape[1])
    return float(error.ravel() @ gradient.ravel()) / 2, gradient


def style_loss(features: F32, target: F32, weights: F32, alpha: float) -> tuple[float, F32]:
    """Alpha times one layer's term of equations 5 and 6, and its gradient [N, m]."""
    error = gram(features, weights) - target
    gradient = features @ error
    gradient *= weights * (2 * alpha / features.shape[1])
    return alpha * float(error.ravel() @ error.ravel()) / 2, gradient


def style_grams(branch: Branch, values: F32, weights: F32, layers: Sequence[int]) -> dict[int, F32]:
    """The style representation of a cloud [N, 3] at each of the layers."""
    features = branch.features(values, max(layers))
    return {layer: gram(features[layer], weights) for layer in layers}


@dataclass(frozen=True, eq=False)
class Objective:
    branch: Branch
    weights: F32
    """[N, 1]."""
    content: Mapping[int, F32]
    """F^l(C) for each content layer."""
    style: Mapping[int, F32]
    """G(F^l(S)) for each style layer."""
    alpha: float

    def __call__(self, values: F32) -> tuple[Loss, F32]:
        """Equations 1 and 2 at P = `values` [N, 3], and their gradient [N, 3]."""
        features = self.branch.features(values, max(*self.content, *self.style))
        content = style = 0.0
        gradients: dict[int, F32] = {}
        for layer, target in self.content.items():
            loss, gradients[layer] = content_loss(features[layer], target, self.weights)
            content += loss
        for layer, target in self.style.items():
            loss, gradient = style_loss(features[layer], target, self.weights, self.alpha)
            style += loss
            if layer in gradients:
                gradient += gradients[layer]
            gradients[layer] = gradient
        return Loss(content, style), self.branch.backward(features, gradients)
