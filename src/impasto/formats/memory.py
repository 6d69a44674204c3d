"""Arrays as a table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.errors import InputError
from impasto.formats.roles import COLOR, GAUSSIAN, NORMAL, POSITION
from impasto.formats.table import Table, rows_per_block
from impasto.geometry.points import Points

Arrays = dict[str, NDArray[Any]]


class MemoryTable(Table[Arrays]):
    description = "arrays"

    def __init__(self, points: Points, wkt: str | None = None) -> None:
        self.wkt = wkt
        self._count = len(points)
        self._arrays: Arrays = {}
        for label, names, values in (
            ("positions", POSITION, points.positions),
            ("colors", COLOR, points.colors),
            ("normals", NORMAL, points.normals),
        ):
            if values is None:
                continue
            if values.shape != (self._count, 3) or values.dtype.kind not in "fiu":
                raise InputError(
                    f"{label}: has shape {values.shape} and type {values.dtype}. "
                    f"Give {self._count} rows of three numbers."
                )
            self._arrays.update(zip(names, values.T, strict=True))
        if points.gaussians is not None:
            self._arrays.update(zip(GAUSSIAN, points.gaussians.T, strict=True))
        for name, values in points.fields.items():
            if name in self._arrays:
                raise InputError(f"field {name!r}: that name is already in use. Rename it.")
            if np.shape(values)[:1] != (self._count,):
                raise InputError(
                    f"field {name!r}: has shape {np.shape(values)}. Give {self._count} rows."
                )
            self._arrays[name] = np.asarray(values)
        self.columns = {name: values.dtype for name, values in self._arrays.items()}

    def blocks(self) -> Iterator[Arrays]:
        step = rows_per_block(sum(dtype.itemsize for dtype in self.columns.values()))
        for start in range(0, self._count, step):
            yield {name: values[start : start + step] for name, values in self._arrays.items()}
