"""One photo's depth, from semi-global matching against several others."""

from collections.abc import Sequence

import cv2
import numpy as np

from impasto.arrays import F32, F64, U8
from impasto.formats.photos import Photo
from impasto.geometry.camera import Camera
from impasto.jit import kernel
from impasto.reconstruction.rectify import Rectifier

_BLOCK = 5
_WIDEST_SEARCH = 0.35
"""As a share of the photo's longer side."""


def estimate_depth(
    photo: Photo, others: Sequence[Photo], landmarks: F64, *, shrink: int = 1
) -> F32:
    """[H, W] over `shrink`, 0 where unknown. The photo's `landmarks` [M, 3] only bound the search.

    Shrunk pictures match more roughly but more often, and are searched at every distance.
    """
    grey, camera = _grey(photo, shrink)
    depth = np.zeros(grey.shape, np.float32)
    guesses = []
    for other in others if len(landmarks) else ():
        rectifier = Rectifier.from_cameras(camera, (second := _grey(other, shrink))[1])
        low, high = np.percentile(rectifier.disparities(camera, landmarks), (1, 99))
        widest = _WIDEST_SEARCH * max(grey.shape)
        margin = min(0.25 * high + 0.3 * (high - low) + 4, max(widest - (high - low), 16) / 2)
        if shrink > 1:
            low, high, margin = 0, 2.5 * high, 8
        shift = max(int(low - margin), -4)
        count = 16 * int(min(high + margin - shift, 2 * widest) / 16 + 1)
        disparities = _match(rectifier, (grey, camera), second, shift, count)
        guesses.append(rectifier.nearness(camera, disparities))
    if guesses:
        nearness, steps = map(np.stack, zip(*guesses, strict=True))
        _vote(nearness, steps, depth)
    # The matcher carries depth from an edge across all that is blank, such as a clipped sky.
    depth[cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((11, 11))) <= 2] = 0
    return depth


def _grey(photo: Photo, shrink: int) -> tuple[U8, Camera]:
    """With local contrast evened out, so that exposure and shadow do not matter."""
    size = max(photo.camera.width // shrink, 2), max(photo.camera.height // shrink, 2)
    grey = cv2.cvtColor(photo.read(), cv2.COLOR_RGB2GRAY).astype(np.float32)
    grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.float32)
    detail = grey - cv2.blur(grey, (15, 15))
    spread = np.sqrt(cv2.blur(detail * detail, (15, 15)).clip(0) + 25)
    evened = np.asarray((128 + 30 * detail / spread).clip(0, 255), np.uint8)
    return evened, photo.camera.resized(*size)


def _match(
    rectifier: Rectifier,
    first: tuple[U8, Camera],
    second: tuple[U8, Camera],
    shift: int,
    count: int,
) -> F32:
    """Rectified disparities among the `count` that start at `shift`; NaN where none is clear."""
    left, _ = rectifier.resample(*first, 0, count)
    right, inside = rectifier.resample(*second, shift, count)
    matcher = cv2.StereoSGBM.create(
        numDisparities=count,
        blockSize=_BLOCK,
        P1=8 * _BLOCK**2,
        P2=64 * _BLOCK**2,
        disp12MaxDiff=1,
        preFilterCap=63,
        uniquenessRatio=5,
        speckleWindowSize=60,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    sixteenths = np.asarray(matcher.compute(left, right), np.int16)[:, count:]
    partner = np.arange(count, left.shape[1], dtype=np.int16) - (sixteenths >> 4).clip(0)
    found = (sixteenths > 0) & (sixteenths < 16 * (count - 1))
    found &= np.take_along_axis(inside, partner, axis=1)
    return np.where(found, sixteenths * np.float32(1 / 16) + shift, np.float32(np.nan))


@kernel
def _vote(nearness: F32, steps: F32, depth: F32) -> None:
    """Take the largest group of guesses [K, H, W] that agree, each weighed by its precision."""
    count, height, width = nearness.shape
    for y in range(height):
        for x in range(width):
            best, value, rival = 0, 0.0, False
            for a in range(count):
                votes, total, weights = 0, 0.0, 0.0
                for b in range(count):
                    gap = abs(nearness[a, y, x] - nearness[b, y, x])
                    if gap < 0.7 * (steps[a, y, x] + steps[b, y, x]):
                        weight = 1 / np.float64(steps[b, y, x]) ** 2
                        votes, weights = votes + 1, weights + weight
                        total += weight * nearness[b, y, x]
                if votes > best:
                    best, value, rival = votes, total / weights, False
                elif votes == 1 == best:
                    rival = True
            if best and not rival and value > 0:
                depth[y, x] = 1 / value
