"""Holding depths against what other photos show."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from impasto.arrays import F32, F64, U8, Mask
from impasto.geometry.camera import Camera
from impasto.jit import kernel

_PIXELS = 0.5
_SPECKLE = 100
"""Patches of depth with fewer pixels than this are noise."""


@dataclass(frozen=True, eq=False)
class Verdict:
    agree: U8
    """[H, W], the number of other photos that have a surface at this pixel's point."""
    object: U8
    """[H, W], the number that see straight through it."""
    depth: F32
    """[H, W], the mean of its own depth and of those that agree."""


def cross_check(
    depth: F32, camera: Camera, others: Iterable[tuple[F32, Camera]], tolerance: float
) -> Verdict:
    """Depths are 0 where unknown and infinite in the sky. `tolerance` is a share of depth."""
    votes, total = np.zeros((2, *depth.shape), np.uint8), depth.copy()
    for other_depth, other in others:
        turn = other.matrix @ other.rotation @ camera.rotation.T @ np.linalg.inv(camera.matrix)
        shift = other.matrix @ other.rotation @ (camera.eye - other.eye)
        _compare(depth, other_depth, turn, shift, tolerance, votes, total)
    return Verdict(votes[0], votes[1], total / (1 + votes[0]))


def without_speckles(depth: F32, kept: Mask, tolerance: float) -> F32:
    levels = np.log(np.where(kept, depth, 1) / np.median(depth[kept] if kept.any() else 1)) * 1000
    patches = np.where(kept, levels.clip(-3e4, 3e4), -32768).astype(np.int16)
    cv2.filterSpeckles(patches, -32768, _SPECKLE, round(2500 * tolerance))
    return np.where(patches > -32768, depth, np.float32(0))


@kernel
def _compare(
    depth: F32, other: F32, turn: F64, shift: F64, tolerance: float, votes: U8, total: F32
) -> None:
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            d = depth[y, x]
            if not 0 < d < np.inf:
                continue
            gain = turn[2, 0] * (x + 0.5) + turn[2, 1] * (y + 0.5) + turn[2, 2]
            z = gain * d + shift[2]
            u = ((turn[0, 0] * (x + 0.5) + turn[0, 1] * (y + 0.5) + turn[0, 2]) * d + shift[0]) / z
            v = ((turn[1, 0] * (x + 0.5) + turn[1, 1] * (y + 0.5) + turn[1, 2]) * d + shift[1]) / z
            if z <= 0 or not (0 <= u < other.shape[1] and 0 <= v < other.shape[0]):
                continue
            # From close together, a fraction of a pixel is a large share of a far point's depth.
            parallax = np.hypot(shift[0] - u * shift[2], shift[1] - v * shift[2]) / z
            slack = z * min(max(tolerance, _PIXELS / parallax), 5 * tolerance)
            gap = other[int(v), int(u)] - z
            if abs(gap) < slack:
                votes[0, y, x] += 1
                total[y, x] += d + (gap / gain if gain > 0.5 else 0)
            elif gap > 4 * slack:
                votes[1, y, x] += 1
