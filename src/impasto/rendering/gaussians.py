"""Gaussian splats as a surface, blended front to back as splat viewers do."""

from dataclasses import dataclass

import numpy as np

from impasto.arrays import F32, I32, I64, Mask
from impasto.geometry import gaussians
from impasto.geometry.camera import Camera
from impasto.jit import THREADS, in_parallel, kernel
from impasto.rendering.surface import BACKDROP, Color, Frame, Projection, insert_by_weight

WEIGHTS_PER_PIXEL = 12
_BAND = 16
_FAINTEST, _CLEAREST = np.float32(1 / 255), np.float32(0.01)
"""A splat ends at the first opacity, and a pixel is done at the second transparency."""
_BLUR = 0.3
"""The variance, in square pixels, that viewers add to every splat."""


@dataclass(frozen=True, eq=False)
class GaussianSurface:
    positions: F32
    rows: I64
    axes: F32
    """[N, 3, 3]."""
    opacities: F32

    @classmethod
    def from_gaussians(cls, positions: F32, shapes: F32) -> "GaussianSurface":
        axes = gaussians.axes(shapes)
        opacities = np.nan_to_num(shapes[:, gaussians.OPACITY]) * axes.any(axis=(1, 2))
        return cls(np.ascontiguousarray(positions), np.arange(len(positions)), axes, opacities)

    def render(
        self, camera: Camera, colors: F32, *, backdrop: Color = BACKDROP, near: float = 0.0
    ) -> Frame:
        if colors.shape != (len(self.rows), 3):
            raise ValueError(f"expected {len(self.rows)} colours, got shape {colors.shape}")
        frame = self._draw(camera, near, np.ascontiguousarray(colors, np.float32), 0)[0]
        frame.colors[:] += (1 - frame.coverage[..., None]) * np.array(backdrop, np.float32)
        return frame

    def project(self, camera: Camera, *, near: float = 0.0) -> Projection:
        none = np.empty((0, 3), np.float32)
        frame, samples, weights = self._draw(camera, near, none, WEIGHTS_PER_PIXEL)
        return Projection(camera, samples, weights, frame.coverage, frame.depth)

    def visible(self, camera: Camera, depth: F32, *, near: float = 0.0) -> Mask:
        pixels, ahead = camera.project(self.positions)
        seen = camera.frames(self.positions) & (ahead > near)
        x, y = pixels[seen].astype(int).T
        reach = 2 * np.abs(self.axes[seen]).max(axis=(1, 2)) + 4 * ahead[seen] / camera.fx
        seen[seen] = ahead[seen] - reach < depth[y, x]
        return seen

    def _draw(self, camera: Camera, near: float, colors: F32, slots: int) -> tuple[Frame, I32, F32]:
        size = height, width = camera.height, camera.width
        lens = np.array(
            [camera.fx, camera.fy, camera.cx, camera.cy, width, height, near], np.float32
        )
        pose = np.ascontiguousarray(camera.cam_from_world, np.float32)
        spots = np.zeros((len(self.rows), 9), np.float32)
        shapes = self.positions, self.axes, self.opacities
        in_parallel(lambda a, b: _to_screen(*shapes, pose, lens, spots, a, b), len(spots))
        shown = np.flatnonzero(spots[:, 2] > 0)
        order = shown[np.argsort(spots[shown, 2])].astype(np.int32)
        spots, picture = spots[order], np.zeros((*size, 3), np.float32)
        spans = np.stack([spots[:, 1] - spots[:, 8], spots[:, 1] + spots[:, 8]])
        samples, weights = np.zeros((*size, slots), np.int32), np.zeros((*size, slots), np.float32)
        coverage, depth = np.empty(size, np.float32), np.empty(size, np.float32)
        tops = iter(range(0, height, _BAND))  # Shared, so that a free thread takes the next.

        def draw_bands(*_: int) -> None:
            for top in tops:
                band = slice(top, top + _BAND)
                outputs = picture[band], samples[band], weights[band], coverage[band], depth[band]
                _draw_band(spots, spans, order, top, colors, *outputs)

        in_parallel(draw_bands, THREADS)
        return Frame(picture, coverage, depth), samples, weights


