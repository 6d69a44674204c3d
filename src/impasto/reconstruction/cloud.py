"""The cloud while it grows, and the photos as it is laid from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from impasto.arrays import F32, U8, Mask
from impasto.formats.photos import Photo
from impasto.formats.scene import Origin
from impasto.geometry.camera import Camera
from impasto.rendering.points import PointSurface
from impasto.rendering.surface import Frame

_LAID, _SHOWN = 1.15, 1.6
"""A disc's radius in pixels of its photo. What closes up while thin has no gaps in other views."""


@dataclass(frozen=True, eq=False)
class View:
    camera: Camera
    picture: U8
    depth: F32
    """[H, W]: 0 where unknown, and infinite in the sky."""
    mask: Mask

    def resized(self, scale: float) -> "View":
        size = max(round(self.camera.width * scale), 2), max(round(self.camera.height * scale), 2)
        picture = np.asarray(cv2.resize(self.picture, size, interpolation=cv2.INTER_AREA), np.uint8)
        mask = sampled(self.mask.astype(np.float32), size) > 0
        return View(self.camera.resized(*size), picture, sampled(self.depth, size), mask)


@dataclass(frozen=True, eq=False)
class Views:
    """Read one at a time, so that memory does not grow with their number."""

    photos: Sequence[Photo]
    depth_of: Callable[[int], F32]
    scale: float = 1.0

    def __len__(self) -> int:
        return len(self.photos)

    def __getitem__(self, n: int) -> View:
        photo = self.photos[n]
        view = View(photo.camera, photo.read(), self.depth_of(n), photo.mask())
        return view if self.scale == 1 else view.resized(self.scale)


@dataclass(eq=False)
class Cloud:
    points: F32 = field(default_factory=lambda: np.empty((4, 0), np.float32))
    """[4, N]: x, y, z and the width of the pixel that each came from."""
    colors: F32 = field(default_factory=lambda: np.empty((0, 3), np.float32))
    origins: U8 = field(default_factory=lambda: np.empty(0, np.uint8))

    def surface(self, radius: float = _SHOWN) -> PointSurface:
        scale = np.array([1, 1, 1, radius], np.float32)[:, None]
        return PointSurface(self.points * scale, np.arange(len(self.colors)))

    def look(self, camera: Camera) -> Frame:
        return replace(self.surface(_LAID), widest_crack=0).render(camera, self.colors)

    def add(self, view: View, depth: F32, where: Mask, origin: Origin) -> None:
        y, x = np.nonzero(where)
        camera, z = view.camera, depth[y, x]
        positions = camera.rays(np.column_stack([x, y]) + 0.5).T * z + camera.eye[:, None]
        points = np.vstack([positions, z / camera.fx])
        self.points = np.hstack([self.points, points], dtype=np.float32)
        self.colors = np.vstack([self.colors, view.picture[y, x] / np.float32(255)])
        self.origins = np.append(self.origins, np.full(len(z), origin, np.uint8))

    def join(self, other: "Cloud") -> None:
        self.points = np.hstack([self.points, other.points])
        self.colors = np.vstack([self.colors, other.colors])
        self.origins = np.append(self.origins, other.origins)


def sampled(depth: F32, size: tuple[int, int]) -> F32:
    """At another (width, height), without mixing depths across edges."""
    return np.asarray(cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT), np.float32)
