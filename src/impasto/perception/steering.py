"""Gradients from the guide that make good pictures, where the exact ones make faint patterns."""

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.perception.guide import Guide
from impasto.perception.transformer import Damping

_DAMPING = Damping(attention=0.38, mlp=0.72)
_GRADIENT = 17.0


def embed_steered(guide: Guide, crops: Tensor, random: torch.Generator, grain: float) -> Tensor:
    """[B, 3, S, S] to unit [B, C]. A loss on these sets its gradient's direction, not its size.

    `grain` is noise that hides faint patterns from the guide, so that only visible ones pay.
    """
    pictures = crops + grain * torch.randn(crops.shape, generator=random, device=crops.device)
    return guide.embed_roughly(equalized(pictures), _DAMPING)


def clipping(pictures: Tensor) -> Tensor:
    """How far channels stray towards 0 and 1, where they lose all shading."""
    return ((pictures - 0.5).abs() - 0.42).clamp_min(0).mean()


def equalized(crops: Tensor) -> Tensor:
    """`crops` themselves. Each one's gradient will have one length, so that no crop shouts."""
    length = _GRADIENT / (crops.shape[-1] * len(crops))
    crops.register_hook(lambda g: length * F.normalize(g.flatten(1)).view_as(g))
    return crops
