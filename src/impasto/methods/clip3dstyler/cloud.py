"""What the network works on: a feature cloud, and views of it as sparse matrices."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from impasto.methods.clip3dstyler.architecture import STRIDE
from impasto.methods.clip3dstyler.charts import Charts
from impasto.perception.opponent import RGB_FROM_OPPONENT
from impasto.sparse import Identity, Sparse

_CONTRAST = 0.9
"""The spread of luminance that every cloud is brought to."""


@dataclass(frozen=True, eq=False)
class View:
    coarse: Sparse
    """[H W / STRIDE^2, M], from the points that carry features."""
    fine: Sparse
    """[H W, N], from the samples that carry colours."""
    coverage: Tensor
    """[H, W]."""

    @classmethod
    def flat(cls, height: int, width: int) -> "View":
        """Of a cloud that has one point for each pixel."""
        coarse, fine = (Identity.of(height * width // step**2) for step in (STRIDE, 1))
        return cls(coarse, fine, torch.ones(height, width))

    def window(self, top: int, left: int, side: int) -> "View":
        """All three are multiples of `STRIDE`."""

        def cut(matrix: Sparse, step: int) -> Sparse:
            box = tuple(slice(a // step, (a + side) // step) for a in (top, left))
            columns, weights = (
                part.unflatten(0, (len(self.coverage) // step, -1))[box].flatten(0, 1)
                for part in (matrix.columns, matrix.weights)
            )
            return Sparse(columns, weights, matrix.width)

        coverage = self.coverage[top : top + side, left : left + side]
        return View(cut(self.coarse, STRIDE), cut(self.fine, 1), coverage)

    def to(self, device: torch.device) -> "View":
        return View(self.coarse.to(device), self.fine.to(device), self.coverage.to(device))


@dataclass(frozen=True, eq=False)
class FeatureCloud:
    features: Tensor
    """[M, C], the encoder's."""
    summary: Tensor
    """[P, C], features drawn at random, which stand for the whole cloud in any part of it."""
    tones: Tensor
    """[N, 3], the samples' colours: see `as_tones`."""
    charts: Charts

    def visible(self, view: View) -> tuple["FeatureCloud", View]:
        """Only the points that this view shows, which lifts the memory limit of section 7."""
        (coarse, points), (fine, samples) = view.coarse.compacted(), view.fine.compacted()
        part = FeatureCloud(
            self.features.index_select(0, points),
            self.summary,
            self.tones.index_select(0, samples),
            self.charts[samples],
        )
        return part, replace(view, coarse=coarse, fine=fine)

    def to(self, device: torch.device) -> "FeatureCloud":
        tensors = (tensor.to(device) for tensor in (self.features, self.summary, self.tones))
        features, summary, tones = tensors
        return FeatureCloud(features, summary, tones, self.charts.to(device))


def as_tones(colors: Tensor, seen: Tensor) -> Tensor:
    """sRGB [N, 3] in opponent channels, levelled by the colours [P, 3] that views show.

    A style then looks the same on a dim, flat capture as on a bright one.
    """
    to_opponent = RGB_FROM_OPPONENT.inverse().T
    usual = seen @ to_opponent
    center = usual.mean(dim=0) * torch.tensor([1.0, 0.5, 0.5])
    gain = _CONTRAST / usual[:, 0].std(correction=0).clamp_min(0.06)
    gains = torch.stack([gain, gain.clamp_max(5), gain.clamp_max(5)])
    return (colors @ to_opponent - center) * gains


def summarize(features: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    return features[torch.from_numpy(rng.integers(len(features), size=count))]
