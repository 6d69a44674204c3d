"""Where to stand to see a capture: on an orbit round a bare one, or on the trail of its photos."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from impasto.arrays import F32, F64
from impasto.geometry.camera import Camera
from impasto.options import Subject

STROKE_PIXELS = 8.0
"""The width of a stroke in the views that it is fitted in."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Layout(ABC):
    """Positions are about the capture's origin, and angles in degrees."""

    subject: Subject | Literal["scene"]
    up: F64
    pivot: F64
    """What the front view looks at."""
    sweep: float = 180.0
    """How far to either side of the front there is something to see."""
    pixel: float = 0.0
    """The usual width, on the surface, of one pixel of a 512 px view."""
    spacing: float = 0.0
    """The usual distance between neighbouring points."""

    @property
    def stroke_size(self) -> float:
        """The default width of a stroke: wider where points are too sparse to hold fine ones."""
        return STROKE_PIXELS * min(max(self.pixel, 0.55 * self.spacing), 2.5 * self.pixel)

    def turns(self, count: int) -> F64:
        """`count` turns spread over the sweep."""
        if self.sweep == 180:
            return np.linspace(0, 360, count, endpoint=False)
        return np.linspace(-self.sweep, self.sweep, 2 * count + 1)[1::2]

    def circling(self, degrees: float, size: tuple[int, int]) -> Camera:
        """The front view, swung this far about the pivot."""
        return self.camera(degrees, size)

    def framing(self, positions: F32, colors: F32) -> Self:
        """Drawn back, where there is room, until these points are in the frame as well."""
        return self

    @abstractmethod
    def camera(self, turn: float, size: tuple[int, int], *, rise: float = 0.0) -> Camera:
        """The view from `turn` degrees past the front and `rise` above the usual height."""

    @abstractmethod
    def tour(self, frames: int, size: tuple[int, int]) -> list[Camera]: ...

    @abstractmethod
    def facing(
        self, target: F64, normal: F64, pixel: float, side: int, rng: np.random.Generator
    ) -> tuple[Camera, float]:
        """A random square view of a point, with pixels about `pixel` wide; and its near plane."""
