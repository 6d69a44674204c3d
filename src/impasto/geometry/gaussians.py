"""The shapes of Gaussian splats, as rows of nine numbers."""

import numpy as np
from scipy.spatial.transform import Rotation

from impasto.arrays import F32, Mask

SCALES = slice(0, 3)
"""Standard deviations along the splat's own axes."""
TURN = slice(3, 7)
"""A wxyz quaternion of any length."""
OPACITY = 7
SHEEN = 8
"""The share of the file's view-dependent colour that is kept."""
_FLIPS = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])


def axes(gaussians: F32) -> F32:
    """[N, 3, 3], whose columns are each splat's scaled axes. Broken splats get none."""
    whole = _is_whole(gaussians)
    result = np.zeros((len(gaussians), 3, 3), np.float32)
    turns = Rotation.from_quat(gaussians[whole, TURN].astype(float), scalar_first=True).as_matrix()
    result[whole] = turns * gaussians[whole, None, SCALES]
    return result


def carried(gaussians: F32, jacobians: F32) -> F32:
    """Stretched and turned as space is by these matrices [N, 3, 3]."""
    turns, scales, _ = np.linalg.svd(jacobians @ axes(gaussians).astype(float))
    turns[:, :, 2] *= np.sign(np.linalg.det(turns))[:, None]
    # Of the four ways to point the same axes, the least turn survives rounding best.
    turns *= _FLIPS[(turns.diagonal(axis1=1, axis2=2) @ _FLIPS.T).argmax(axis=1), None]
    result = gaussians.copy()
    result[:, SCALES] = scales
    result[:, TURN] = Rotation.from_matrix(turns).as_quat(scalar_first=True)
    return np.where(_is_whole(gaussians)[:, None], result, gaussians)


def dulled(gaussians: F32, strength: float | F32) -> F32:
    """The old view-dependent colour fades as a style comes in."""
    result = gaussians.copy()
    result[:, SHEEN] *= 1 - strength
    return result


def solid(gaussians: F32) -> Mask:
    """[N], the more opaque half, which outlines the subject better than the haze about it."""
    opacities = np.nan_to_num(gaussians[:, OPACITY])
    return np.asarray(opacities >= min(float(np.median(opacities)), 0.5))


def _is_whole(gaussians: F32) -> Mask:
    sized = (np.abs(gaussians) < 1e15).all(axis=1)
    return np.asarray(sized & (np.abs(gaussians[:, TURN]) > 1e-15).any(axis=1))
