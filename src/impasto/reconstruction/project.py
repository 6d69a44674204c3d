"""What is known before stereo: posed pictures, and perhaps sparse points or depths."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from impasto.arrays import F32, F64, I64
from impasto.errors import InputError
from impasto.formats.pictures import opened
from impasto.formats.scene import Georeference
from impasto.geometry.camera import Camera

PLAIN_MODELS = "SIMPLE_PINHOLE", "PINHOLE", "SIMPLE_RADIAL", "RADIAL", "OPENCV", "FULL_OPENCV"
"""COLMAP's names for the lenses that are not fisheyes."""


def stored_size(picture: Path) -> tuple[int, int]:
    """Of one that cannot be read, any will do: it is left out later, with a note."""
    with suppress(InputError), opened(picture) as file:
        return file.size
    return 1, 1


@dataclass(frozen=True)
class Lens:
    """OpenCV's coefficients: k1 k2 p1 p2 k3 k4 k5 k6, or k1 to k4 for a fisheye."""

    coefficients: tuple[float, ...] = ()
    fisheye: bool = False


@dataclass(frozen=True, eq=False)
class Shot:
    name: str
    """What the user calls this picture."""
    picture: Path
    camera: Camera
    lens: Lens = Lens()
    depth: Callable[[], F32] | None = None
    """Reads [h, w] in the world's units, over the picture's whole frame; 0 where unknown."""
    mask: Path | None = None

    def __post_init__(self) -> None:
        camera = self.camera
        sizes = np.array([camera.fx, camera.fy, camera.width, camera.height], float)
        if (
            not np.isfinite([*sizes, camera.cx, camera.cy, *self.lens.coefficients]).all()
            or sizes.min() <= 0
        ):
            raise ValueError(f"{self.name} has an impossible size, focal length or distortion")


@dataclass(frozen=True, eq=False)
class Landmarks:
    """The sparse model."""

    positions: F64
    """[M, 3]."""
    seen: Sequence[I64]
    """The rows that each shot shows."""

    def of(self, shot: int) -> F64:
        return np.asarray(self.positions[self.seen[shot]])


@dataclass(frozen=True, eq=False)
class Project:
    shots: Sequence[Shot]
    landmarks: Landmarks | None = None
    georeference: Georeference | None = None
    notes: list[str] = field(default_factory=list)

    @cached_property
    def center(self) -> F64:
        """[3], about which float32 is precise enough."""
        return np.asarray(np.median([shot.camera.eye for shot in self.shots], axis=0))

    def only(self, rows: Sequence[int]) -> "Project":
        marks = self.landmarks
        marks = marks and Landmarks(marks.positions, [marks.seen[n] for n in rows])
        return replace(self, shots=[self.shots[n] for n in rows], landmarks=marks)
