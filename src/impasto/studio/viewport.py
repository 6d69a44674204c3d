"""A bounded sample of a capture, drawn upright in viser's scene."""

from pathlib import Path
from typing import Any

import numpy as np
import viser

import impasto
from impasto.arrays import F32, F64, I64
from impasto.capture import Capture
from impasto.geometry import gaussians, neighbors
from impasto.geometry.points import Points
from impasto.options import Viewing
from impasto.rendering.points import PointSurface
from impasto.rendering.surface import BACKDROP
from impasto.restyling.restyling import Restyling

MOST_POINTS = 500_000
_DISTANCE = 3.0
"""From the first camera to the pivot, in the scene. viser keeps splats' sizes in float16."""
_DISC = 0.55
"""viser's point size for a disc of radius 1 that closes up with its neighbours."""


class Viewport:
    """The scene has the file's axes, about the pivot and to its own scale."""

    def __init__(self, server: viser.ViserServer, capture: Capture, viewing: Viewing) -> None:
        self._server, self._layout = server, capture.layout(viewing)
        self._camera = self._layout.camera(0, (512, 512))
        self.unit = float(np.linalg.norm(self._camera.eye - self._layout.pivot)) / _DISTANCE
        self._pivot = capture.origin + self._layout.pivot
        self._nodes: list[tuple[Any, slice]] = []
        self._styled: tuple[object, F32] | None = None
        shapes = capture.sample.gaussians
        rows = self._add_points(capture) if shapes is None else self._add_splats(capture, shapes)
        self._shown = impasto.load(Points(capture.sample.positions[rows], capture.colors[rows]))
        self._shown.name = Path(capture.name).name
        self._aim()

    def to_file(self, place: F64) -> F64:
        return place * self.unit + self._pivot

    def show(self, restyling: Restyling | None, strength: float = 1.0, **finish: Any) -> None:
        """The full style is kept, so that a change of strength alone is one mix."""
        colors = self._shown.colors
        if restyling:
            if not self._styled or self._styled[0] != (restyling, finish):
                styled = impasto.apply(restyling, self._shown, **finish).colors
                self._styled = (restyling, finish), styled
            colors = colors + np.float32(strength) * (self._styled[1] - colors)
        rounded = (255 * colors + 0.5).astype(np.uint8)
        with self._server.atomic():
            for node, rows in self._nodes:
                splats = isinstance(node, viser.GaussianSplatHandle)
                setattr(node, "rgbs" if splats else "colors", rounded[rows])
        self._server.flush()

    def remove(self) -> None:
        for node, _ in self._nodes:
            node.remove()

    def _placed(self, positions: F32) -> F32:
        return np.asarray((positions - self._layout.pivot) / self.unit, np.float32)

    def _add_points(self, capture: Capture) -> I64:
        """viser gives a node one point size, so there is a node for each size."""
        cell = 0.0 if len(capture.positions) <= MOST_POINTS else 0.5 * self._layout.pixel
        surface = capture.coarse_surface(cell)
        assert isinstance(surface, PointSurface)
        kept, radii = self._thinned(surface)
        steps = np.ceil(3 * np.log2(radii.clip(1e-4 * self.unit) / self.unit))
        order, steps = kept[np.argsort(steps, kind="stable")], np.sort(steps)
        for step, start, count in zip(*np.unique(steps, True, False, True), strict=True):
            rows = slice(start, start + count)
            node = self._server.scene.add_point_cloud(
                f"/capture{id(self)}/{step:.0f}",
                self._placed(surface.positions[order[rows]]),
                capture.colors[surface.rows[order[rows]]],
                point_size=float(_DISC * 2 ** (step / 3)),
                point_shape="circle",
                point_shading="flat",
                precision="float32",
            )
            self._nodes.append((node, rows))
        return surface.rows[order]

    def _thinned(self, surface: PointSurface) -> tuple[I64, F32]:
        """Few enough rows, and their radii. What lies further from the camera is thinned more."""
        kept, cell = np.arange(len(surface.rows)), 0.0
        distances = np.linalg.norm(surface.positions - self._camera.eye, axis=1) / self.unit
        scales = 2 ** np.log2(distances / _DISTANCE + 1e-9).clip(0).round()
        shells = [(np.flatnonzero(scales == scale), scale) for scale in np.unique(scales)]
        while len(kept) > MOST_POINTS:
            cell = 1.2 * cell or 0.6 * self._layout.pixel
            kept = np.concatenate(
                [rows[neighbors.thin(surface.positions[rows], cell * k)] for rows, k in shells]
            )
        return kept, np.maximum(surface.radii[kept], 1.25 * cell * scales[kept], dtype=np.float32)

    def _add_splats(self, capture: Capture, shapes: F32) -> I64:
        """Of too many, those that hide least are left out."""
        axes = (gaussians.axes(shapes) / self.unit).clip(-100, 100)
        opacities = np.nan_to_num(shapes[:, [gaussians.OPACITY]])
        rows = np.argsort(-opacities[:, 0] * (axes**2).sum(axis=(1, 2)))[: 2 * MOST_POINTS]
        node = self._server.scene.add_gaussian_splats(
            f"/capture{id(self)}",
            self._placed(capture.positions[rows]),
            axes[rows] @ axes[rows].mT,
            capture.colors[rows],
            opacities[rows],
        )
        self._nodes.append((node, slice(None)))
        return rows

    def _aim(self) -> None:
        server, up = self._server, self._layout.up
        server.scene.set_up_direction(up)
        server.scene.set_background_image(np.full((2, 2, 3), BACKDROP), format="png")
        server.initial_camera.up = up
        cameras: list[Any] = [client.camera for client in server.get_clients().values()]
        for camera in cameras:
            camera.up_direction = up
        for each in server.initial_camera, *cameras:
            each.position = (self._camera.eye - self._layout.pivot) / self.unit
            each.look_at = np.zeros(3)
            each.fov = 1.1 * 2 * float(np.arctan(self._camera.cy / self._camera.fy))
