"""The vertices of a PLY file as a table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import I64
from impasto.formats.files import copy_bytes, damaged, reading
from impasto.formats.ply.header import Header, property_line
from impasto.formats.ply.kinds import cloud_vertices
from impasto.formats.roles import COLOR, Roles
from impasto.formats.rows.binary import BinaryRows, read_binary
from impasto.formats.rows.element import Element
from impasto.formats.rows.text import TextRows, read_text, spelled_dtype, text_dtype
from impasto.formats.table import Change, Changes, PatchableTable

Rows = BinaryRows | TextRows
_DESCRIPTIONS = {
    "ascii": "ASCII PLY",
    "binary_little_endian": "binary PLY",
    "binary_big_endian": "big-endian binary PLY",
}
_PADDING = b" \t\r\n\0\x1a"


class PlyTable(PatchableTable[Rows]):
    path: Path
    suffixes = (".ply",)
    added_color = np.dtype(np.uint8)

    def __init__(self, path: Path, header: Header, *, new_header: bytes | None = None) -> None:
        """`new_header` is written in place of the file's own."""
        self.path, self._header, self._new_header = path, header, new_header
        self._vertices = vertices = cloud_vertices(path, header)
        self._roles = Roles.from_names(vertices.scalars)
        # Colour declared as char or short is meant to be unsigned.
        vertices.properties = [
            replace(p, dtype=np.dtype(p.dtype.str.replace("i", "u")))
            if p.name in self._roles.color and p.dtype.itemsize <= 2
            else p
            for p in vertices.properties
        ]
        self._is_text = header.encoding == "ascii"
        self._extent: tuple[int, int] | None = None
        self.description = _DESCRIPTIONS[header.encoding]
        self.columns = {
            name: text_dtype(dtype) if self._is_text else dtype.newbyteorder("=")
            for name, dtype in vertices.scalars.items()
        }
        self.extras = [
            *(f"the {e.name!r} element" for e in header.elements if e.count and e is not vertices),
            *(f"the list {p.name!r}" for p in vertices.properties if p.length_dtype is not None),
        ]

    def blocks(self) -> Iterator[Rows]:
        with reading(self.path) as file:
            if self._extent:
                file.seek(self._extent[0])
                yield from self._read(file, self._vertices)
            else:
                yield from self._read_all(file)

    def whole(self, name: str) -> dict[str, tuple[I64, NDArray[Any]]]:
        """Each property of another element: its length in every row, and its values end to end."""
        with reading(self.path) as file:
            file.seek(len(self._header.raw))
            for element in self._header.elements:
                blocks = self._read(file, element) if element.properties else ()
                kept = [rows for rows in blocks if element is self._header.element(name)]
                if kept:
                    break
        parts = {p.name: [rows.ragged(p) for rows in kept] for p in element.properties}
        return {
            name: (np.concatenate([a for a, _ in pairs]), np.concatenate([b for _, b in pairs]))
            for name, pairs in parts.items()
        }

    def _read(self, file: BinaryIO, element: Element) -> Iterator[Rows]:
        return (read_text if self._is_text else read_binary)(file, self.path, element)

    def _read_all(self, file: BinaryIO) -> Iterator[Rows]:
        """The first pass also checks the other elements, and notes where the vertices lie."""
        file.seek(len(self._header.raw))
        for element in self._header.elements:
            if element is self._vertices:
                start = file.tell()
                yield from self._read(file, element)
                extent = start, file.tell()
            elif element.properties:
                for _ in self._read(file, element):
                    pass
        if file.read(1 << 16).strip(_PADDING):
            raise damaged(self.path, "it holds more data than its header describes")
        self._extent = extent

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[Rows, Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        assert self._extent is not None
        header, (start, end) = self._header, self._extent
        added = COLOR if add_color else ()
        lines = [property_line(name, self.added_color) for name in added]
        file.write(self._new_header or header.with_properties(self._vertices, lines))
        copy_bytes(self.path, len(header.raw), start, file)
        for rows, changes in edits:
            new = {name: changes[name].values for name in added}
            old = {n: self._stored(n, c, target) for n, c in changes.items() if n not in added}
            file.write(rows.rewritten(old, new).data)
        copy_bytes(self.path, end, self.path.stat().st_size, file)
        faces = header.element("face")
        if faces and faces.count and Roles.from_names(faces.scalars).color:
            return ["The faces keep their own colours, which some viewers show instead."]
        return []

    def _stored(self, name: str, change: Change, target: Path) -> Change:
        """The change in a type that its column can hold."""
        dtype = self.columns[name]
        return change.cast(
            spelled_dtype(dtype, name, self._roles) if self._is_text else dtype, target
        )
