"""Whether the camera moved between two photos, or only turned."""

import numpy as np
from scipy.spatial.transform import Rotation

from impasto.arrays import F64
from impasto.geometry.camera import unit


def parallax(first: F64, second: F64) -> float:
    """How far matches [M, 2] are from those of the best pure turn, at any focal length.

    Coordinates and the result are in longer sides of the picture, from its centre.
    """
    gaps = []
    for focal in np.geomspace(0.35, 4, 40):
        a, b = (unit(np.column_stack([p, np.full(len(p), focal)])) for p in (first, second))
        turned = Rotation.align_vectors(b, a)[0].apply(a)
        gaps.append(np.percentile(np.linalg.norm(turned - b, axis=1), 80) * focal)
    return float(min(gaps))
