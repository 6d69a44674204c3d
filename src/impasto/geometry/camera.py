"""The pinhole camera, with OpenCV's axes: x right, y down, z forward."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from impasto.arrays import F32, F64, Mask


@dataclass(frozen=True, eq=False)
class Camera:
    """The centre of the top left pixel is at (0.5, 0.5)."""

    cam_from_world: F64
    """[3, 4], a rotation and a translation."""
    fx: float
    fy: float
    cx: float
    cy: float
    width: int
    height: int

    @classmethod
    def from_look_at(
        cls, eye: ArrayLike, target: ArrayLike, up: ArrayLike, *, fov: float, size: tuple[int, int]
    ) -> "Camera":
        """`fov` is in degrees across the shorter side of `size`, which is (width, height)."""
        eye = np.asarray(eye, np.float64)
        forward = unit(np.asarray(target, np.float64) - eye)
        right = np.cross(forward, np.asarray(up, np.float64))
        right = unit(right) if np.linalg.norm(right) > 1e-6 else perpendicular(forward)
        rotation = np.stack([right, np.cross(forward, right), forward])
        focal = min(size) / 2 / math.tan(math.radians(fov) / 2)
        pose = np.column_stack([rotation, -rotation @ eye])
        return cls(pose, focal, focal, size[0] / 2, size[1] / 2, *size)

    @classmethod
    def from_matrix(
        cls, cam_from_world: F64, matrix: F64, size: tuple[int, int], *, pixel_centers: float
    ) -> "Camera":
        """`pixel_centers` is where the intrinsic `matrix` has the top left pixel: 0 or 0.5."""
        (fx, _, cx), (_, fy, cy) = matrix[:2, :3].tolist()
        return cls(
            cam_from_world, fx, fy, cx + 0.5 - pixel_centers, cy + 0.5 - pixel_centers, *size
        )

    @property
    def rotation(self) -> F64:
        """[3, 3]; its rows are the camera's right, down and forward in the world."""
        return self.cam_from_world[:, :3]

    @property
    def eye(self) -> F64:
        return -self.rotation.T @ self.cam_from_world[:, 3]

    @property
    def matrix(self) -> F64:
        """[3, 3], from the camera's frame to homogeneous pixels."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], np.float64)

    def resized(self, width: int, height: int) -> "Camera":
        """The same view on another number of pixels."""
        x, y = width / self.width, height / self.height
        return replace(
            self,
            fx=self.fx * x,
            fy=self.fy * y,
            cx=self.cx * x,
            cy=self.cy * y,
            width=width,
            height=height,
        )

    def translated(self, offset: F64) -> "Camera":
        translation = self.cam_from_world[:, 3] - self.rotation @ offset
        return replace(self, cam_from_world=np.column_stack([self.rotation, translation]))

    def moved(self, scale: float, turn: F64, shift: F64) -> "Camera":
        """The same view of a world in which x has gone to `scale * turn @ x + shift`."""
        rotation, eye = self.rotation @ turn.T, scale * turn @ self.eye + shift
        return replace(self, cam_from_world=np.column_stack([rotation, -rotation @ eye]))

    def rays(self, pixels: ArrayLike) -> F64:
        """Pixel coordinates [N, 2] to directions [N, 3] in the world, each one unit deep."""
        level = (np.asarray(pixels) - (self.cx, self.cy)) / (self.fx, self.fy)
        return np.asarray(level @ self.rotation[:2] + self.rotation[2])

    def pixel_rays(self) -> F64:
        """[H, W, 3], the `rays` through the pixels' centres."""
        x = (np.arange(self.width) + 0.5 - self.cx) / self.fx
        y = (np.arange(self.height) + 0.5 - self.cy) / self.fy
        right, down, forward = self.rotation
        return np.asarray(x[:, None] * right + (y[:, None, None] * down + forward))

    def project(self, positions: F32 | F64) -> tuple[F64, F64]:
        """World positions [..., 3] to pixel coordinates [..., 2] and depths [...]."""
        local = positions @ self.rotation.T + self.cam_from_world[:, 3]
        depth = local[..., 2]
        with np.errstate(divide="ignore", invalid="ignore"):
            pixels = local[..., :2] / depth[..., None] * (self.fx, self.fy) + (self.cx, self.cy)
        return pixels, depth

    def frames(self, positions: F32 | F64) -> Mask:
        """[N], whether each position is inside the picture, hidden or not."""
        pixels, depth = self.project(positions)
        inside = ((pixels >= 0) & (pixels < (self.width, self.height))).all(axis=-1)
        return np.asarray(inside & (depth > 0))

    def unproject(self, depth: F32 | F64) -> F64:
        """A depth map [H, W] to the world position [H, W, 3] of each pixel's centre."""
        return np.asarray(self.pixel_rays() * depth[..., None] + self.eye)


def rigid(transform: F64) -> F64:
    """[3, 4], the rotation and translation nearest to one that a file has rounded or scaled."""
    if transform.shape not in ((3, 4), (4, 4)) or not np.isfinite(transform).all():
        raise ValueError("a pose is not a 3 x 4 or 4 x 4 matrix of numbers")
    u, scales, vt = np.linalg.svd(transform[:3, :3])
    if np.linalg.det(u @ vt) < 0 or not scales[2] > 0.95 * scales[0]:
        raise ValueError("a pose is mirrored or stretched")
    return np.column_stack([u @ vt, transform[:3, 3]])


def inverted(transform: F64) -> F64:
    """[3, 4], the inverse of a rigid transform."""
    exact = rigid(transform)
    return np.column_stack([exact[:, :3].T, -exact[:, :3].T @ exact[:, 3]])


def unit(vectors: F64) -> F64:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def perpendicular(direction: F64) -> F64:
    """A unit vector at right angles to `direction`."""
    return unit(np.cross(direction, np.eye(3)[np.abs(direction).argmin()]))
