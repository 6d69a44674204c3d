"""The Point Cloud Library's PCD, in its three encodings."""

import re
import struct
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import lzf
import numpy as np
from numpy.typing import NDArray

from impasto.arrays import U8
from impasto.errors import InputError
from impasto.formats.files import copy_bytes, damaged, reading, truncated
from impasto.formats.roles import COLOR, Roles
from impasto.formats.rows.binary import BinaryRows, read_binary
from impasto.formats.rows.element import Element, Property
from impasto.formats.rows.text import TextRows, read_text, spelled_dtype, text_dtype
from impasto.formats.table import Change, Changes, PatchableTable, rows_per_block

_SHIFTS = dict(zip(COLOR, (16, 8, 0), strict=True))
_LARGEST_UNPACKED, _BEST_RATIO = 1 << 30, 90
"""A compressed PCD is held whole. LZF cannot shrink data by more than that ratio."""
_MOST_VALUES = 4096


class _Rows:
    """With red, green and blue drawn out of the column that packs them."""

    def __init__(self, rows: BinaryRows | TextRows, packed: str | None) -> None:
        self.rows, self._packed = rows, packed

    def __getitem__(self, name: str) -> NDArray[Any]:
        if self._packed and name in _SHIFTS:
            return (self.bits() >> _SHIFTS[name]).astype(np.uint8)
        return self.rows[name]

    def bits(self) -> NDArray[np.uint32]:
        values = self.rows[self._packed or ""]
        with np.errstate(over="ignore"):
            return (values.astype(np.float32) if values.dtype.kind == "f" else values).view("u4")