@kernel
def _to_screen(
    positions: F32,
    axes: F32,
    opacities: F32,
    pose: F32,
    lens: F32,
    spots: F32,
    start: int,
    stop: int,
) -> None:
    """Each spot in view gets column, row, depth, a conic's three terms, opacity, the greatest
    exponent that shows, and half its height."""
    fx, fy, cx, cy, width, height, near = lens
    local = np.empty((3, 4), np.float32)
    for n in range(start, stop):
        for i in range(3):
            local[i, 3] = pose[i, 3]
            for j in range(3):
                local[i, 3] += pose[i, j] * positions[n, j]
                local[i, j] = pose[i, 0] * axes[n, 0, j] + pose[i, 1] * axes[n, 1, j]
                local[i, j] += pose[i, 2] * axes[n, 2, j]
        z = local[2, 3]
        x, y = local[0, 3] / z, local[1, 3] / z
        u, v = x * fx + cx, y * fy + cy
        framed = abs(u - width / 2) < 0.65 * width and abs(v - height / 2) < 0.65 * height
        if not (framed and z > near and opacities[n] > _FAINTEST):
            continue
        xx, xy, yy = _BLUR, 0.0, _BLUR
        for j in range(3):
            across = fx * (local[0, j] - x * local[2, j]) / z
            down = fy * (local[1, j] - y * local[2, j]) / z
            xx, xy, yy = xx + across * across, xy + across * down, yy + down * down
        area, limit = xx * yy - xy * xy, np.log(opacities[n] / _FAINTEST)
        if 0 < area < 1e24:
            spot = u - 0.5, v - 0.5, z, yy / area / 2, -xy / area, xx / area / 2
            spots[n, 0], spots[n, 1], spots[n, 2], spots[n, 3], spots[n, 4], spots[n, 5] = spot
            spots[n, 6], spots[n, 7], spots[n, 8] = opacities[n], limit, np.sqrt(2 * limit * yy)


@kernel
def _draw_band(
    spots: F32,
    spans: F32,
    order: I32,
    top: int,
    colors: F32,
    picture: F32,
    samples: I32,
    weights: F32,
    coverage: F32,
    depth: F32,
) -> None:
    """With `weights` [H, W, K] of K > 0 it records each pixel's K heaviest splats. Otherwise it
    blends `colors` into `picture`. A pixel's depth is where half of it is hidden."""
    height, width, slots = weights.shape
    clear = np.ones((height, width), np.float32)
    depth[:] = np.inf
    for k in range(len(order)):
        if spans[1, k] < top or spans[0, k] > top + height - 1:
            continue
        u, v, z, a, b, c, opacity, limit, _ = spots[k]
        n = order[k]
        for y in range(
            int(np.ceil(max(spans[0, k] - top, 0))), int(min(spans[1, k] - top, height - 1)) + 1
        ):
            dy = np.float32(y + top) - v
            middle, least = u - b * dy / (a + a), (c - b * b / (np.float32(4) * a)) * dy * dy
            half = np.sqrt(max(limit - least, 0) / a)
            left, right = min(max(middle - half, 0), width), max(min(middle + half, width - 1), -1)
            for x in range(int(np.ceil(left)), int(np.floor(right)) + 1):
                if clear[y, x] < _CLEAREST:
                    continue
                dx = np.float32(x) - middle
                alpha = min(opacity * np.exp(-least - a * dx * dx), np.float32(0.99))
                weight = alpha * clear[y, x]
                if clear[y, x] > 0.5:
                    depth[y, x] = z
                clear[y, x] -= weight
                if not slots:
                    for channel in range(3):
                        picture[y, x, channel] += weight * colors[n, channel]
                elif weight > weights[y, x, slots - 1]:
                    insert_by_weight(samples, weights, y, x, n, weight)
    for y in range(height):
        for x in range(width):
            hidden = 1 - clear[y, x]
            coverage[y, x] = 1 if hidden > 0.97 else hidden
            if hidden > 0:
                total = np.float32(0)
                for slot in range(slots):
                    total += weights[y, x, slot]
                for slot in range(slots):
                    weights[y, x, slot] /= total
                for channel in range(3):
                    picture[y, x, channel] *= coverage[y, x] / hidden
