"""Which style losses a fit uses. The guide gives strokes, and the encoder a picture's colours."""

import math
from typing import Protocol

import torch
from torch import Tensor

from impasto.methods.paint.crops import Batch
from impasto.methods.paint.encoder_critic import EncoderCritic
from impasto.methods.paint.guide_critic import GuideCritic
from impasto.options import Options
from impasto.perception.encoder import load_encoder
from impasto.perception.guide import load_guide
from impasto.perception.steering import equalized
from impasto.perception.transformer import damped
from impasto.style import Style

_ENCODER_PULL = 0.35
"""The length of its gradient beside the guide's, which is far less steady."""


class Critic(Protocol):
    random: torch.Generator
    leaning: Tensor
    """How light or dark the style asks to be: see `brightness`."""

    def side(self, patches: int) -> int:
        """The size in pixels of a crop that is this many of its patches across."""

    def __call__(self, batch: Batch) -> Tensor:
        """The loss."""


def choose_critic(style: Style, options: Options, device: torch.device) -> Critic:
    random = torch.Generator(device).manual_seed(options.seed)

    def encoded() -> Critic:
        return EncoderCritic(load_encoder(options.encoder, device), style.images, random)

    if options.quality == "draft" and not style.texts and options.avoid is None:
        return encoded()
    guided = GuideCritic(load_guide(options.guide, device), style, options.avoid, random)
    if not style.images:
        return guided
    text, image = (sum(weight for _, weight in parts) for parts in (style.texts, style.images))
    return MixedCritic(guided, encoded(), _ENCODER_PULL * image / (text + image))


class MixedCritic:
    """The two losses share no scale, so it is their gradients' lengths that are weighed."""

    def __init__(self, guided: Critic, encoded: Critic, ratio: float) -> None:
        self.guided, self.encoded = guided, encoded
        self.random, self.leaning = guided.random, guided.leaning
        self.shares = 1 / math.hypot(1, ratio), ratio / math.hypot(1, ratio)

    def side(self, patches: int) -> int:
        return self.guided.side(patches)

    def __call__(self, batch: Batch) -> Tensor:
        one, other = (damped(batch.painted.clone(), share) for share in self.shares)
        loss = self.guided(batch._replace(painted=one))
        return loss + self.encoded(batch._replace(painted=equalized(other.clone())))
