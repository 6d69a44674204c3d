"""One property of one cloud to restyle: what both solvers are given."""

from dataclasses import dataclass, replace

from impasto.arrays import F32
from impasto.methods.psnet.branch import Branch
from impasto.methods.psnet.objective import Objective, style_grams


@dataclass(frozen=True, eq=False)
class Problem:
    branch: Branch
    content: F32
    """[N, 3], in the network's frame; [N, 6] for the one branch of an early fusion model."""
    style: F32
    """[S, 3] or [S, 6], likewise."""
    alpha: float
    content_layers: tuple[int, ...]
    style_layers: tuple[int, ...]

    @property
    def depth(self) -> int:
        return max(*self.content_layers, *self.style_layers)

    def cut_at(self, depth: int) -> "Problem":
        """The easier problem that has layer `depth` in place of all deeper ones."""
        content, style = (
            tuple(sorted({min(layer, depth) for layer in layers}))
            for layers in (self.content_layers, self.style_layers)
        )
        return replace(self, content_layers=content, style_layers=style)

    def objective(self, content: F32, weights: F32, grams: dict[int, F32]) -> Objective:
        """On `content` [M, 3] with `weights` [M, 1], which stand for the content cloud."""
        features = self.branch.features(content, max(self.content_layers))
        targets = {layer: features[layer] for layer in self.content_layers}
        return Objective(self.branch, weights, targets, grams, self.alpha)

    def exact_objective(self) -> Objective:
        """On every point of both clouds."""
        grams = style_grams(self.branch, self.style, _equal_weights(self.style), self.style_layers)
        return self.objective(self.content, _equal_weights(self.content), grams)


def _equal_weights(values: F32) -> F32:
    """[N, 1], on the device that `values` are on."""
    return values[:, :1] * 0 + 1 / len(values)
