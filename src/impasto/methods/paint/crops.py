"""Random crops of the fitting views, rendered from just the samples that they show."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import uniform_filter
from torch import Tensor

from impasto.arrays import F32
from impasto.rendering.surface import Projection
from impasto.rendering.viewpoints import Views
from impasto.sparse import Sparse

_STRIDE = 8
"""Crops are placed on a map of the view that is this many times smaller."""
_BACKDROP = 0.5


@dataclass(frozen=True, eq=False)
class Batch:
    painted: Tensor
    """[B, 3, S, S]."""
    original: Tensor
    """[B, 3, S, S]."""
    coverage: Tensor
    """[B, 1, S, S]."""
    clutter: Tensor
    """[B, 1, S, S]: 1 where points lie jumbled in depth, as in foliage, and 0 on a surface."""


class Crops:
    def __init__(
        self, views: Views, colors: Tensor, sizes: tuple[float, float], rng: np.random.Generator
    ) -> None:
        self.sizes, self.rng, self.count = sizes, rng, len(colors)
        self.samples, self.weights, self.fixed = [], [], []
        for view in views.projections:
            samples, weights, masks = (
                torch.from_numpy(array).to(colors.device)
                for array in (view.samples, view.weights, _masks(view))
            )
            original = Sparse(samples.flatten(0, 1), weights.flatten(0, 1), self.count) @ colors
            self.samples.append(samples)
            self.weights.append(weights)
            self.fixed.append(torch.cat([original.view(*samples.shape[:2], 3), masks], dim=2))
        chances = _chances(views, self.count, sum(sizes) / 2)
        self.shape, self.cumulative = chances.shape, np.cumsum(chances, dtype=np.float64)

    def draw(self, paint: Callable[[Tensor], Tensor], count: int, side: int) -> Batch:
        """`count` crops, resampled to `side`. `paint` gives the colours of any samples."""
        # One from each stratum, so that every batch spreads over the views.
        marks = (np.arange(count) + self.rng.random(count)) / count * self.cumulative[-1]
        centers = np.unravel_index(np.searchsorted(self.cumulative, marks), self.shape)
        boxes = [self._box(*center) for center in zip(*centers, strict=True)]
        samples, weights = (
            torch.cat([views[view][rows, columns].flatten(0, 1) for view, rows, columns in boxes])
            for views in (self.samples, self.weights)
        )
        matrix, shown = Sparse(samples, weights, self.count).narrowed()
        fixed = [self.fixed[view][rows, columns] for view, rows, columns in boxes]
        pixels = (matrix @ paint(shown)).T.split([len(f) * f.shape[1] for f in fixed], dim=1)
        painted, rest = [], []
        for colors, other in zip(pixels, fixed, strict=True):
            height, width, _ = other.shape
            down = _resampler(height, side, colors.device)
            across = _resampler(width, side, colors.device).T
            if self.rng.random() < 0.5:
                across = across.flip(1)
            cover = other[..., 3]
            painted.append(down @ ((colors.unflatten(1, cover.shape) - _BACKDROP) * cover) @ across)
            original = (other[..., :3].permute(2, 0, 1) - _BACKDROP) * cover
            rest.append(down @ torch.cat([original, other[..., 3:].permute(2, 0, 1)]) @ across)
        others = torch.stack(rest)
        return Batch(
            torch.stack(painted) + _BACKDROP,
            others[:, :3] + _BACKDROP,
            *others[:, 3:].split(1, dim=1),
        )

    def _box(self, view: int, y: int, x: int) -> tuple[int, slice, slice]:
        size = np.exp(self.rng.uniform(*np.log(self.sizes)))
        spans = []
        for center, limit in zip((y, x), self.samples[view].shape[:2], strict=True):
            length = min(round(size * self.rng.uniform(0.9, 1.1)), limit)
            start = round((center + self.rng.random()) * _STRIDE - length / 2)
            start = min(max(start, 0), limit - length)
            spans.append(slice(start, start + length))
        return view, spans[0], spans[1]


def _masks(view: Projection) -> F32:
    """[H, W, 2], a batch's coverage and clutter."""
    solid = view.coverage == 1
    depth = np.where(solid, view.depth, np.float32(0))
    inner = solid & (uniform_filter(view.coverage, 3) > 0.99)
    # A pixel is depth / fx wide. Lone edges are shape, so only a crowd of steps counts.
    steps = inner & (np.abs(depth - uniform_filter(depth, 3)) > 0.6 * depth / view.camera.fx)
    crowd = uniform_filter(steps.astype(np.float32), 13) / (
        uniform_filter(inner.astype(np.float32), 13) + 0.05
    )
    return np.stack([view.coverage, ((crowd - 0.2) / 0.2).clip(0, 1) * inner], axis=2)


def _chances(views: Views, count: int, size: float) -> F32:
    """[views, h, w]: favours crops that lie on the surface, and surface that few views show."""
    middle = slice(_STRIDE // 2, None, _STRIDE)
    favor = np.where(np.arange(len(views.projections)) < views.toured, 1.0, 0.35)
    attention = favor @ np.stack([view.attention(count) for view in views.projections])
    rarity = 1 / (attention + 0.5 * np.median(attention[attention > 0]))
    window = max(round(size / _STRIDE), 1)
    maps = []
    for weight, view in zip(favor, views.projections, strict=True):
        rare = (rarity[view.samples[middle, middle]] * view.weights[middle, middle]).sum(axis=2)
        covered = uniform_filter(view.coverage[middle, middle], window, mode="constant")
        maps.append(weight * uniform_filter(rare, window // 2 + 1).clip(0) * covered.clip(0) ** 1.5)
    return np.stack(maps).astype(np.float32)


def _resampler(source: int, target: int, device: torch.device) -> Tensor:
    """[target, source], a tent filter wide enough not to alias."""
    step = source / target
    centers = (torch.arange(target, device=device) + 0.5) * step - 0.5
    distance = (centers[:, None] - torch.arange(source, device=device)).abs()
    return F.normalize((1 - distance / max(step, 1)).clamp_min(0), p=1)
