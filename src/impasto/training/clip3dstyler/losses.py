"""The paper's losses (section 3.4). Embeddings have unit length, along their last axis."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def directional(picture_change: Tensor, text_change: Tensor) -> Tensor:
    """Equation 3: one minus the cosine between how the picture moved and how the text did."""
    return 1 - F.cosine_similarity(picture_change, text_change, dim=-1)


def patch_directional(picture_changes: Tensor, text_change: Tensor, threshold: float) -> Tensor:
    """Equation 4, of patches [B, N, D]. Those at or under the threshold count as zero."""
    losses = directional(picture_changes, text_change[:, None])
    return (losses * (losses > threshold)).mean()


def divergence(pictures: Tensor, texts: Tensor, pairs: Tensor) -> Tensor:
    """Equation 5: two restyled pictures should differ as their prompts do. `pairs` is [2, P]."""
    first, second = pairs
    return directional(pictures[first] - pictures[second], texts[first] - texts[second]).mean()


def content_disparity(contents: Tensor, pairs: Tensor) -> Tensor:
    """Equation 6: how unlike the two views were before they were restyled."""
    first, second = pairs
    return (1 - F.cosine_similarity(contents[first], contents[second])).mean()


def style_pairs(styles: list[int], share: float, rng: np.random.Generator) -> Tensor:
    """[2, P], a random share of the pairs in a batch whose styles differ."""
    pairs = [(i, j) for j in range(len(styles)) for i in range(j) if styles[i] != styles[j]]
    kept = rng.permutation(len(pairs))[: int(np.ceil(share * len(pairs)))]
    return torch.tensor([pairs[index] for index in kept], dtype=torch.long).view(-1, 2).T


def feature_loss(maps: list[Tensor], original_maps: list[Tensor]) -> Tensor:
    """L_feat of section 3.4.2, over the encoder's maps."""
    errors = [F.mse_loss(a.float(), b.float()) for a, b in zip(maps, original_maps, strict=True)]
    return torch.stack(errors).mean()


def rgb_loss(pictures: Tensor, originals: Tensor) -> Tensor:
    """L_rgb of section 3.4.2."""
    return (pictures - originals).abs().mean()


def total_variation(pictures: Tensor) -> Tensor:
    """L_tv of section 6: the steps between neighbours, summed over a picture."""
    steps = pictures.diff(dim=2).abs().sum() + pictures.diff(dim=3).abs().sum()
    return steps / len(pictures)
