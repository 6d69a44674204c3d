"""The sentences that a prompt is put in, so that it has a mean and a covariance (section 6)."""

from collections.abc import Sequence

import torch
from torch import Tensor

from impasto.perception.guide import Guide

_FRAMES = (
    "a {0}picture of {1}",
    "a {0}scene in the style of {1}",
    "a {0}close-up of {1}",
    "a {0}texture of {1}",
    "a {0}landscape that looks like {1}",
    "a {0}detail of {1}",
    "a {0}building made to resemble {1}",
    "a {0}rendering of {1}",
    "a {0}photo of {1}",
    "a {0}room decorated as {1}",
    "a {0}reproduction of {1}",
    "a {0}surface covered with {1}",
    "a {0}study of {1}",
)
_QUALITIES = "", "bright ", "dark ", "sharp ", "faded ", "small "
TEMPLATES = ("{}", *(frame.format(quality, "{}") for quality in _QUALITIES for frame in _FRAMES))
"""The first is the bare prompt."""


def sentences(prompt: str, count: int) -> list[str]:
    return [template.format(prompt) for template in TEMPLATES[:count]]


def embed_prompts(guide: Guide, prompts: Sequence[str], count: int) -> Tensor:
    """[B, count, D], on the CPU."""
    texts = [sentence for prompt in prompts for sentence in sentences(prompt, count)]
    for text in texts:
        guide.check_prompt(text)
    parts = [guide.embed_texts(texts[start : start + 256]) for start in range(0, len(texts), 256)]
    return torch.cat(parts).view(len(prompts), count, -1).cpu()
