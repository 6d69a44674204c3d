"""The losses of one batch, weighed as a recipe says."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from impasto.devices import sent
from impasto.perception.content import Windows
from impasto.perception.encoder import load_encoder
from impasto.perception.guide import Guide
from impasto.perception.steering import clipping, embed_steered
from impasto.training.clip3dstyler import losses
from impasto.training.clip3dstyler.patches import draw_patches
from impasto.training.clip3dstyler.recipe import Recipe
from impasto.training.clip3dstyler.scenes import resized
from impasto.training.team import Team

_GRAIN = 0.02
Terms = dict[str, Tensor]
"""Named values for the log. The one to descend is "loss"."""


@dataclass(frozen=True, eq=False)
class Batch:
    pictures: Tensor
    """[B, 3, S, S], decoded."""
    originals: Tensor
    contents: Tensor
    """[B, D], the embeddings of the views that they are from."""
    contrasts: Tensor
    """[B]."""


class Objective(nn.Module):
    content_weights: Tensor
    """[S]. Each rises while its style falls short of the content target, and falls otherwise."""

    def __init__(self, recipe: Recipe, encoder: str, guide: Guide, source: Tensor, team: Team):
        super().__init__()
        self.recipe, self.encoder, self.guide, self.team = recipe, encoder, guide, team
        self.source = source.to(team.device)
        self.register_buffer("content_weights", torch.full((len(recipe.styles),), 0.1))

    def reconstruction(self, batch: Batch) -> Terms:
        """L_c of section 3.4.2, which alone trains the decoder."""
        weights = self.recipe.losses
        terms = {"rgb": losses.rgb_loss(batch.pictures, batch.originals)}
        loss = weights.rgb * terms["rgb"]
        if weights.feature:
            encoder = load_encoder(self.encoder, self.team.device)
            terms["feature"] = losses.feature_loss(
                encoder(batch.pictures), encoder(batch.originals)
            )
            loss = loss + weights.feature * terms["feature"]
        return terms | {"loss": loss}

    def stylization(
        self,
        batch: Batch,
        styles: list[int],
        texts: Tensor,
        progress: float,
        rng: np.random.Generator,
    ) -> Terms:
        """`texts` [B, T, D] are the prompts, and `progress` runs from 0 to 1 over training."""
        weights = self.recipe.losses
        terms = self.reconstruction(batch) | self._style(batch, styles, texts, progress, rng)
        terms["variation"] = losses.total_variation(batch.pictures)
        loss = terms["loss"] + weights.style * terms["style"]
        loss = loss + weights.variation * terms["variation"]
        loss = loss + weights.clipping * clipping(batch.pictures)
        if weights.content:
            held, terms["content"] = self._hold_content(batch, styles)
            loss = loss + held
        return terms | {"loss": loss}

    def _style(
        self,
        batch: Batch,
        styles: list[int],
        texts: Tensor,
        progress: float,
        rng: np.random.Generator,
    ) -> Terms:
        """L_s = L_patch + L_dir - L_cd of section 3.4.1, with the whole-image term of section 6."""
        weights = self.recipe.losses
        patches, wholes = self._embed(batch.pictures, progress, rng)
        targets, source = self._target(texts), self._target(self.source)
        wanted, start = targets - weights.source * source, weights.source * batch.contents
        terms = {
            "patch": losses.patch_directional(patches - start[:, None], wanted, weights.threshold),
            "whole": losses.directional(wholes - start, wanted).mean(),
            "score": (patches.detach() * texts[:, :1]).sum(dim=2).mean(),
        }
        style = terms["patch"] + weights.whole * terms["whole"]
        pairs = sent(losses.style_pairs(styles, weights.pairs, rng), texts.device)
        if weights.divergence and pairs.numel():
            if weights.disparity == "written":
                terms["divergence"] = losses.divergence(wholes, targets, pairs)
                terms["disparity"] = losses.content_disparity(batch.contents, pairs)
            else:
                terms["divergence"] = losses.divergence(wholes - batch.contents, targets, pairs)
            style = style + weights.divergence * (terms["divergence"] - terms.get("disparity", 0))
        return terms | {"style": style}

    def _target(self, texts: Tensor) -> Tensor:
        """[..., T, D] to [..., D]. Steered gradients do better on the bare prompt."""
        steered = self.recipe.patches.steered
        return texts[..., 0, :] if steered else F.normalize(texts.mean(dim=-2), dim=-1)

    def _embed(
        self, pictures: Tensor, progress: float, rng: np.random.Generator
    ) -> tuple[Tensor, Tensor]:
        """Of patches [B, N, D], and of the whole pictures [B, D]."""
        patches, guide = self.recipe.patches, self.guide
        side = guide.full_size
        if patches.tokens:
            side = min(patches.tokens[int(progress * len(patches.tokens))] * guide.patch, side)
        crops = draw_patches(pictures, patches, side, rng)
        if not patches.as_whole:
            crops = torch.cat([crops, resized(pictures, guide, side)])
        if patches.steered:
            random = torch.Generator(pictures.device).manual_seed(int(rng.integers(2**62)))
            embeddings = embed_steered(guide, crops, random, _GRAIN)
        else:
            embeddings = guide.embed_pictures(crops)
        count = len(pictures) * patches.count
        parts = embeddings[:count].unflatten(0, (len(pictures), -1))
        return parts, F.normalize(parts.mean(dim=1)) if patches.as_whole else embeddings[count:]

    def _hold_content(self, batch: Batch, styles: list[int]) -> tuple[Tensor, Tensor]:
        """A loss on the content measure, and the measure itself."""
        fine, coarse = (Windows.compare(batch.pictures, batch.originals, shrink=k) for k in (1, 4))
        correlations, spreads = coarse.correlations, coarse.spreads / batch.contrasts[:, None, None]
        shortfalls = ((self.recipe.losses.content - correlations) * spreads).mean(dim=(1, 2))
        rows = sent(styles, shortfalls.device)
        # At full size too, or the decoder learns to melt the edges that the measure cannot see.
        faded = fine.fading(each=True) + coarse.fading(each=True)
        loss = (self.content_weights[rows] * shortfalls + faded * spreads.mean(dim=(1, 2))).mean()
        pushes = (0.5 * shortfalls.detach()).clamp(-0.1, 0.1)
        pushes = self.team.total(torch.zeros_like(self.content_weights).index_add_(0, rows, pushes))
        self.content_weights.mul_(pushes.exp()).clamp_(0.01, 5)
        return loss, (correlations * spreads).sum().detach() / spreads.sum()
