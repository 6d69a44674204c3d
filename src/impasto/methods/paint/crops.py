"""Random crops of the fitting views, rendered from just the samples that they show."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from scipy.ndimage import uniform_filter
from torch import Tensor

from impasto.arrays import F32
from impasto.jit import mapped
from impasto.rendering.surface import Projection
from impasto.rendering.viewpoints import SIDE, Views
from impasto.sparse import Sparse

_STRIDE = 8
"""Crops are placed on a map of the view that is this many times smaller."""
_BACKDROP = 0.5


class Batch(NamedTuple):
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
        for view, masks in zip(views.projections, mapped(_masks, views.projections), strict=True):
            samples, weights, both = (
                torch.from_numpy(array).to(colors.device)
                for array in (view.samples, view.weights, masks)
            )
            original = Sparse(samples.flatten(0, 1), weights.flatten(0, 1), self.count) @ colors
            self.samples.append(samples)
            self.weights.append(weights)
            self.fixed.append(torch.cat([original.view(SIDE, SIDE, 3), both], dim=2))
        chances = _chances(views, self.count, sum(sizes) / 2)
        self.shape, self.cumulative = chances.shape, np.cumsum(chances, dtype=np.float64)

    def draw(self, paint: Callable[[Tensor | None], Tensor], count: int, side: int) -> Batch:
        """`count` crops of one size, resampled to `side`. `paint` gives the samples' colours."""
        boxes = self._boxes(count)
        samples, weights, fixed = (
            torch.stack([views[view][rows, columns] for view, rows, columns in boxes])
            for views in (self.samples, self.weights, self.fixed)
        )
        matrix, shown = Sparse(samples.flatten(0, 2), weights.flatten(0, 2), self.count), None
        if samples.is_cpu:  # A GPU is quicker to paint them all than to wait for a count.
            matrix, shown = matrix.compacted()
        pixels = (matrix @ paint(shown)).T.unflatten(1, samples.shape[:3]).transpose(0, 1)
        original, masks = fixed.permute(0, 3, 1, 2).split(3, dim=1)
        down, across = (_resampler(length, side, pixels.device) for length in pixels.shape[2:])
        ways = across.T, across.T.flip(1)
        across = torch.stack([ways[way] for way in self.rng.integers(2, size=count)])[:, None]
        painted, original = (
            down @ ((colors - _BACKDROP) * masks[:, :1]) @ across + _BACKDROP
            for colors in (pixels, original)
        )
        return Batch(painted, original, *(down @ masks @ across).split(1, dim=1))

    def _boxes(self, count: int) -> list[tuple[int, slice, slice]]:
        """A view, rows and columns. One from each stratum, so that a batch spreads over views."""
        rng = self.rng
        marks = (np.arange(count) + rng.random(count)) / count * self.cumulative[-1]
        views, *cells = np.unravel_index(np.searchsorted(self.cumulative, marks), self.shape)
        size = (np.exp(rng.uniform(*np.log(self.sizes))) * rng.uniform(0.9, 1.1, 2)).astype(int)
        centers = (np.transpose(cells) + rng.random((count, 2))) * _STRIDE
        starts = (centers - size / 2).round().astype(int).clip(0, SIDE - size)
        return [
            (view, *map(slice, start, start + size))  # type: ignore[misc]
            for view, start in zip(views, starts, strict=True)
        ]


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
    attention = favor @ np.stack(mapped(lambda view: view.attention(count), views.projections))
    rarity = 1 / (attention + 0.5 * np.median(attention[attention > 0]))
    window = max(round(size / _STRIDE), 1)
    maps = []
    for weight, view in zip(favor, views.projections, strict=True):
        rare = (rarity[view.samples[middle, middle]] * view.weights[middle, middle]).sum(axis=2)
        covered = uniform_filter(view.coverage[middle, middle], window, mode="constant")
        maps.append(weight * uniform_filter(rare, window // 2 + 1).clip(0) * covered.clip(0) ** 1.5)
    return np.stack(maps).astype(np.float32)


@lru_cache(maxsize=256)
def _resampler(source: int, target: int, device: torch.device) -> Tensor:
    """[target, source], a tent filter wide enough not to alias."""
    step = source / target
    centers = (torch.arange(target, device=device) + 0.5) * step - 0.5
    distance = (centers[:, None] - torch.arange(source, device=device)).abs()
    return F.normalize((1 - distance / max(step, 1)).clamp_min(0), p=1)
