"""What every kind of capture offers for viewing, whatever it is made of."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from impasto.arrays import F32, I32, I64, U8, Mask
from impasto.geometry.camera import Camera
from impasto.jit import kernel

Color = tuple[float, float, float]
BACKDROP: Color = (0.11, 0.11, 0.125)


@dataclass(frozen=True, eq=False)
class Frame:
    colors: F32
    """[H, W, 3], over the backdrop."""
    coverage: F32
    """[H, W], how much of each pixel the surface hides."""
    depth: F32
    """[H, W], along the camera's z; infinite where nothing is seen."""

    def as_bytes(self) -> U8:
        return _quantized(self.colors.ravel()).reshape(self.colors.shape)


@dataclass(frozen=True, eq=False)
class Projection:
    """One view as a sparse matrix from a surface's samples to pixels.

    `impasto.sparse` multiplies by it and by its transpose.
    """

    camera: Camera
    samples: I32
    """[H, W, K], the samples that each pixel mixes."""
    weights: F32
    """[H, W, K]; they sum to 1 where the surface is seen, and to 0 elsewhere."""
    coverage: F32
    depth: F32

    def attention(self, count: int) -> F32:
        """[N], the number of pixels that each of the surface's `count` samples fills."""
        return np.bincount(self.samples.ravel(), self.weights.ravel(), count).astype(np.float32)


class Surface(Protocol):
    """Fixed geometry, with one colour to be supplied for each of its N samples."""

    @property
    def positions(self) -> F32:
        """[N, 3], about the capture's origin."""

    @property
    def rows(self) -> I64:
        """[N], the row of the capture's sample that gives each its colour."""

    def render(
        self, camera: Camera, colors: F32, *, backdrop: Color = BACKDROP, near: float = 0.0
    ) -> Frame:
        """Composite `colors` [N, 3] directly. Whatever is closer than `near` is cut away."""

    def project(self, camera: Camera, *, near: float = 0.0) -> Projection:
        """The same view, as a matrix that can be used again with other colours or features."""

    def visible(self, camera: Camera, depth: F32, *, near: float = 0.0) -> Mask:
        """[N], the samples that lie on the surface which this view's `depth` shows."""


@kernel
def insert_by_weight(
    samples: I32, weights: F32, y: int, x: int, sample: int, weight: np.float32
) -> None:
    """Into a projection's pixel, whose slots run from heaviest to lightest. The last drops out."""
    slot = weights.shape[2] - 1
    while slot and weights[y, x, slot - 1] < weight:
        weights[y, x, slot], samples[y, x, slot] = weights[y, x, slot - 1], samples[y, x, slot - 1]
        slot -= 1
    weights[y, x, slot], samples[y, x, slot] = weight, sample


@kernel
def _quantized(values: F32) -> U8:
    out = np.empty(len(values), np.uint8)
    for n in range(len(values)):
        out[n] = min(max(values[n] * np.float32(255) + np.float32(0.5), 0), 255)
    return out
