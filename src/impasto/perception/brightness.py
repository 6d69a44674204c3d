"""How light or dark a prompt asks a capture to be.

The guide's gradient says almost nothing of overall brightness, so that left alone "white wool"
comes out grey and "night" at noon. But it can tell which of two plain pictures suits the words.
"""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.perception.content import luminance
from impasto.perception.guide import Guide
from impasto.perception.transformer import EXACT

_USUAL, _CLEAR = 0.004, 0.02
"""By how much most prompts prefer the light picture, and how much more is a clear preference."""
_REACH = 0.27
"""How far from mid-grey the clearest prompt puts the mean luminance."""


def leaning(guide: Guide, texts: Tensor) -> Tensor:
    """Embeddings [..., C] to [...], from -1 for dark to 1 for light."""
    return ((texts @ _towards_light(guide) - _USUAL) / _CLEAR).tanh()


def gamma(colors: Tensor, leaning: Tensor) -> Tensor:
    """The power that takes finished colours [N, 3] towards a leaning, unless they are beyond it.

    In a short fit, lightening by `misexposure` would flatten the strokes.
    """
    mean = luminance(colors.T[..., None]).mean().clamp(0.02, 0.98)
    wanted = 0.5 + _REACH * leaning
    say = (1.5 * leaning.abs()).clamp_max(1) * (leaning * (wanted - mean) > 0)
    return ((wanted.log() / mean.log()) ** say).clamp(0.45, 2)


def misexposure(pictures: Tensor, coverage: Tensor, leanings: Tensor) -> Tensor:
    """A loss on falling short of a leaning. Going further is free, and so is all without one.

    Pictures [..., N, 3, H, W] come in groups, each with one of the `leanings` [...].
    """
    weights, group = coverage.square(), (-4, -3, -2, -1)
    mean = (luminance(pictures) * weights).sum(group) / weights.sum(group).clamp_min(1)
    return (leanings * (0.5 + _REACH * leanings - mean)).relu().square().mean()


@lru_cache(maxsize=1)
@torch.no_grad()
def _towards_light(guide: Guide) -> Tensor:
    noise = torch.randn(4, 1, 28, 28, generator=torch.Generator().manual_seed(0))
    mottling = 0.05 * F.interpolate(noise, min(7 * guide.patch, guide.full_size), mode="bicubic")
    dark, light = (
        guide.embed_roughly((grey + mottling).clamp(0, 1).to(guide.device), EXACT).mean(dim=0)
        for grey in (0.08, 0.92)
    )
    return light - dark
