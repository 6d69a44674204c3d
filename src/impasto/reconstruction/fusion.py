"""Depth maps to one cloud.

The photos take turns. Each looks at the cloud so far, and adds points only where it finds none, so
nothing is there twice and no photo's view has a hole. Measured depths go first, then guesses.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from impasto.arrays import F32, F64, Mask
from impasto.formats.scene import Origin
from impasto.geometry.camera import Camera
from impasto.progress import OnProgress, Progress
from impasto.reconstruction.checks import cross_check
from impasto.reconstruction.cloud import Cloud, View, Views, sampled
from impasto.reconstruction.filling import spread, spread_depth, without_ramps
from impasto.reconstruction.ground import find_ground
from impasto.reconstruction.sky import dome_depth, rise

_RETREATS = 1.0, 1.03, 1.08, 1.2
"""How far a guess steps back, in turn, while other photos see straight through it."""
_SKY_SCALE, _SKY_WIDENING = 0.4, 1.15


@dataclass(frozen=True, eq=False)
class Fusion:
    views: Views
    rough_of: Callable[[int], F32]
    """Less sure depths, of any size, for where the views have none."""
    partners: Sequence[Sequence[int]]
    """The photos that each one's points are held against, closest first."""
    up: F64
    tolerance: float
    on_progress: OnProgress

    def cloud(self) -> Cloud:
        cloud, views = Cloud(), self.views
        sizes = [_distance(views.depth_of(n)) / p.camera.fx for n, p in enumerate(views.photos)]
        order = [n for n in np.argsort(sizes).tolist() if np.isfinite(sizes[n])]
        for n, view in self._turns(order, "Fusing"):
            self._fuse(cloud, n, view)
        measured = cloud.points[:3, ::16].T.astype(np.float64)
        eyes = np.array([photo.camera.eye for photo in views.photos])
        reach, walk = (np.linalg.norm(p - eyes.mean(axis=0), axis=1) for p in (measured, eyes))
        radius = max(1.6 * np.percentile(reach, 99), 2 * walk.max())

        ground = find_ground(views, self.partners, self.up, measured)
        for n, view in self._turns(order, "Filling holes"):
            limit = dome_depth(view.camera, eyes.mean(axis=0), 0.97 * radius)
            self._fill(cloud, n, view, ground(view.camera), limit)
        cloud.join(self._sky(order, eyes.mean(axis=0), radius))
        return cloud

    def _turns(self, order: list[int], stage: str) -> Iterator[tuple[int, View]]:
        for done, n in enumerate(order):
            self.on_progress(Progress(stage, done, len(order)))
            yield n, self.views[n]

    def _others(self, n: int) -> list[tuple[F32, Camera]]:
        return [(self.views.depth_of(m), self.views.photos[m].camera) for m in self.partners[n]]

    def _fuse(self, cloud: Cloud, n: int, view: View) -> None:
        frame, depth = cloud.look(view.camera), view.depth
        missing = (frame.coverage < 1) | (frame.depth > depth * (1 + 3 * self.tolerance))
        new = np.where(missing & np.isfinite(depth), depth, np.float32(0))
        verdict = cross_check(new, view.camera, self._others(n), self.tolerance)
        cloud.add(view, new, (new > 0) & (2 * verdict.object <= verdict.agree + 1), Origin.MEASURED)

    def _fill(self, cloud: Cloud, n: int, view: View, ground: F32, limit: F32) -> None:
        frame = cloud.look(view.camera)
        solid = (frame.coverage == 1) & (frame.depth < 1.1 * np.minimum(ground, limit))
        holes = view.mask & ~solid & np.isfinite(view.depth)
        rough = sampled(self.rough_of(n), solid.shape[::-1])
        known = np.where(solid, frame.depth, rough)
        if not known.any():
            return
        smooth = spread_depth(known, known > 0)
        smooth = np.where(known > 0, known, without_ramps(smooth, view.camera.fx))
        smooth = np.minimum(smooth, ground)
        others, guess = self._others(n), np.zeros_like(smooth)
        for retreat in _RETREATS:
            tried = np.where(holes, np.minimum(smooth * retreat, limit), 0)
            free = holes & (cross_check(tried, view.camera, others, self.tolerance).object == 0)
            guess[free], holes = tried[free], holes & ~free
        cloud.add(view, guess, guess > 0, Origin.GUESSED)

    def _sky(self, order: list[int], center: F64, radius: float) -> Cloud:
        """Where photos show it first; then, smoothly, behind the skyline and past their borders."""
        dome = Cloud()
        skyward = [n for n in order if np.isinf(self.views.depth_of(n)).mean() > 0.02]
        for widening in 1, _SKY_WIDENING:
            for _, view in self._turns(skyward, "Adding the sky"):
                view = _widened(view.resized(_SKY_SCALE), widening)
                wanted: Mask = np.isinf(view.depth) & view.mask
                if widening > 1:
                    colors = [spread(c.astype(np.float32), wanted) for c in cv2.split(view.picture)]
                    view.picture[:] = np.dstack(colors).clip(0, 255)
                    wanted = rise(view.camera, self.up) > -0.08
                holes = wanted & (dome.look(view.camera).coverage < 1)
                dome.add(view, dome_depth(view.camera, center, radius), holes, Origin.SKY)
        return dome


def _distance(depth: F32) -> float:
    some = depth[::8, ::8]
    some = some[(some > 0) & np.isfinite(some)]
    return float(np.median(some)) if len(some) else np.inf


def _widened(view: View, factor: float) -> View:
    camera = view.camera
    y, x = (round(side * (factor - 1) / 2) for side in view.depth.shape)
    size = {"width": camera.width + 2 * x, "height": camera.height + 2 * y}
    wider, rim = replace(camera, cx=camera.cx + x, cy=camera.cy + y, **size), ((y, y), (x, x))
    picture = np.pad(view.picture, (*rim, (0, 0)))
    return View(wider, picture, np.pad(view.depth, rim), np.pad(view.mask, rim))
