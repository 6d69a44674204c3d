"""The region: a box or a sphere that is dragged through the scene."""

from collections.abc import Callable

import numpy as np
import viser

from impasto.geometry.region import Region
from impasto.studio.server import assign
from impasto.studio.viewport import Viewport

_WHOLE = "Everything"
_CHOICES = _WHOLE, "Inside a box", "Outside a box", "Inside a sphere", "Outside a sphere"
_COLOR = 255, 190, 90
_CUBE = np.array([(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)], np.float32)
_EDGES = _CUBE[[(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit]]
_TURNS = np.linspace(0, 2 * np.pi, 49)[np.arange(48)[:, None] + (0, 1)]
_RING = np.stack([np.cos(_TURNS), np.sin(_TURNS), 0 * _TURNS], axis=2)
_RINGS = np.concatenate([np.roll(_RING, axis, axis=2) for axis in range(3)])


class Gizmo:
    def __init__(self, server: viser.ViserServer, changed: Callable[[], None]) -> None:
        gui, self._changed = server.gui, changed
        self._choice = gui.add_dropdown("Region", _CHOICES, hint="Drag its arrows to move it.")
        self._sizes = [
            gui.add_slider(label, 0.02, 2.5, 0.01, 0.4)
            for label in ("Size in x", "Size in y", "Size in z", "Radius")
        ]
        self._handle = server.scene.add_transform_controls(
            "/region", 0.45, disable_rotations=True, depth_test=False
        )
        self._outline = server.scene.add_line_segments(
            "/region/outline", _EDGES, _COLOR, thickness=0.003
        )
        for on_update in self._choice.on_update, *(size.on_update for size in self._sizes):
            on_update(lambda _: self._redraw())
        self._handle.on_update(lambda _: changed())
        self.reset()

    def reset(self) -> None:
        self._handle.position = np.zeros(3)
        assign(self._choice, _WHOLE)
        self._redraw()

    def region(self, viewport: Viewport) -> str | None:
        """As --region takes it, to about a thousandth of the capture's size."""
        if (choice := self._choice.value) == _WHOLE:
            return None
        center = viewport.to_file(np.asarray(self._handle.position))
        sizes = np.array([size.value for size in self._sizes]) * viewport.unit
        box = choice.endswith("box")
        numbers = [*(center - sizes[:3]), *(center + sizes[:3])] if box else [*center, sizes[3]]
        digits = 3 - int(np.floor(np.log10(viewport.unit)))
        rounded = tuple(round(float(number), digits) for number in numbers)
        return str(Region("box" if box else "sphere", rounded, inverted=choice.startswith("Out")))

    def _redraw(self) -> None:
        choice, sizes = self._choice.value, np.array([size.value for size in self._sizes])
        for size in self._sizes:
            size.visible = choice.endswith("sphere" if size is self._sizes[3] else "box")
        self._handle.visible = choice != _WHOLE
        lines = _EDGES * sizes[:3] if choice.endswith("box") else _RINGS * sizes[3]
        self._outline.points = lines.astype(np.float32)
        self._changed()
