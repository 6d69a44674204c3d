"""Each style's pattern: a learned tile that stands where a generator would take noise.

Every crop that the guide judges improves a large part of its style's tile directly. Convolutions
that must shape noise into the same strokes need far more of the guide's time.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from impasto.devices import constant
from impasto.methods.clip3dstyler.charts import Charts

CHANNELS = 4
"""Luminance, two of chroma, and one with no set meaning."""
_TEXEL = 1.75
"""In pixels of a view."""
_LUMINANCE_GAINS = (0.7, 1.0, 1.0, 0.6, 0.3)
"""How readily each level changes, finest first."""
_CHROMA_GAINS = (0.15, 0.35, 0.55, 0.6, 0.4)
# The tile is laid askew and along slow waves, so that its repeats form no rows.
_TURN = 0.45
_WAVES = ((0.0043, 0.0131), (0.0149, -0.0052), (-0.0171, 0.0193), (0.0223, 0.0167))
"""Radians a pixel."""
_SWAYS = ((13.0, -4.0), (4.0, 12.0), (3.5, 3.0), (-3.0, 3.5))
"""Pixels, across each wave."""


class Patterns(nn.Module):
    def __init__(self, styles: int, side: int) -> None:
        super().__init__()
        self.levels = nn.ParameterList(
            torch.zeros(styles, CHANNELS, side >> level, side >> level)
            for level in range(len(_LUMINANCE_GAINS))
        )

    def forward(self, mixtures: Tensor) -> Tensor:
        """The styles' shares [B, S] to tiles [B, CHANNELS, side, side]."""
        shares = F.normalize(mixtures)
        tiles: Tensor | None = None
        levels = zip(self.levels, _LUMINANCE_GAINS, _CHROMA_GAINS, strict=True)
        for level, luminance, chroma in reversed(list(levels)):
            gains = constant((luminance, chroma, chroma, luminance), level.device)[:, None, None]
            detail = torch.tensordot(shares, level, 1) * gains
            tiles = detail if tiles is None else detail + _doubled(tiles)
        assert tiles is not None
        return tiles


def read_pattern(tile: Tensor, charts: Charts) -> Tensor:
    """A tile [C, side, side] at each point: [N, C]."""
    side, places = tile.shape[-1], charts.places
    cos, sin = (part(_TURN) / (_TEXEL * side) for part in (math.cos, math.sin))
    waves, sways, turn = (
        constant(matrix, places.device) for matrix in (_WAVES, _SWAYS, ((cos, sin), (-sin, cos)))
    )
    turns = (places + (places @ waves.T).sin() @ sways) @ turn
    wrapped = F.pad(tile[None], (0, 1, 0, 1), mode="circular")
    values = F.grid_sample(wrapped, (turns - turns.floor())[None] * 2 - 1, align_corners=True)[0]
    parts = [v * w for v, w in zip(values.unbind(2), charts.weights.T, strict=True)]
    return torch.stack(parts).sum(dim=0).T


def _doubled(tiles: Tensor) -> Tensor:
    wrapped = F.pad(tiles, (1, 1, 1, 1), mode="circular")
    doubled: Tensor = F.interpolate(wrapped, scale_factor=2, mode="bilinear")
    return doubled[..., 2:-2, 2:-2]
