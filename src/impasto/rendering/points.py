"""A point cloud as a surface: z-buffered soft discs, sized by local density."""

from dataclasses import dataclass

import numpy as np

from impasto.arrays import F32, I32, I64, Mask
from impasto.geometry import neighbors
from impasto.geometry.camera import Camera
from impasto.jit import THREADS, in_parallel
from impasto.rendering import point_kernels
from impasto.rendering.cracks import find_cracks
from impasto.rendering.point_kernels import BAND, BLOCK
from impasto.rendering.surface import BACKDROP, Color, Frame, Projection

WEIGHTS_PER_PIXEL = 4
_LARGEST_DISC = 0.08
"""As a share of the picture's height: a point at the lens must not fill the frame."""
_CRACK_STEP = 0.04
"""The share by which the banks of a crack may differ in depth."""


@dataclass(frozen=True, eq=False)
class PointSurface:
    points: F32
    """[4, N]: x, y, z and radius, in spatial order."""
    rows: I64
    widest_crack: float = 0.009
    """Gaps up to this share of the picture's side are closed."""

    @classmethod
    def from_positions(
        cls, positions: F32, *, cell: float = 0.0, radii: F32 | None = None
    ) -> "PointSurface":
        """Keeps one point in each cube of side `cell`; by default only duplicates go.

        Without `radii` [N], discs are sized by the density of the points.
        """
        rows = neighbors.thin(positions, max(cell, neighbors.extent(positions) * 1e-5))
        kept = positions[rows]
        sizes = neighbors.radii(kept) if radii is None else np.maximum(radii[rows], 1.25 * cell)
        return cls(np.ascontiguousarray(np.vstack([kept.T, sizes]), np.float32), rows)

    @property
    def positions(self) -> F32:
        return self.points[:3].T

    @property
    def radii(self) -> F32:
        return np.asarray(self.points[3])

    def render(
        self, camera: Camera, colors: F32, *, backdrop: Color = BACKDROP, near: float = 0.0
    ) -> Frame:
        if colors.shape != (len(self.rows), 3):
            raise ValueError(f"expected {len(self.rows)} colours, got shape {colors.shape}")
        return self._draw(camera, near, np.ascontiguousarray(colors, np.float32), backdrop, 0)[0]

    def project(self, camera: Camera, *, near: float = 0.0) -> Projection:
        none = np.empty((0, 3), np.float32)
        frame, samples, weights = self._draw(camera, near, none, BACKDROP, WEIGHTS_PER_PIXEL)
        return Projection(camera, samples, weights, frame.coverage, frame.depth)

    def visible(self, camera: Camera, depth: F32, *, near: float = 0.0) -> Mask:
        discs, _ = self._to_screen(camera, near)
        return point_kernels.on_surface(discs, np.float32(camera.fy), depth)

    def _to_screen(self, camera: Camera, near: float) -> tuple[F32, F32]:
        largest = max(_LARGEST_DISC * camera.height, 2.0)
        lens = np.array(
            [camera.fx, camera.fy, camera.cx, camera.cy, camera.width, near, largest], np.float32
        )
        pose = np.ascontiguousarray(camera.cam_from_world, np.float32)
        discs = np.empty_like(self.points)
        spans = np.empty((-(-len(self.rows) // BLOCK), 2), np.float32)
        in_parallel(
            lambda a, b: point_kernels.to_screen(self.points, pose, lens, discs, spans, a, b),
            len(spans),
        )
        return discs, spans

    def _draw(
        self, camera: Camera, near: float, colors: F32, backdrop: Color, slots: int
    ) -> tuple[Frame, I32, F32]:
        discs, spans = self._to_screen(camera, near)
        size = camera.height, camera.width
        picture = np.empty((*size, 0 if slots else 3), np.float32)
        samples, weights = np.zeros((*size, slots), np.int32), np.zeros((*size, slots), np.float32)
        coverage, depth = np.empty(size, np.float32), np.empty(size, np.float32)
        focal, behind = np.float32(camera.fy), np.array(backdrop, np.float32)
        tops = iter(range(0, camera.height, BAND))  # Shared, so that a free thread takes the next.

        def draw_bands(*_: int) -> None:
            scratch = np.empty(len(self.rows) + 1, np.int32)
            for top in tops:
                band = slice(top, top + BAND)
                outputs = picture[band], samples[band], weights[band], coverage[band], depth[band]
                point_kernels.draw_band(discs, spans, focal, top, scratch, colors, behind, *outputs)

        in_parallel(draw_bands, THREADS)
        widest = round(min(size) * self.widest_crack)
        holes, banks = find_cracks(coverage, depth, widest, _CRACK_STEP)
        for layer in picture, samples, weights, coverage, depth:
            pixels = layer.reshape(coverage.size, layer[0, 0].size)
            pixels[holes] = pixels[banks]
        return Frame(picture, coverage, depth), samples, weights