class PcdTable(PatchableTable[_Rows]):
    path: Path
    suffixes = (".pcd",)
    added_color = np.dtype(np.uint8)

    def __init__(self, path: Path) -> None:
        self.path = path
        self._header, self._encoding, self._element, self._edges = _read_header(path)
        self.description = f"PCD, {self._encoding}"
        self._is_text, scalars = self._encoding == "ascii", self._element.scalars
        packed = (n for n in ("rgb", "rgba") if n in scalars and scalars[n].itemsize == 4)
        self._packed = next(packed, None)
        self._stored = {n: text_dtype(d) if self._is_text else d for n, d in scalars.items()}
        columns = {n: d for n, d in self._stored.items() if n != self._packed and n[:2] != "_ "}
        self.columns = columns | dict.fromkeys(COLOR if self._packed else (), self.added_color)
        self._roles = Roles.from_names(self.columns)
        if not self._roles.position:
            raise InputError(f"{path}: has no fields x, y and z. Give a point cloud.")

    def blocks(self) -> Iterator[_Rows]:
        with reading(self.path) as file:
            file.seek(len(self._header))
            read = read_binary if self._encoding == "binary" else self._unpack
            for rows in (read_text if self._is_text else read)(file, self.path, self._element):
                yield _Rows(rows, self._packed)
            self._end = file.tell()
            if self._is_text and file.read(1 << 16).strip():
                raise damaged(self.path, "it holds more points than its header describes")

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[_Rows, Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        header = self._header
        for key, value in {b"FIELDS": b"rgb", b"SIZE": b"4", b"TYPE": b"U", b"COUNT": b"1"}.items():
            header = re.sub(rb"(?m)^%b[^\r\n]*" % key, rb"\g<0> " + value, header)
        file.write(header if add_color else self._header)
        parts = (self._rewritten(*edit, target, add_color) for edit in edits)
        if self._encoding == "binary_compressed":
            rows = np.concatenate([part.ravel() for part in parts]).reshape(self._element.count, -1)
            data = b"".join(part.tobytes() for part in np.split(rows, self._edges, axis=1))
            packed = lzf.compress(data, len(data) + len(data) // 16 + 64)
            file.write(struct.pack("<II", len(packed), len(data)) + packed)
        else:
            file.writelines(part.data for part in parts)
        copy_bytes(self.path, self._end, self.path.stat().st_size, file)
        return []

    def _rewritten(self, block: _Rows, changes: Changes, target: Path, add_color: bool) -> U8:
        packs = bool(self._packed or add_color) and COLOR[0] in changes
        stored = {}
        for name, change in changes.items():
            if not (packs and name in COLOR):
                dtype = self._stored[name]
                dtype = spelled_dtype(dtype, name, self._roles) if self._is_text else dtype
                stored[name] = change.cast(dtype, target)
        if not packs:
            return block.rows.rewritten(stored, {})
        red, green, blue = (changes[name].values.astype(np.uint32) for name in COLOR)
        bits = red << 16 | green << 8 | blue
        if not self._packed:
            each_byte = dict(zip("bgra", bits.astype("<u4")[:, None].view(np.uint8).T, strict=True))
            return block.rows.rewritten(stored, {"rgb": bits} if self._is_text else each_byte)
        dtype = self._element.scalars[self._packed]
        values = (bits | block.bits() & 0xFF000000).view(dtype)
        if self._is_text and dtype.kind == "f":  # Text cannot tell one NaN's bits from another's.
            values = np.where(np.isfinite(values), values, bits.view(dtype))
        new = np.logical_or.reduce([changes[name].rows for name in COLOR])
        return block.rows.rewritten(stored | {self._packed: Change(values, new)}, {})

    def _unpack(self, file: BinaryIO, path: Path, element: Element) -> Iterator[BinaryRows]:
        """The compressed encoding keeps each field's values together."""
        edges, sizes = self._edges, file.read(8)
        packed, size = struct.unpack("<II", sizes.ljust(8, b"\xff"))
        if packed > path.stat().st_size - file.tell():
            raise truncated(path, element.promise)
        if size != edges[-1] * element.count or size > _BEST_RATIO * packed:
            raise damaged(path, "its sizes do not match its header")
        if size > _LARGEST_UNPACKED:
            raise InputError(f"{path}: unpacks to over 1 GB. Save it as a binary PCD.")
        try:
            data = np.frombuffer(lzf.decompress(file.read(packed), size), np.uint8)
            parts = np.split(data.reshape(size), np.array(edges[:-1]) * element.count)
        except (ValueError, TypeError) as error:
            raise damaged(path, "its data does not unpack") from error
        step = rows_per_block(edges[-1])
        for start in range(0, element.count, step):
            rows = np.hstack([p.reshape(element.count, -1)[start : start + step] for p in parts])
            yield BinaryRows(rows.ravel(), element, len(rows))


def _read_header(path: Path) -> tuple[bytes, str, Element, list[int]]:
    """Its bytes, the encoding, the rows that it promises, and where each field ends in a row."""
    with reading(path) as file:
        start = file.read(1 << 16)
    last = re.search(rb"(?m)^DATA[ \t]+(ascii|binary|binary_compressed)[ \t]*\r?\n", start)
    if not last:
        raise InputError(f"{path}: is not a PCD file, or is cut short. Export it again.")
    lines = map(str.split, start[: last.end()].decode("utf-8-sig", errors="replace").splitlines())
    table = {words[0]: words[1:] for words in lines if words}
    try:
        names, element, widths = table["FIELDS"], Element("points", int(table["POINTS"][0])), []
        counts = [int(count) for count in table.get("COUNT", ["1"] * len(names))]
        if element.count < 0 or min(counts) < 1 or sum(counts) > _MOST_VALUES:
            raise ValueError
        for name, kind, size, count in zip(
            names, table["TYPE"], table["SIZE"], counts, strict=True
        ):
            dtype = np.dtype("<" + {"F": "f", "I": "i", "U": "u"}[kind] + str(int(size)))
            widths.append(dtype.itemsize * count)
            for n in range(count):
                padding = f"_ {len(element.properties)}"
                label = padding if name == "_" else f"{name}_{n}" if count > 1 else name
                element.properties.append(Property(label, dtype))
        if len(element.scalars) < len(element.properties):
            raise ValueError
    except (LookupError, ValueError, TypeError) as error:
        raise damaged(path, "its header does not describe its fields") from error
    return start[: last.end()], last[1].decode(), element, np.cumsum(widths).tolist()
