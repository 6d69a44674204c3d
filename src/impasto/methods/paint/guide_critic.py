"""The style loss of words and pictures, through the guide."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.arrays import F32
from impasto.methods.paint.brightness import lack_of_dark, leaning
from impasto.methods.paint.crops import Batch
from impasto.methods.paint.encoder_critic import at_stroke_scale
from impasto.methods.paint.restraints import glare
from impasto.perception.guide import Guide
from impasto.perception.steering import clipping, embed_steered
from impasto.perception.transformer import EXACT
from impasto.style import Style

_AWAY_FROM_PHOTOS, _AWAY_FROM_AVOIDED = 0.15, 0.5
_GRAIN = 0.005
_DETAILS, _DETAIL_SIDES, _DETAIL_PATCHES = 10, (150, 260), 10
"""A picture is known by crops of it, which show its manner more than its subject."""


class GuideCritic:
    """Turns crops towards the style, and away from plain photographs and from `avoid`."""

    def __init__(
        self, guide: Guide, style: Style, avoid: str | None, random: torch.Generator
    ) -> None:
        self.guide, self.random = guide, random
        prompts = ["a photo", avoid or "a photo", *(text for text, _ in style.texts)]
        for prompt in prompts:
            guide.check_prompt(prompt)
        photo, avoided, *wanted = guide.embed_texts(prompts)
        wanted += [self._embed_details(image) for image, _ in style.images]
        weights = photo.new_tensor([weight for _, weight in (*style.texts, *style.images)])
        self.restraint: Tensor = weights[: len(style.texts)].sum() / weights.sum()
        """On colours and brightness, which a picture sets for itself."""
        mean = F.normalize(weights @ torch.stack(wanted), dim=0)
        self.leaning = self.restraint * (leaning(guide, mean) if style.texts else 0)
        target = mean - _AWAY_FROM_PHOTOS * photo
        # All texts share a part, which is not what is to be avoided.
        self.target = F.normalize(target - _AWAY_FROM_AVOIDED * (avoided - photo), dim=0)

    def side(self, patches: int) -> int:
        return min(patches * self.guide.patch, self.guide.full_size)

    def __call__(self, batch: Batch) -> Tensor:
        likeness = embed_steered(self.guide, batch.painted, self.random, _GRAIN) @ self.target
        excess: Tensor = 0.5 * clipping(batch.painted) + glare(batch.painted)
        return self.restraint * excess + lack_of_dark(batch, self.leaning) - likeness.mean()

    def _embed_details(self, image: F32) -> Tensor:
        picture, rng, crops = at_stroke_scale(image), np.random.default_rng(0), []
        for _ in range(_DETAILS):
            side = min(int(rng.integers(*_DETAIL_SIDES)), *picture.shape[2:])
            y, x = (rng.integers(length - side + 1) for length in picture.shape[2:])
            crop, size = picture[..., y : y + side, x : x + side], self.side(_DETAIL_PATCHES)
            crops.append(F.interpolate(crop, size, mode="bilinear", antialias=True))
        embedded = self.guide.embed_roughly(torch.cat(crops).to(self.guide.device), EXACT)
        return F.normalize(embedded.mean(dim=0), dim=0)
