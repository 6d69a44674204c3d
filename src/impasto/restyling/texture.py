"""Taking only the texture of a restyling, and keeping the capture's own colours."""

from dataclasses import dataclass

import numpy as np

from impasto.arrays import F32
from impasto.geometry.points import LUMA

_LUMA = np.array(LUMA, np.float32)


@dataclass(frozen=True, eq=False)
class TextureOnly:
    """The texture is that part of the new luminance which the old colour does not predict."""

    gains: F32
    """[3]."""
    shift: float

    @classmethod
    def from_colors(cls, old: F32, new: F32) -> "TextureOnly":
        """From a sample [N, 3] before and after."""
        terms = np.column_stack([old, np.ones(len(old))])
        *gains, shift = np.linalg.lstsq(terms, new @ _LUMA, rcond=1e-3)[0]
        return cls(np.array(gains, np.float32), float(shift))

    def __call__(self, old: F32, new: F32) -> F32:
        """Strokes mix each old colour with black or with white, which leaves its hue alone."""
        light = (old @ _LUMA)[:, None]
        stroke = (new @ _LUMA - old @ self.gains - self.shift)[:, None]
        darker = (-stroke / light.clip(1e-3)).clip(0, 1)
        lighter = (stroke / (1 - light).clip(1e-3)).clip(0, 1)
        return np.asarray(old * (1 - darker) + (1 - old) * lighter, np.float32)
