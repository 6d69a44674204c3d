"""NumPy's .npy: a table [N, K] of numbers, or a vector of named records."""

import tokenize
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from impasto.errors import InputError
from impasto.formats.files import damaged
from impasto.formats.roles import COLOR, Roles
from impasto.formats.table import Changes, PatchableTable, rows_per_block
from impasto.formats.unnamed import guess_names

_NAME_THEM = "Save only x, y, z, red, green and blue, or save records with named fields."


class NpyTable(PatchableTable[NDArray[Any]]):
    path: Path
    description = "NumPy array"
    suffixes = (".npy",)

    def __init__(self, path: Path) -> None:
        self.path, array = path, _open(path)
        self._is_plain = array.dtype.names is None
        if (
            self._is_plain
            and array.ndim == 2
            and 3 <= array.shape[1] <= 999
            and _numeric(array.dtype)
        ):
            rows = np.asarray(array[:: len(array) // 4000 + 1], np.float64)
            names = guess_names(path, rows, _NAME_THEM)
            self._record = np.dtype([(name, array.dtype) for name in names])
        elif array.ndim == 1 and Roles.from_names(array.dtype.names or ()).position:
            self._record = array.dtype
        else:
            raise InputError(
                f"{path}: holds {array.dtype} in the shape {array.shape}. Give N rows of x, y, z."
            )
        self.columns = {name: self._record[name] for name in self._record.names or ()}
        if not all(map(_numeric, self.columns.values())):
            raise InputError(f"{path}: has fields that are not single numbers. Split or drop them.")
        self.added_color = array.dtype if self._is_plain else np.dtype(np.uint8)

    def blocks(self) -> Iterator[NDArray[Any]]:
        step = rows_per_block(self._record.itemsize)
        for start in range(0, len(_open(self.path)), step):  # A map for each, so pages are let go.
            yield (
                np.array(_open(self.path)[start : start + step], order="C")
                .view(self._record)
                .ravel()
            )

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[NDArray[Any], Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        columns = {**self.columns, **dict.fromkeys(COLOR * add_color, self.added_color)}
        record, count = np.dtype(list(columns.items())), len(_open(self.path))
        stored, shape = (record[0], (count, len(columns))) if self._is_plain else (record, (count,))
        header = {"descr": npy.dtype_to_descr(stored), "fortran_order": False, "shape": shape}
        npy.write_array_header_1_0(file, header)
        for block, changes in edits:
            rows = np.zeros(len(block), record)
            rows[list(self.columns)] = block
            for name, change in changes.items():
                np.copyto(rows[name], change.cast(record[name], target).values, where=change.rows)
            file.write(rows.tobytes())
        if add_color and self._is_plain and Roles.from_names(self.columns).fields:
            return [
                f"The last three columns of {target.name} are its colours, which a reader may not "
                "be able to tell. A .ply file would name them."
            ]
        return []


def _open(path: Path) -> NDArray[Any]:
    try:
        return npy.open_memmap(path, "r")
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise damaged(path, "it is cut short, or is not an array of numbers") from error


def _numeric(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "fiu"
