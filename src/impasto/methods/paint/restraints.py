"""The losses that hold a style back, so that the subject stays readable and steady."""

import math

import torch
from torch import Tensor

from impasto.methods.paint.crops import Batch
from impasto.methods.paint.recipe import Recipe
from impasto.perception.content import Windows

_FADING, _ENOUGH_CONTRAST = 3.0, 0.11
_GLARE, _VIVID = 3.0, 0.5
"""The weight on glare, and the gap between a pixel's channels at which it begins."""


class ContentLoss:
    """Weighs content just enough to hold its target, leaving the rest to the style."""

    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        self.target = recipe.content
        self.haste = math.sqrt(max(200 / recipe.steps, 1))  # A short fit must settle sooner.
        self.batches, self.spread = (torch.zeros((), device=device) for _ in range(2))
        self.weight = torch.tensor(0.05 * self.haste, device=device)

    def __call__(self, batch: Batch) -> Tensor:
        shrink = max(round(batch.painted.shape[-1] / 30), 1)
        windows = Windows.compare(batch.painted, batch.original, shrink=shrink)
        correlations, spreads = windows.correlations, windows.spreads
        # Against the spread of all batches so far, so that one of bare wall counts for little.
        self.batches += 1
        self.spread += (spreads.detach().mean() - self.spread) / self.batches
        loss = ((self.target - correlations) * spreads).mean() / self.spread
        shortfall = (3 * loss.detach()).clamp(-0.15, 0.15) * self.haste
        self.weight.mul_(shortfall.exp()).clamp_(0.01, 5)
        faded = _FADING * windows.fading(enough=_ENOUGH_CONTRAST)
        return self.weight * loss + faded * (spreads.mean() / self.spread).detach()


def glare(pictures: Tensor) -> Tensor:
    """Whole areas of pure colour are garish, and strokes cannot form there. Accents are free."""
    chroma = pictures.amax(dim=1) - pictures.amin(dim=1)
    return _GLARE * ((chroma.square().mean() + 1e-6).sqrt() - _VIVID).relu().square()


def shimmer(batch: Batch) -> Tensor:
    """Sharp changes of colour flicker as the camera moves, most of all among jumbled points.

    They are free until they are half as strong again as the original's.
    """
    weights = (0.25 * (batch.coverage > 0.99) + 3 * batch.clutter)[..., 1:, 1:]

    def sharpness(pictures: Tensor) -> Tensor:
        here, above, left = pictures[..., 1:, 1:], pictures[..., :-1, 1:], pictures[..., 1:, :-1]
        return (weights * ((here - above).square() + (here - left).square())).mean()

    excess = sharpness(batch.painted) - 1.5**2 * sharpness(batch.original)
    return excess.clamp_min(0) * (weights.shape[-1] / 112) ** 2
