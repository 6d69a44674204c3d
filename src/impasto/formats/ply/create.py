"""A new binary PLY file from any points."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from impasto.formats.carrying import carry
from impasto.formats.colors import ColorScale
from impasto.formats.ply.header import TYPE_NAMES, property_line
from impasto.formats.roles import COLOR, NORMAL, POSITION
from impasto.formats.source import Source
from impasto.geometry.points import Points

_BYTES = ColorScale.from_peak(np.dtype(np.uint8))


def create_ply(file: BinaryIO, target: Path, source: Source, chunks: Iterator[Points]) -> list[str]:
    first = next(chunks)
    carried, notes = carry(first, first.fields, taken=POSITION + NORMAL + COLOR, name_length=255)
    layout: dict[str, Any] = dict.fromkeys(POSITION, "<f8")
    if first.normals is not None:
        layout |= dict.fromkeys(NORMAL, "<f4")
    if first.colors is not None:
        layout |= dict.fromkeys(COLOR, _BYTES.dtype)
    for column in carried:
        layout[column.name] = column.dtype
        if column.dtype.str[1:] not in TYPE_NAMES:
            layout[column.name] = "<f8"
            notes.append(f"PLY has no {column.dtype.name}: {column.name!r} is stored as double.")
    dtype = np.dtype(list(layout.items()))

    lines = ["ply", "format binary_little_endian 1.0"]
    if crs := source.summary.crs:
        lines.append(f"comment crs {crs}")
        notes.append(f"PLY has no coordinate system: {target.name} names {crs} in a comment.")
    lines.append(f"element vertex {source.summary.count}")
    lines += [property_line(name, dtype[name]) for name in layout]
    file.write("\n".join([*lines, "end_header\n"]).encode("ascii", errors="replace"))

    for chunk in chain([first], chunks):
        columns = dict(zip(POSITION, chunk.positions.T, strict=True))
        if chunk.normals is not None:
            columns.update(zip(NORMAL, chunk.normals.T, strict=True))
        if chunk.colors is not None:
            stored, _ = _BYTES.encode(chunk.colors, chunk.finite())
            columns.update(zip(COLOR, stored.T, strict=True))
        columns.update((column.name, column.values(chunk)) for column in carried)
        file.write(np.rec.fromarrays(list(columns.values()), dtype=dtype).data)
    return notes
