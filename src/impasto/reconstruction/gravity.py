"""Which way is up, from how the camera was held."""

from collections.abc import Sequence

import numpy as np

from impasto.arrays import F64
from impasto.geometry.camera import Camera, unit


def estimate_gravity(cameras: Sequence[Camera]) -> F64:
    """The unit vector up. People tilt a camera freely, but keep its horizon level."""
    rights, downs, forwards = np.array([camera.rotation for camera in cameras]).transpose(1, 0, 2)
    usual, ahead = -downs.mean(axis=0), forwards.mean(axis=0)
    # Pictures that turn every way about one line of sight are a survey from the air.
    up = (
        unit(usual) if np.linalg.norm(usual) > 0.45 or np.linalg.norm(ahead) < 0.8 else unit(-ahead)
    )
    start = up
    for _ in range(8):
        weights = 1 / (1 + (rights @ up / 0.15) ** 2) ** 2
        roll = (rights.T * weights) @ rights / weights.sum()
        up = unit(np.linalg.solve(roll + 0.002 * np.eye(3), start))
    return up
