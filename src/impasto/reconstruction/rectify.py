"""Resampling two photos so that a point lies in the same row of both.

Rows are the planes through both cameras, and columns are angles within such a plane. Unlike a
projection on to one flat picture, this stays bounded when the camera moves forward.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from impasto.arrays import F32, F64, U8, Mask
from impasto.geometry.camera import Camera, perpendicular, unit
from impasto.jit import kernel


@dataclass(frozen=True, eq=False)
class Rectifier:
    basis: F64
    """[3, 3]; its rows are the baseline, the first camera's forward across it, and the third."""
    baseline: float
    scale: float
    """Columns a radian."""
    longitudes: F64
    """Of each column of the first photo, towards the second camera."""
    latitudes: F64
    """Of each row, about the baseline."""

    @classmethod
    def from_cameras(cls, first: Camera, second: Camera) -> "Rectifier":
        baseline = second.eye - first.eye
        along, forward = unit(baseline), first.rotation[2]
        ahead = unit(forward - along * (along @ forward) + 1e-9 * perpendicular(along))
        basis = np.stack([along, ahead, np.cross(along, ahead)])
        rays = unit(first.resized(48, 48).pixel_rays()) @ basis.T
        longitudes, latitudes = np.arcsin(rays[..., 0]), np.arctan2(rays[..., 2], rays[..., 1])
        scale, side = first.fx, max(first.width, first.height)
        margin = side / 80 / scale
        low, high = (
            max(longitudes.min() - margin, -np.pi / 2),
            min(longitudes.max() + margin, np.pi / 2),
        )
        top, bottom = max(latitudes.min() - margin, -np.pi), min(latitudes.max() + margin, np.pi)
        rows = min(round((bottom - top) * scale * np.cos(longitudes).max()), 2 * side)
        columns, length = np.arange(low, high, 1 / scale), float(np.linalg.norm(baseline))
        return cls(basis, length, scale, columns, np.linspace(top, bottom, max(rows, 16)))

    def disparities(self, first: Camera, positions: F64) -> F64:
        """[M], in columns: 0 for a point at infinity."""
        local = (positions - first.eye) @ self.basis.T
        across = np.hypot(local[:, 1], local[:, 2])
        angles = np.arctan2(local[:, 0], across) - np.arctan2(local[:, 0] - self.baseline, across)
        return np.asarray(angles * self.scale)

    def resample(self, picture: U8, camera: Camera, shift: int, pad: int) -> tuple[U8, Mask]:
        """Moved right by `shift` columns, with `pad` more on the left; and where it has pixels."""
        columns = np.arange(-pad, len(self.longitudes)) - shift
        lens = np.array([camera.fx, camera.fy, camera.cx - 0.5, camera.cy - 0.5])
        longitudes = self.longitudes[0] + columns / self.scale
        x, y = _to_pixels(longitudes, self.latitudes, camera.rotation @ self.basis.T, lens)
        inside = (x > -1) & (x < camera.width) & (y > -1) & (y < camera.height)
        resampled = cv2.remap(picture, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(resampled, np.uint8), inside

    def nearness(self, first: Camera, disparities: F32) -> tuple[F32, F32]:
        """Inverse depth [H, W] at the first photo's pixels, NaN where `disparities` are.

        Also the change in it that one column of disparity makes.
        """
        out = np.empty((2, first.height, first.width), np.float32)
        lens = np.array([first.fx, first.fy, first.cx - 0.5, first.cy - 0.5])
        rows = 1 / (self.latitudes[1] - self.latitudes[0])
        grid = np.array([self.longitudes[0], self.scale, self.latitudes[0], rows])
        _from_disparities(disparities, grid, self.basis @ first.rotation.T, lens, out)
        return out[0] / np.float32(self.baseline), out[1] / np.float32(self.baseline)


@kernel
def _to_pixels(longitudes: F64, latitudes: F64, turn: F64, lens: F64) -> tuple[F32, F32]:
    xs = np.empty((len(latitudes), len(longitudes)), np.float32)
    ys = np.empty_like(xs)
    sines, cosines = np.sin(longitudes), np.cos(longitudes)
    for row in range(len(latitudes)):
        across = turn[:, 1] * np.cos(latitudes[row]) + turn[:, 2] * np.sin(latitudes[row])
        for n in range(len(longitudes)):
            z = max(turn[2, 0] * sines[n] + across[2] * cosines[n], 0.05)
            xs[row, n] = (turn[0, 0] * sines[n] + across[0] * cosines[n]) / z * lens[0] + lens[2]
            ys[row, n] = (turn[1, 0] * sines[n] + across[1] * cosines[n]) / z * lens[1] + lens[3]
    return xs, ys


@kernel
def _from_disparities(disparities: F32, grid: F64, turn: F64, lens: F64, out: F32) -> None:
    rows, columns = disparities.shape
    for y in range(out.shape[1]):
        v = (y - lens[3]) / lens[1]
        for x in range(out.shape[2]):
            u = (x - lens[2]) / lens[0]
            along = turn[0, 0] * u + turn[0, 1] * v + turn[0, 2]
            ahead = turn[1, 0] * u + turn[1, 1] * v + turn[1, 2]
            aside = turn[2, 0] * u + turn[2, 1] * v + turn[2, 2]
            across = np.sqrt(ahead * ahead + aside * aside) + 1e-9
            column = min(max((np.arctan(along / across) - grid[0]) * grid[1], 0), columns - 1.001)
            row = min(max((np.arctan2(aside, ahead) - grid[2]) * grid[3], 0), rows - 1.001)
            i, j = int(row), int(column)
            a, b = disparities[i, j], disparities[i, j + 1]
            c, d = disparities[i + 1, j], disparities[i + 1, j + 1]
            s, t = column - j, row - i
            disparity = (a + (b - a) * s) * (1 - t) + (c + (d - c) * s) * t
            if not abs(a - d) + abs(b - c) < 3:  # An edge, or a gap.
                disparity = disparities[int(row + 0.5), int(column + 0.5)]
            # The law of sines, in the triangle of the two cameras and the point.
            slope, square = np.tan(disparity / grid[1]), u * u + v * v + 1
            reach = across + along * slope
            out[0, y, x] = square * slope / reach if reach > 1e-3 else np.nan
            out[1, y, x] = square / (grid[1] * across)
