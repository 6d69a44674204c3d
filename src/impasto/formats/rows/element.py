"""What a run of rows holds, in PLY's terms."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from impasto.arrays import I64

LONGEST_ROW = 1 << 26


@dataclass(frozen=True)
class Property:
    name: str
    dtype: np.dtype[Any]
    length_dtype: np.dtype[Any] | None = None
    """Set for a list, whose items are of `dtype`."""

    @property
    def least_bytes(self) -> int:
        return (self.dtype if self.length_dtype is None else self.length_dtype).itemsize


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)
    end: int = 0
    """The offset in the header just past the line of its last property."""

    @property
    def scalars(self) -> dict[str, np.dtype[Any]]:
        return {p.name: p.dtype for p in self.properties if p.length_dtype is None}

    @property
    def promise(self) -> str:
        return f"its header promises {self.count:,} rows of {self.name!r}"


def runs(starts: I64, lengths: I64) -> I64:
    """The indices in each of these ranges, end to end."""
    return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
