"""Between stored colour values and sRGB in 0..1, on one scale for a whole file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F32, Mask

# For each value of white, how bright a file's brightest value must be to show that scale.
# Floats in 0..1 may overshoot a little, which is why 0..255 starts at 2.
_INTEGER_FLOORS: dict[int, float] = {255: 1, 65535: 256}
_FLOAT_FLOORS: dict[int, float] = {1: 1e-6, 255: 2, 65535: 256}


def brightest(stored: NDArray[Any]) -> float:
    """The largest finite value, and at least zero."""
    peak = stored.max(initial=0)
    return float(peak if np.isfinite(peak) else stored[np.isfinite(stored)].max(initial=0))


def _floors(dtype: np.dtype[Any]) -> dict[int, float]:
    return _FLOAT_FLOORS if dtype.kind == "f" else _INTEGER_FLOORS


@dataclass(frozen=True)
class ColorScale:
    dtype: np.dtype[Any]
    white: int

    @classmethod
    def from_peak(cls, dtype: np.dtype[Any], peak: float = 0) -> "ColorScale":
        """The scale that a file's brightest value shows, or else the type's customary one."""
        customary = 1 if dtype.kind == "f" else 65535 if dtype.str[1:] == "u2" else 255
        shown = (white for white, floor in _floors(dtype).items() if peak >= floor)
        return cls(dtype, max(shown, default=customary))

    def decode(self, stored: NDArray[Any]) -> F32:
        return _clip(np.divide(stored, self.white, dtype=np.float32))

    def encode(
        self, colors: F32, finite: Mask, old: NDArray[Any] | None = None
    ) -> tuple[NDArray[Any], Mask]:
        """[N, 3] values to store over `old` (zeros by default), and which of them are new."""
        scaled = _clip(colors.astype(np.float32))
        scaled *= self.white
        if self.dtype.kind != "f" or self.white > 255:  # Only whole numbers show that scale.
            np.rint(scaled, out=scaled)
        stored = scaled.astype(self.dtype)
        if old is None:
            old = np.zeros_like(stored)
        new = (colors != self.decode(old)) & (stored != old)
        new[~finite] = False
        stored = np.where(new, stored, old)
        self._keep_scale_evident(stored, new, finite)
        return stored, new

    def _keep_scale_evident(self, stored: NDArray[Any], new: Mask, finite: Mask) -> None:
        """Raise one value of a nearly black block, which would be read back on a smaller scale."""
        floor = _floors(self.dtype)[self.white]
        if new.any() and brightest(stored if finite.all() else stored[finite]) < floor:
            candidates = np.flatnonzero(new)
            stored.flat[candidates[stored.flat[candidates].argmax()]] = floor


def _clip(colors: F32) -> F32:
    """To 0..1, in place. NaN becomes 0."""
    np.fmax(colors, 0, out=colors)
    np.fmin(colors, 1, out=colors)
    return colors
