"""The ground at the photographer's feet, which is seen too obliquely for stereo to match."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from scipy.optimize import Bounds, differential_evolution

from impasto.arrays import F32, F64
from impasto.geometry.camera import Camera, perpendicular
from impasto.reconstruction.cloud import View, Views
from impasto.reconstruction.filling import spread_depth
from impasto.reconstruction.sky import rise

_VIEWS, _PIXELS, _SIDE = 8, 300, 160
_STEEPEST = 0.1
_WORST = 30.0
"""The difference in colour, of 255, past which two pixels simply do not match."""
_GAIN = 0.85
"""A plane is believed if it brings the mismatch below this share of what it is without one."""


def find_ground(
    views: Views, partners: Sequence[Sequence[int]], up: F64, measured: F64
) -> Callable[[Camera], F32]:
    """Gives a camera's depth map of the ground, infinite where there is none.

    The ground is the nearly level plane, low among the `measured` points [M, 3], on which the
    unmeasured pixels below the horizon look most alike from different photos.
    """
    probes = [
        probe
        for n in range(0, len(views), len(views) // _VIEWS + 1)
        if (probe := _Probe(_small(views[n]), [_small(views[m]) for m in partners[n][:2]], up))
    ]
    middle, size = np.median(measured, axis=0), np.linalg.norm(measured.std(axis=0))
    level = np.stack([perpendicular(up), np.cross(up, perpendicular(up))])

    def plane(values: F64) -> F64:
        normal = up + values[1:] @ level
        return np.append(normal, -normal @ (middle + values[0] * up))

    def mismatch(values: F64) -> float:
        return sum(probe.mismatch(plane(values)) for probe in probes)

    low, high = np.percentile((measured - middle) @ up, (0.5, 25))
    found = np.array([0, 0, 0, 1.0])
    if probes:
        bounds = Bounds([low - 0.1 * size, -_STEEPEST, -_STEEPEST], [high, _STEEPEST, _STEEPEST])
        best = differential_evolution(mismatch, bounds, maxiter=25, popsize=8, polish=False, rng=0)
        if best.fun < _GAIN * sum(probe.mismatch(found) for probe in probes):
            found = plane(best.x)

    def depth_map(camera: Camera) -> F32:
        return _depths(found, camera.eye, camera.pixel_rays()).astype(np.float32)

    return depth_map


def _small(view: View) -> View:
    return view.resized(_SIDE / max(view.depth.shape))


def _depths(plane: F64, eye: F64, rays: F64) -> F64:
    height, descent = plane[:3] @ eye + plane[3], -rays @ plane[:3]
    return np.where((descent > 1e-6) & (height > 0), height / np.maximum(descent, 1e-6), np.inf)


class _Probe:
    """Some of one photo's unmeasured pixels, and two other photos to look them up in."""

    def __init__(self, view: View, others: list[View], up: F64) -> None:
        known = (view.depth > 0) & np.isfinite(view.depth)
        unknown = (view.depth == 0) & view.mask & (rise(view.camera, up) < -0.02) & known.any()
        y, x = (rows[:: len(rows) // _PIXELS + 1] for rows in np.nonzero(unknown))
        self.eye, self.rays = view.camera.eye, view.camera.rays(np.column_stack([x, y]) + 0.5)
        self.smooth = spread_depth(view.depth, known)[y, x]
        self.colors, self.others = view.picture[y, x].astype(np.float32), others
        self.share = unknown.mean()

    def __bool__(self) -> bool:
        return bool(self.share > 0.03 and self.others)

    def mismatch(self, plane: F64) -> float:
        depths = np.minimum(_depths(plane, self.eye, self.rays), self.smooth)
        total = count = 0.0
        for other in self.others:
            pixels, ahead = other.camera.project(self.eye + self.rays * depths[:, None])
            inside = (ahead > 0) & ((pixels > 0) & (pixels < other.depth.shape[::-1])).all(axis=1)
            at = (pixels[None] - 0.5).astype(np.float32)
            theirs = cv2.remap(other.picture, at[..., 0], at[..., 1], cv2.INTER_LINEAR)[0]
            gaps = np.minimum(np.abs(theirs - self.colors).mean(axis=1), _WORST)
            total, count = total + gaps[inside].sum(), count + inside.sum()
        prior = 0.1 * len(depths)  # So that a plane cannot win by leaving the picture.
        return float(self.share * (total + _WORST * prior) / (count + prior))
