"""What every kind of capture offers, whatever holds it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from impasto.arrays import F64
from impasto.geometry.points import Points

Edit = Callable[[Points], Points]
"""Takes a chunk and returns the same rows with new values. It must not alter its argument."""


@dataclass(frozen=True, eq=False)
class Summary:
    format: str
    count: int
    """All rows, with the NaN placeholders of an organised cloud."""
    finite_count: int
    low: F64
    """[3], the lower corner of the finite rows."""
    high: F64
    """[3], the upper corner of the finite rows."""
    has_color: bool
    fields: tuple[str, ...]
    """The per-point values other than position, colour and normal."""
    crs: str | None
    """The name of the coordinate reference system."""
    wkt: str | None = None
    """Its definition, where a new LAS file is to carry it."""


class Source(ABC):
    """A capture that has been scanned once, and can be streamed again."""

    path: Path | None
    summary: Summary
    sample: Points
    """Finite rows in file order. Of the fields, it has only intensity and the disc radius."""

    def sampled(self, field: str) -> NDArray[Any]:
        """One of the summary's fields at the rows of the sample. It reads the file again."""
        raise KeyError(field)

    @abstractmethod
    def chunks(self) -> Iterator[Points]:
        """Every row in file order, NaN rows included, with all its fields."""

    @abstractmethod
    def write(self, target: Path, edit: Edit, *, moves: bool = False) -> list[str]:
        """Write the edited capture, all or nothing, and return notes for the user.

        `edit` sees each chunk once, in order. Its colours are written unless they are None, and
        its positions and normals only if `moves`. NaN rows are left as they are. For a capture
        without colour, the first chunk decides whether the result has any.
        """
