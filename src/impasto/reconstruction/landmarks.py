"""A sparse model for projects that bring poses but no points."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from impasto.arrays import F32, F64
from impasto.formats.photos import Photo
from impasto.geometry.camera import Camera, unit
from impasto.progress import OnProgress
from impasto.reconstruction.cloud import sampled
from impasto.reconstruction.project import Landmarks
from impasto.reconstruction.workers import each

_EACH = 300
_FEATURES = 1200


def from_depths(photos: Sequence[Photo], depth_of: Callable[[int], F32]) -> Landmarks:
    parts = []
    for n, photo in enumerate(photos):
        depth = sampled(depth_of(n), (18, 18))
        parts.append(photo.camera.resized(18, 18).unproject(depth)[depth > 0])
    return _in_frame(parts, photos)


def from_features(photos: Sequence[Photo], on_progress: OnProgress) -> Landmarks:
    """Match each photo with a few that look the same way, and cross the rays."""
    features = each(_features, photos, "Finding features", on_progress)
    eyes = np.array([photo.camera.eye for photo in photos])
    forwards = np.array([photo.camera.rotation[2] for photo in photos])
    size = np.linalg.norm(eyes.std(axis=0)) + 1e-12

    def triangulate(n: int) -> F64:
        apart = np.linalg.norm(eyes - eyes[n], axis=1) / size
        order = np.argsort(apart + 2 * np.linalg.norm(forwards - forwards[n], axis=1))
        others = order[[rank for rank in (1, 2, 4, 8) if rank < len(order)]]
        found = [
            _cross(photos[n].camera, features[n], photos[m].camera, features[m]) for m in others
        ]
        positions = np.vstack(found)
        return positions[:: len(positions) // _EACH + 1]

    return _in_frame(each(triangulate, range(len(photos)), "Matching photos", on_progress), photos)


def _features(photo: Photo) -> tuple[F64, F32]:
    """Unit rays [M, 3] in the world, and descriptors [M, 128] of unit length."""
    grey = cv2.cvtColor(photo.read(), cv2.COLOR_RGB2GRAY)
    sift = cv2.SIFT.create(_FEATURES, contrastThreshold=0.02)
    spots, descriptors = sift.detectAndCompute(grey, photo.mask().view(np.uint8))
    pixels = np.array([spot.pt for spot in spots]).reshape(-1, 2) + 0.5
    rows = np.zeros((0, 128), np.float32) if descriptors is None else np.float32(1) * descriptors
    return unit(photo.camera.rays(pixels)), np.sqrt(rows / rows.sum(axis=1, keepdims=True).clip(1))


def _cross(first: Camera, ours: tuple[F64, F32], second: Camera, theirs: tuple[F64, F32]) -> F64:
    if min(len(ours[0]), len(theirs[0])) < 2:
        return np.zeros((0, 3))
    likeness = ours[1] @ theirs[1].T
    runner_up, best = np.partition(likeness, -2, axis=1)[:, -2:].T
    clear = 1 - best < 0.6 * (1 - runner_up)
    a, b, baseline = (
        ours[0][clear],
        theirs[0][likeness.argmax(axis=1)[clear]],
        second.eye - first.eye,
    )
    normal = np.cross(a, b)
    sine = np.linalg.norm(normal, axis=1).clip(1e-9)
    reach, other_reach = (
        (np.cross(baseline, ray) * normal).sum(axis=1) / sine**2 for ray in (b, a)
    )
    miss = np.abs(normal @ baseline) / sine
    good = (sine > 0.01) & (other_reach > 0) & (miss < 2.5 * reach / first.fx)
    return np.asarray(first.eye + a[good] * reach[good, None])


def _in_frame(parts: list[F64], photos: Sequence[Photo]) -> Landmarks:
    positions = np.vstack(parts)
    return Landmarks(positions, [np.flatnonzero(p.camera.frames(positions)) for p in photos])
