"""Guessing the depth of pixels from those around them."""

import cv2
import numpy as np

from impasto.arrays import F32, Mask

_STEEPEST = 4.0
"""The tangent of the angle between a surface's normal and the ray."""


def spread(values: F32, known: Mask) -> F32:
    """[H, W], with a smooth membrane over all that is not known."""
    return _pull_push(np.where(known, values, np.float32(0)), known.astype(np.float32))


def spread_depth(depth: F32, known: Mask) -> F32:
    """Through its inverse, in which a plane is flat."""
    return np.asarray(1 / spread(np.reciprocal(depth.clip(1e-30)), known).clip(1e-30), np.float32)


def without_ramps(depth: F32, focal: float) -> F32:
    """Where a membrane runs nearly along the rays, it joins an edge to what lies behind.

    No surface is there, so those pixels go to the far side.
    """
    slope = np.hypot(*np.gradient(np.log(depth))) * focal
    reach = np.ones((round(0.04 * focal) | 1,) * 2, np.uint8)
    return np.where(slope > _STEEPEST, cv2.dilate(depth, reach), depth)


def _pull_push(weighted: F32, weights: F32) -> F32:
    height, width = weights.shape
    if max(height, width) <= 2:
        return np.full_like(weighted, weighted.sum() / max(weights.sum(), 1e-20))
    coarse = _pull_push(*(np.asarray(cv2.pyrDown(a), np.float32) for a in (weighted, weights)))
    trust = np.minimum(4 * weights, 1)
    own = weighted / np.maximum(weights, 1e-20)
    return np.asarray(trust * own + (1 - trust) * cv2.pyrUp(coarse, dstsize=(width, height)))
