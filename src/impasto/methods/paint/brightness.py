"""How light or dark a prompt asks a capture to be.

The guide's gradient says almost nothing of overall brightness, so that left alone "white wool"
comes out grey and "night" at noon. But it can tell which of two plain pictures suits the words.
"""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.methods.paint.crops import Batch
from impasto.perception.content import luminance
from impasto.perception.guide import Guide
from impasto.perception.transformer import EXACT

_USUAL, _CLEAR = 0.004, 0.02
"""By how much most prompts prefer the light picture, and how much more is a clear preference."""
_REACH = 0.27
"""How far from mid-grey the clearest prompt puts the mean luminance."""
_DARKNESS = 3.0


def leaning(guide: Guide, text: Tensor) -> Tensor:
    """Of an embedding [C], from -1 for dark to 1 for light."""
    return ((text @ _towards_light(guide) - _USUAL) / _CLEAR).tanh()


def gamma(colors: Tensor, leaning: Tensor) -> Tensor:
    """The power that takes finished colours [N, 3] towards a leaning, unless they are beyond it.

    A loss that lightened them during the fit would flatten the strokes.
    """
    mean = luminance(colors[..., None, None]).mean().clamp(0.02, 0.98)
    wanted = 0.5 + _REACH * leaning
    say = (1.5 * leaning.abs()).clamp_max(1) * (leaning * (wanted - mean) > 0)
    return ((wanted.log() / mean.log()) ** say).clamp(0.45, 2)


def lack_of_dark(batch: Batch, leaning: Tensor) -> Tensor:
    """A loss on crops that are lighter than a dark style asks."""
    weights, dark = batch.coverage.square(), leaning.clamp_max(0)
    mean = (luminance(batch.painted) * weights).sum() / weights.sum().clamp_min(1)
    return _DARKNESS * (dark * (0.5 + _REACH * dark - mean)).relu().square()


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
