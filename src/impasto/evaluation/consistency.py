"""How steady a surface's colour stays as the camera moves (CLIP3Dstyler, section 4.2)."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from impasto.evaluation.views import SIZE
from impasto.geometry.camera import Camera
from impasto.rendering.layout import Layout
from impasto.rendering.surface import Frame

DEGREES_A_FRAME = 3.0
FRAMES = 15
DEPTH_TOLERANCE = 0.01


@dataclass(frozen=True)
class Consistency:
    """Colour RMSE (0 to 1) between frames 1 and 7 apart. None if they share nothing."""

    short: float | None
    long: float | None


def path(layout: Layout) -> list[Camera]:
    return [layout.circling((n - FRAMES // 2) * DEGREES_A_FRAME, SIZE) for n in range(FRAMES)]


def consistency(frames: list[Frame], cameras: list[Camera]) -> Consistency:
    def mean_error(gap: int) -> float | None:
        errors = [
            reprojection_error(frames[n], cameras[n], frames[n + gap], cameras[n + gap])
            for n in range(len(frames) - gap)
        ]
        known = [error for error in errors if error is not None]
        return float(np.mean(known)) if known else None

    return Consistency(mean_error(1), mean_error(7))


def reprojection_error(
    frame: Frame, camera: Camera, other: Frame, other_camera: Camera
) -> float | None:
    """RMSE over the pixels of `frame` that `other` shows at the same depth, sampled bilinearly."""
    solid = frame.coverage == 1
    pixels, depth = other_camera.project(camera.unproject(np.where(solid, frame.depth, 1))[solid])
    at = pixels[:, ::-1].T - 0.5
    there = map_coordinates(np.where(other.coverage == 1, other.depth, 0), at, order=1)
    same = np.abs(there - depth) <= DEPTH_TOLERANCE * depth
    if not same.any():
        return None
    colors = [map_coordinates(other.colors[..., c], at[:, same], order=1) for c in range(3)]
    return float(np.sqrt(np.mean((np.stack(colors, axis=1) - frame.colors[solid][same]) ** 2)))
