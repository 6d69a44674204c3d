"""Picking sharp, well-spaced frames from a video."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from impasto.arrays import F64, U8
from impasto.errors import InputError
from impasto.formats.albums import FEWEST_PHOTOS
from impasto.formats.video import Video
from impasto.progress import OnProgress, Progress
from impasto.reconstruction.sfm.gather import Picture
from impasto.reconstruction.views import save

_THUMBNAIL = 480
_STEP = 0.06
"""How far the picture moves from one chosen frame to the next, as a share of its longer side."""
_FEWEST, _MOST = 20, 300
_LONGEST_MINUTES = 20


def pick_frames(path: Path, into: Path, side: int, on_progress: OnProgress) -> list[Picture]:
    video = Video.open(path)
    if video.seconds > 60 * _LONGEST_MINUTES:
        raise InputError(f"{path}: is over {_LONGEST_MINUTES} minutes long. Cut it to one subject.")
    sharpness, motion, before = [], [], None
    for n, frame in enumerate(video.frames(_THUMBNAIL)):
        on_progress(Progress("Choosing frames", n, max(video.count, n + 1)))
        grey = np.asarray(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), np.uint8)
        sharpness.append(float(cv2.meanStdDev(cv2.Laplacian(grey, cv2.CV_16S))[1][0, 0]))
        motion.append(0.0 if before is None else _motion(before, grey))
        before = grey
    if len(motion) < FEWEST_PHOTOS:
        raise InputError(f"{path}: has only {len(motion)} frames. Film for ten seconds or more.")
    chosen, pictures = choose(np.array(sharpness), np.array(motion)), []
    for n, frame in enumerate(video.frames(side)):
        on_progress(Progress("Reading frames", n, len(motion)))
        if n in chosen:
            picture = Image.fromarray(frame)
            file = save(picture, into / f"{n:06}").name
            pictures.append(Picture(f"the frame at {n / video.rate:.2f} s", file, "", picture.size))
    return pictures


def choose(sharpness: F64, motion: F64) -> set[int]:
    """The sharpest frame near the middle of each equal stretch of motion."""
    travelled = np.cumsum(motion + 0.1 * motion.mean() + 1e-9)
    count = int(np.clip(travelled[-1] / _STEP, _FEWEST, _MOST))
    stretch, within = np.divmod(travelled / travelled[-1] * count * (1 - 1e-9), 1)
    merit = sharpness * (1 - (within - 0.5) ** 2)
    groups = (np.flatnonzero(stretch == n) for n in np.unique(stretch))
    return {int(frames[merit[frames].argmax()]) for frames in groups}


def _motion(before: U8, after: U8) -> float:
    """Of the quicker parts, since the subject of an orbit stays where it is."""
    height, width = before.shape
    grid = np.mgrid[0.1:0.9:8j, 0.1:0.9:8j].reshape(2, -1).T * (width, height)
    starts = grid.astype(np.float32)
    ends, found, _ = cv2.calcOpticalFlowPyrLK(before, after, starts, starts.copy())
    steps = np.linalg.norm(ends - starts, axis=1)[found.ravel() > 0] / max(width, height)
    return min(float(np.percentile(steps, 75)), _STEP) if len(steps) else 0.0
