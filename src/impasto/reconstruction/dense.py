"""From posed photos to depth maps and a cloud. Finished depth maps are kept and not made again."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from impasto.arrays import F32, F64
from impasto.formats.photos import Photo
from impasto.geometry.camera import Camera
from impasto.outputs import atomic
from impasto.progress import OnProgress
from impasto.reconstruction import pairs
from impasto.reconstruction.checks import cross_check, without_speckles
from impasto.reconstruction.cloud import Cloud, Views, sampled
from impasto.reconstruction.coloring import solve_colors
from impasto.reconstruction.fusion import Fusion
from impasto.reconstruction.project import Landmarks
from impasto.reconstruction.sky import find_sky
from impasto.reconstruction.stereo import estimate_depth
from impasto.reconstruction.workers import each

GIVEN = "given"
_MATCHED, _CHECKED = 4, 8
"""The other photos that each one is matched with, and checked against."""
_ROUGH = 4
"""How many times smaller the pictures are for the depths that fill holes."""
_STEREO_TOLERANCE, _SENSOR_TOLERANCE = 0.008, 0.02


@dataclass(frozen=True)
class Depths:
    """A folder with one map [H, W] for each photo: 0 where unknown, and infinite in the sky."""

    folder: Path

    def __call__(self, index: int) -> F32:
        return np.asarray(np.load(self._path(index)))

    def __contains__(self, index: int) -> bool:
        return self._path(index).exists()

    def save(self, index: int, depth: F32) -> None:
        with atomic(self._path(index)) as scratch:
            np.save(scratch, depth.astype(np.float32))

    def _path(self, index: int) -> Path:
        return self.folder / f"{index}.npy"


@dataclass(frozen=True, eq=False)
class Dense:
    photos: Sequence[Photo]
    landmarks: Landmarks
    up: F64
    work: Path
    on_progress: OnProgress

    @property
    def given(self) -> Depths:
        """Depths that came with the project, and need no stereo."""
        return Depths(self.work / GIVEN)

    @property
    def checked(self) -> Depths:
        return Depths(self.work / "checked")

    def measure(self) -> list[list[int]]:
        """Make `checked`. Returns each photo's partners."""
        cameras = [photo.camera for photo in self.photos]
        partners = pairs.partners(cameras, self.landmarks, _CHECKED)
        self._measure(partners, self._rough, _ROUGH)
        self._measure(partners, self.checked, 1)
        return partners

    def cloud(self, partners: list[list[int]], budget: int) -> Cloud:
        """Of about `budget` points at most."""
        views = Views(self.photos, self.checked, min((budget / self._distinct_pixels()) ** 0.5, 1))
        afar = pairs.witnesses([photo.camera for photo in self.photos], self.landmarks, _CHECKED)
        others = [list(dict.fromkeys(a + b)) for a, b in zip(partners, afar, strict=True)]
        fusion = Fusion(views, self._rough, others, self.up, self._tolerance, self.on_progress)
        cloud = fusion.cloud()
        cloud.colors = solve_colors(cloud, views, self.on_progress)
        return cloud

    def _measure(self, partners: list[list[int]], checked: Depths, shrink: int) -> None:
        photos, matched = self.photos, Depths(self.work / f"matched-{shrink}")
        stage = "depths" if shrink == 1 else "rough depths"

        def match(n: int) -> None:
            others = [photos[m] for m in partners[n][:_MATCHED]]
            matched.save(n, estimate_depth(photos[n], others, self.landmarks.of(n), shrink=shrink))

        def raw(n: int) -> tuple[F32, Camera]:
            depth = self.given(n)[::shrink, ::shrink] if n in self.given else matched(n)
            return depth, photos[n].camera.resized(*depth.shape[::-1])

        def check(n: int) -> None:
            depth, camera = raw(n)
            tolerance = self._tolerance * shrink**0.5
            verdict = cross_check(depth, camera, map(raw, partners[n]), tolerance)
            # A sensor's reading stands unless it is outvoted. A match needs a second.
            kept = verdict.agree + (n in self.given) > verdict.object
            mask = photos[n].mask()
            kept &= (depth > 0) & (sampled(mask.astype(np.float32), depth.shape[::-1]) > 0)
            depth = without_speckles(verdict.depth, kept, tolerance)
            if shrink == 1:
                depth[find_sky(photos[n].read(), depth, camera, self.up) & mask] = np.inf
            checked.save(n, depth)

        unmatched = [n for n in range(len(photos)) if n not in self.given and n not in matched]
        each(match, unmatched, f"Matching {stage}", self.on_progress)
        unchecked = [n for n in range(len(photos)) if n not in checked]
        each(check, unchecked, f"Checking {stage}", self.on_progress)

    @property
    def _rough(self) -> Depths:
        return Depths(self.work / "rough")

    @property
    def _tolerance(self) -> float:
        return _SENSOR_TOLERANCE if 0 in self.given else _STEREO_TOLERANCE

    def _distinct_pixels(self) -> float:
        """All photos' pixels, each shared among the photos that have its landmark in frame."""
        cameras = [photo.camera for photo in self.photos]
        probes = [self.landmarks.of(n) for n in range(len(cameras))]
        probes = [some[:: len(some) // 100 + 1] for some in probes]
        everything = np.concatenate(probes)
        shares = 1 / np.maximum(sum(camera.frames(everything) for camera in cameras), 1)
        each_photo = np.split(shares, np.cumsum([len(some) for some in probes])[:-1])
        return 1.5 * sum(
            camera.width * camera.height * float(some.mean() if len(some) else 1)
            for camera, some in zip(cameras, each_photo, strict=True)
        )
