"""How much of the original's light and shade a picture keeps."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.geometry.points import LUMA

_WINDOW = 7
_CONTRAST = 0.85
"""The share of the original's local contrast that a style keeps."""


@dataclass(frozen=True, eq=False)
class Windows:
    """Luminance in each 7 x 7 window. All are [B, h, w]."""

    correlations: Tensor
    spreads: Tensor
    """The original's."""
    new_spreads: Tensor

    @classmethod
    def compare(cls, pictures: Tensor, originals: Tensor, *, shrink: int) -> "Windows":
        """Two batches [B, 3, H, W], at 1 / `shrink` of their size."""
        x, y = (F.avg_pool2d(luminance(p), shrink) for p in (pictures, originals))
        x, y = (p - p.mean((2, 3), keepdim=True) for p in (x, y))  # Keeps the variances precise.
        moments = torch.cat([x, y, x * x, y * y, x * y], dim=1)
        moments = F.avg_pool2d(F.avg_pool2d(moments, (_WINDOW, 1), 1), (1, _WINDOW), 1)
        mean_x, mean_y, xx, yy, xy = moments.unbind(1)
        spread_x = (xx - mean_x**2).clamp_min(1e-8).sqrt()
        spread_y = (yy - mean_y**2).clamp_min(1e-8).sqrt()
        return cls((xy - mean_x * mean_y) / (spread_x * spread_y), spread_y, spread_x)

    def fading(self, *, enough: float = 0.07, each: bool = False) -> Tensor:
        """A loss on lost shading, of the whole batch or of `each` picture [B].

        Correlation is blind to contrast, and a subject of one brightness has no shape to read. A
        spread of `enough` will do, whatever the original's.
        """
        spreads, axes = self.spreads, (1, 2) if each else None
        kept = (self.correlations * self.new_spreads * spreads).sum(axes)
        needed = ((_CONTRAST * spreads).clamp_max(enough) * spreads).sum(axes)
        return 0.3 * (1 - kept / needed).relu().square()


def luminance(pictures: Tensor) -> Tensor:
    """[B, 3, H, W] to [B, 1, H, W]."""
    red, green, blue = pictures.split(1, dim=1)
    return torch.add(LUMA[0] * red + LUMA[1] * green, blue, alpha=LUMA[2])


def luminance_correlation(pictures: Tensor, originals: Tensor) -> Tensor:
    """The content measure, from -1 to 1, of two batches [B, 3, H, W]."""
    windows = Windows.compare(pictures, originals, shrink=4)
    return (windows.correlations * windows.spreads).sum() / windows.spreads.sum()
