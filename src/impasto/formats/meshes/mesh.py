"""What every mesh format is read into, and what it is given to write back."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from impasto.arrays import F32, F64, I64
from impasto.geometry.points import Points

REPEAT, MIRROR, CLAMP = range(3)
WHITE = (1.0, 1.0, 1.0)
Move = Callable[[Points], Points]


@dataclass(frozen=True, eq=False)
class Texture:
    picture: Image.Image
    """RGBA."""
    format: str
    """Pillow's name for how it was stored."""
    wraps: tuple[int, int] = REPEAT, REPEAT
    cutout: bool = False
    """Whether there is no surface where it is transparent."""


@dataclass(frozen=True, eq=False)
class Part:
    """Triangles of one material. Their colour is tint times texture times vertex colours."""

    positions: F64
    """[V, 3], in the world."""
    faces: I64
    """[F, 3]."""
    tint: tuple[float, ...] = WHITE
    texture: Texture | None = None
    uvs: F64 | None = None
    """[F, 3, 2], from the texture's top left corner."""
    colors: F32 | None = None
    """[V, 3], sRGB."""

    def __post_init__(self) -> None:
        if self.faces.min() < 0 or self.faces.max() >= len(self.positions):
            raise ValueError("a face names a vertex that is not there")
        if self.colors is not None and self.colors.shape != self.positions.shape:
            raise ValueError("its colours and its vertices differ in number")
        if not all(a is None or (np.abs(a) < 1e15).all() for a in (self.positions, self.uvs)):
            raise ValueError("a vertex is not finite")

    def areas(self) -> F64:
        a, b, c = self.positions[self.faces.T]
        return np.asarray(np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)


@dataclass(frozen=True, eq=False)
class Atlas:
    """New texture coordinates for a part, whose faces keep their order."""

    origins: I64
    """[W], the old vertex of each new one."""
    faces: I64
    uvs: F32
    """[W, 2]."""
    picture: Image.Image


@dataclass(frozen=True, eq=False)
class Paintwork:
    """Whole colours: a part's own tint, and vertex colours under a texture, are to be white."""

    pictures: dict[Texture, Image.Image] = field(default_factory=dict)
    colors: dict[Part, F32] = field(default_factory=dict)
    atlases: dict[Part, Atlas] = field(default_factory=dict)


class MeshFile(ABC):
    path: Path
    description: str
    parts: list[Part]

    @abstractmethod
    def write(self, target: Path, paintwork: Paintwork, move: Move | None) -> list[str]:
        """Write a copy, and any side files into the same folder. Returns notes."""


def fans(lengths: I64) -> I64:
    """[F, 3], the corners of the triangles of polygons whose corners are listed end to end."""
    counts = (lengths - 2).clip(0)
    firsts = np.repeat(np.cumsum(lengths) - lengths, counts)
    steps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.column_stack([firsts, firsts + steps + 1, firsts + steps + 2])
