"""A point file as named columns. Formats implement this; `TableSource` gives it meaning."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import Mask
from impasto.errors import InputError

BLOCK_ROWS = 500_000
BLOCK_BYTES = 1 << 24


def rows_per_block(row_bytes: int) -> int:
    return max(1, min(BLOCK_ROWS, BLOCK_BYTES // row_bytes))


class Block(Protocol):
    """Consecutive rows, whose columns are decoded on demand."""

    def __getitem__(self, name: str, /) -> NDArray[Any]: ...


@dataclass(frozen=True, eq=False)
class Change:
    """New values for one column. The bytes of the other rows must not be touched."""

    values: NDArray[Any]
    """[N], meaningful only at `rows`."""
    rows: Mask

    def cast(self, dtype: np.dtype[Any], target: Path) -> "Change":
        if self.values.dtype == dtype:
            return self
        return Change(cast_moved(np.where(self.rows, self.values, 0), dtype, target), self.rows)


Changes = Mapping[str, Change]
B = TypeVar("B", bound=Block)


class Table(ABC, Generic[B]):
    path: Path | None = None
    description: str
    columns: Mapping[str, np.dtype[Any]]
    """The type of the values that blocks give for each name."""
    crs: str | None = None
    wkt: str | None = None
    extras: Sequence[str] = ()
    """What the file holds besides its columns, in words. A conversion loses these."""

    @abstractmethod
    def blocks(self) -> Iterator[B]:
        """Every row in order. Raises InputError on reaching damage."""


class PatchableTable(Table[B]):
    suffixes: tuple[str, ...]
    """The targets that `patch` can write."""
    added_color: np.dtype[Any]
    """The type of the columns red, green and blue, where `patch` has to add them."""

    @abstractmethod
    def patch(
        self, file: BinaryIO, target: Path, edits: Iterable[tuple[B, Changes]], *, add_color: bool
    ) -> list[str]:
        """Write a copy with these changes to `file`, which becomes `target`, and return notes.

        With `add_color`, every block's changes give red, green and blue for all its rows.
        """


def cast_moved(values: NDArray[Any], dtype: np.dtype[Any], target: Path) -> NDArray[Any]:
    """Round moved coordinates to their column's type, refusing to let them wrap around."""
    if dtype.kind != "f":
        values = np.rint(values)
    limits = np.finfo(dtype) if dtype.kind == "f" else np.iinfo(dtype)
    if not np.all((values >= limits.min) & (values <= limits.max)):
        raise InputError(
            f"{target}: the points moved beyond the range that its coordinates can store. "
            "Lower the strength, or convert the input to a PLY file of doubles."
        )
    return values.astype(dtype)
