"""Rows of packed records."""

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import I64, U8
from impasto.formats.files import damaged, truncated
from impasto.formats.rows.element import LONGEST_ROW, Element, Property, runs
from impasto.formats.table import Changes, rows_per_block


class BinaryRows:
    """Whole rows. Where there are lists, `lists` is [N, L, 2]: the start and end of each."""

    def __init__(self, data: U8, element: Element, count: int, lists: I64 | None = None) -> None:
        self._data, self._count, self._element = data, count, element
        self._dtype = np.dtype(list(element.scalars.items()))
        self._lists = lists
        self._records: NDArray[Any] | None = None

    def __getitem__(self, name: str) -> NDArray[Any]:
        values = self._scalars()[name]
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    def __len__(self) -> int:
        return self._count

    def ragged(self, p: Property) -> tuple[I64, NDArray[Any]]:
        """A property's length in each row, and its values end to end."""
        if p.length_dtype is None or self._lists is None:
            return np.ones(self._count, np.int64), self[p.name]
        index = [q for q in self._element.properties if q.length_dtype is not None].index(p)
        starts, ends = self._lists[:, index].T + np.array([[p.length_dtype.itemsize], [0]])
        values = self._data[runs(starts, ends - starts)].view(p.dtype)
        return (ends - starts) // p.dtype.itemsize, values.astype(
            int if p.dtype.kind != "f" else float
        )

    def rewritten(self, changes: Changes, added: Mapping[str, NDArray[Any]]) -> U8:
        """These rows with their changes, and with one-byte columns added at the end of each."""
        records, data = self._scalars(), self._data
        for name, change in changes.items():
            np.copyto(records[name], change.values, where=change.rows, casting="unsafe")
        if self._lists is not None:
            data[self._scalar_bytes(self._lists)] = records.view(np.uint8)
        if not added:
            return data
        tails = np.stack(list(added.values()), axis=1)
        if self._lists is None:
            return np.hstack([data.reshape(self._count, -1), tails])
        list_sizes = np.diff(self._lists).sum(axis=(1, 2))
        ends = np.cumsum(list_sizes + self._dtype.itemsize)
        return np.insert(data, np.repeat(ends, len(added)), tails.ravel())

    def _scalars(self) -> NDArray[Any]:
        if self._records is None:
            lists = self._lists
            packed = self._data if lists is None else self._data[self._scalar_bytes(lists)]
            self._records = packed.view(self._dtype)
        return self._records

    def _scalar_bytes(self, lists: I64) -> NDArray[np.bool_]:
        runs = np.diff(lists.ravel(), prepend=0, append=len(self._data))
        return np.repeat(np.arange(len(runs)) % 2 == 0, runs)


def read_binary(file: BinaryIO, path: Path, element: Element) -> Iterator[BinaryRows]:
    """Read an element from the file's position, and leave the position just past it."""
    least = sum(p.least_bytes for p in element.properties)
    has_lists = len(element.scalars) < len(element.properties)
    size, left = path.stat().st_size, element.count
    window = rows_per_block(least) * least
    while left:
        start = file.tell()
        if left * least > size - start:
            raise truncated(path, element.promise)
        data = np.fromfile(file, np.uint8, min(window, size - start))
        if has_lists:
            lists, end = _find_lists(data, element, left)
            count = len(lists)
        else:
            lists, count = None, min(left, len(data) // least)
            end = count * least
        if count:
            yield BinaryRows(data[:end], element, count, lists)
        elif start + window >= size:
            raise truncated(path, element.promise)
        elif window > LONGEST_ROW:
            raise damaged(path, f"a list in {element.name!r} is absurdly long")
        else:
            window *= 2
        file.seek(start + end)
        left -= count


def _find_lists(data: U8, element: Element, most: int) -> tuple[I64, int]:
    """[N, L, 2] extents of the lists in up to `most` whole rows, and where those rows end."""
    first, stride = _walk(data, element, 1)
    if not stride:
        return first, 0
    count = min(most, len(data) // stride)
    rows = data[: count * stride].reshape(count, stride)
    widths = [p.length_dtype.itemsize for p in element.properties if p.length_dtype is not None]
    lengths = (rows[:, at : at + width] for at, width in zip(first[0, :, 0], widths, strict=True))
    if all((length == length[0]).all() for length in lengths):  # As in a mesh of triangles.
        return first + stride * np.arange(count)[:, None, None], count * stride
    return _walk(data, element, most)


def _walk(data: U8, element: Element, most: int) -> tuple[I64, int]:
    """The same, row by row: each list's length tells where the next thing starts."""
    steps, gap = [], 0
    for p in element.properties:
        if p.length_dtype is None:
            gap += p.dtype.itemsize
        else:
            code = {1: "B", 2: "H", 4: "I", 8: "Q"}[p.length_dtype.itemsize]
            length = struct.Struct((">" if p.length_dtype.str[0] == ">" else "<") + code)
            steps.append((gap, length.unpack_from, length.size, p.dtype.itemsize))
            gap = 0
    buffer, size = data.data, len(data)
    marks: list[int] = []
    count = end = 0
    while count < most:
        at = end
        try:
            for before, unpack, width, item in steps:
                marks.append(at := at + before)
                marks.append(at := at + width + item * unpack(buffer, at)[0])
        except (struct.error, OverflowError):
            break
        if at + gap > size:
            break
        count, end = count + 1, at + gap
    return np.array(marks[: count * len(steps) * 2], np.int64).reshape(count, len(steps), 2), end
