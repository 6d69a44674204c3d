"""PlayCanvas's compressed PLY: each 256 splats are packed into bits, within bounds of their own."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F32, Mask
from impasto.errors import InputError
from impasto.formats.files import damaged, reading, truncated
from impasto.formats.ply.header import Header
from impasto.formats.roles import COLOR, POSITION
from impasto.formats.splats import table
from impasto.formats.splats.table import SCALES, SHEEN, TURN, Splats, SplatsTable, quantized
from impasto.formats.table import Changes

_CHUNK, _CHUNKS_A_BLOCK = 256, 1024
_VECTOR = (21, 11, 0), (2047, 1023, 2047)
_PACKINGS = {
    "packed_position": (("x", "y", "z"), *_VECTOR),
    "packed_scale": (("scale_x", "scale_y", "scale_z"), *_VECTOR),
    "packed_color": (("r", "g", "b"), (24, 16, 8), (255, 255, 255)),
}
"""For each word: the names of its three bounds, and the shift and greatest value of each part."""
_TURN_SHIFTS = np.array([20, 10, 0], np.uint32)

Parts = dict[str, NDArray[Any]]
"""The records of each element."""


class CompressedTable(SplatsTable[Parts]):
    path: Path
    description = "Gaussian splats, compressed PLY"
    suffixes = (".ply",)

    def __init__(self, path: Path, header: Header) -> None:
        self.path, self._header = path, header
        records = {e.name: np.dtype(list(e.scalars.items())) for e in header.elements}
        counts = {e.name: e.count for e in header.elements}
        bounds = [
            f"{end}_{n}"
            for end in ("min", "max")
            for n in (*POSITION, *_PACKINGS["packed_scale"][0])
        ]
        words = dict.fromkeys([*_PACKINGS, "packed_rotation"], np.dtype("<u4"))
        vertices, harmonics = header.element("vertex"), header.element("sh")
        if not (
            header.encoding == "binary_little_endian"
            and list(counts) in (["chunk", "vertex"], ["chunk", "vertex", "sh"])
            and vertices
            and vertices.scalars == words
            and set(bounds) <= set(records["chunk"].names or ())
            and counts["chunk"] == -(-vertices.count // _CHUNK)
            and counts.get("sh", vertices.count) == vertices.count
            and (not harmonics or set(harmonics.scalars.values()) == {np.dtype(np.uint8)})
        ):
            raise damaged(path, "its header is not that of compressed Gaussian splats")
        if (
            sum(counts[n] * records[n].itemsize for n in counts) + len(header.raw)
            > path.stat().st_size
        ):
            raise truncated(path, vertices.promise)
        if vertices.count > table.MOST_HELD:
            raise InputError(f"{path}: has over {table.MOST_HELD:,} splats. Export a plain PLY.")
        with reading(path) as file:
            file.seek(len(header.raw))
            self._parts = {name: np.fromfile(file, records[name], counts[name]) for name in counts}

    def blocks(self) -> Iterator[Splats[Parts]]:
        for first in range(0, len(self._parts["chunk"]), _CHUNKS_A_BLOCK):
            chunks = slice(first, first + _CHUNKS_A_BLOCK)
            rows = slice(chunks.start * _CHUNK, chunks.stop * _CHUNK)
            raw = {name: p[chunks if name == "chunk" else rows] for name, p in self._parts.items()}
            positions, scales, colors = (_unpacked(raw, word) for word in _PACKINGS)
            bits = raw["vertex"]["packed_rotation"]
            others = (bits[:, None] >> _TURN_SHIFTS & 1023) / 511.5 - 1
            turns = table.from_smallest_three(bits >> 30, others)
            opacities = (raw["vertex"]["packed_color"] & 255) / np.float32(255)
            yield Splats(raw, positions, colors, np.exp(scales.clip(max=40)), turns, opacities)

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[Splats[Parts], Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        blocks = [_encoded(block, changes) for block, changes in edits]
        file.write(self._header.raw)
        file.writelines(block[name].tobytes() for name in self._parts for block in blocks)
        return []


def _encoded(block: Splats[Parts], changes: Changes) -> Parts:
    raw = {name: part.copy() for name, part in block.raw.items()}
    _pack(raw, "packed_position", *block.edited(changes, POSITION))
    colors, rows = block.edited(changes, COLOR)  # Clipped, which the other rows must not be.
    _pack(raw, "packed_color", np.where(rows[:, None], colors, block.colors), rows)
    scales, rows = block.edited(changes, SCALES)
    _pack(raw, "packed_scale", np.log(scales.clip(1e-9)), rows)
    turns, rows = block.edited(changes, TURN)
    largest, others = table.smallest_three(turns[rows])
    parts = quantized(511.5 * (others + 1), 1023) << _TURN_SHIFTS
    raw["vertex"]["packed_rotation"][rows] = largest << 30 | parts.sum(axis=1)
    if "sh" in raw:
        sheen, rows = block.edited(changes, SHEEN)
        harmonics = raw["sh"].view(np.uint8).reshape(len(rows), -1)
        harmonics[rows] = table.faded(harmonics[rows], sheen[rows])
    return raw


def _bounds(raw: Parts, word: str) -> tuple[F32, F32]:
    """[N, 3] each. Early files have no bounds for colour, which then runs from 0 to 1."""
    chunks, count = raw["chunk"], len(raw["vertex"])

    def bound(name: str, default: float) -> F32:
        values = (
            chunks[name] if name in (chunks.dtype.names or ()) else np.full(len(chunks), default)
        )
        return np.asarray(values.repeat(_CHUNK)[:count], np.float32)

    low, high = (
        np.column_stack([bound(f"{end}_{name}", default) for name in _PACKINGS[word][0]])
        for end, default in (("min", 0), ("max", 1))
    )
    return low, high


def _unpacked(raw: Parts, word: str) -> F32:
    (low, high), (_, shifts, most) = _bounds(raw, word), _PACKINGS[word]
    shares = (raw["vertex"][word][:, None] >> shifts & most) / most
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(low + (high - low) * shares, np.float32)


def _pack(raw: Parts, word: str, values: NDArray[Any], changed: Mask) -> None:
    """Chunks in which any row has changed get new bounds. The others keep their bytes."""
    (names, shifts, most), starts = _PACKINGS[word], np.arange(0, len(values), _CHUNK)
    chunks = np.logical_or.reduceat(changed, starts)
    for name, column in zip(names, values.T, strict=True):
        for end, extreme in (f"min_{name}", np.fmin), (f"max_{name}", np.fmax):
            if end in (raw["chunk"].dtype.names or ()):
                raw["chunk"][end][chunks] = extreme.reduceat(column, starts)[chunks]
    rows, (low, high) = chunks.repeat(_CHUNK)[: len(values)], _bounds(raw, word)
    shares = ((values[rows] - low[rows]) / (high[rows] - low[rows]).clip(1e-30)).clip(0, 1)
    words = raw["vertex"][word]
    opacity = words[rows] & (1 << shifts[2]) - 1
    words[rows] = (quantized(shares * most, 2047) << shifts).sum(axis=1) + opacity
