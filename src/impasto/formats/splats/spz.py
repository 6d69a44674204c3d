"""Niantic's SPZ. Versions 2 and 3 are one gzip stream; 4 has a zstd stream for each attribute."""

import gzip
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import zstandard

from impasto.arrays import F32, U8
from impasto.errors import InputError
from impasto.formats.files import damaged, reading
from impasto.formats.roles import COLOR, POSITION
from impasto.formats.splats import table
from impasto.formats.splats.table import SCALES, SHEEN, TURN, Splats, SplatsTable, quantized
from impasto.formats.table import BLOCK_ROWS, Changes, cast_moved

_MAGIC, _HEADER = b"NGSP", struct.Struct("<4sIIBBBB")
_COLOR_STEP = table.FLAT_HARMONIC / 0.15 / 255
_LONGEST_EXTENSION = 1 << 20
_SHIFTS = np.array([20, 10, 0], np.uint32)

Parts = list[U8]
"""[N, K] each: positions, opacities, colours, scales, turns and harmonics."""


class SpzTable(SplatsTable[Parts]):
    path: Path
    suffixes = (".spz",)

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path) as file:
            self._zipped = file.read(4) != _MAGIC
            file.seek(0)
            try:
                self._read(gzip.GzipFile(fileobj=file) if self._zipped else file)
            except InputError:
                raise
            except (
                gzip.BadGzipFile,
                EOFError,
                zlib.error,
                zstandard.ZstdError,
                struct.error,
                ValueError,
            ) as error:
                raise damaged(path, "it is cut short, or is no SPZ file") from error
        self.description = f"Gaussian splats, SPZ {self._version}"

    def _read(self, file: BinaryIO | gzip.GzipFile) -> None:
        self._head, self._tail = file.read(_HEADER.size), b""
        magic, self._version, count, degree, self._bits, _, streams = _HEADER.unpack(self._head)
        if magic != _MAGIC or degree > 4 or self._bits > 23:
            raise ValueError
        if self._version not in ((2, 3) if self._zipped else (4,)):
            raise InputError(f"{self.path}: is SPZ {self._version}. Export version 2, 3 or 4.")
        if count > table.MOST_HELD:
            raise InputError(f"{self.path}: has over {table.MOST_HELD:,} splats. Export a PLY.")
        widths = [9, 1, 3, 3, 3 if self._version == 2 else 4, 3 * ((degree + 1) ** 2 - 1)]
        sizes = [count * width for width in widths if width]
        if self._zipped:
            data = [_exactly(file, size) for size in sizes]
        else:
            self._head += file.read(16)
            (contents,) = struct.unpack_from("<I", self._head, 16)
            if not 32 <= contents <= _LONGEST_EXTENSION:
                raise ValueError
            self._head += file.read(contents - 32)
            entries = list(struct.iter_unpack("<QQ", file.read(16 * streams)))
            if [size for _, size in entries] != sizes:
                raise ValueError
            unzip = zstandard.ZstdDecompressor().stream_reader
            data = [_exactly(unzip(_exactly(file, packed)), size) for packed, size in entries]
        self._tail = file.read(_LONGEST_EXTENSION)
        if file.read(1):
            raise ValueError
        pairs = zip([*data, b""], widths, strict=False)
        self._parts = [np.frombuffer(part, np.uint8).reshape(count, width) for part, width in pairs]

    def blocks(self) -> Iterator[Splats[Parts]]:
        for start in range(0, len(self._parts[0]), BLOCK_ROWS):
            raw = [part[start : start + BLOCK_ROWS] for part in self._parts]
            positions, opacities, colors, scales, turns, _ = raw
            fixed = np.pad(positions.reshape(-1, 3), ((0, 0), (1, 0))).view("<i4") >> 8
            yield Splats(
                raw,
                fixed.reshape(-1, 3).astype(np.float32) / 2**self._bits,
                0.5 + (colors - np.float32(127.5)) * _COLOR_STEP,
                np.exp(scales / np.float32(16) - 10),
                np.roll(_decoded_turns(turns), 1, axis=1),
                opacities[:, 0] / np.float32(255),
            )

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[Splats[Parts], Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        blocks = [self._encoded(block, changes, target) for block, changes in edits]
        data = [np.concatenate(p).tobytes() for p in zip(*blocks, strict=True) if p[0].size]
        if self._zipped:
            with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                zipped.writelines([self._head, *data, self._tail])
        else:
            packed = [zstandard.compress(part, 9) for part in data]
            sizes = [struct.pack("<QQ", len(a), len(b)) for a, b in zip(packed, data, strict=True)]
            file.writelines([self._head, *sizes, *packed, self._tail])
        return []

    def _encoded(self, block: Splats[Parts], changes: Changes, target: Path) -> Parts:
        parts = positions, _, colors, scales, turns, harmonics = [part.copy() for part in block.raw]
        values, rows = block.edited(changes, POSITION)
        fixed = cast_moved(np.rint(values[rows] * 2**self._bits) * 256, np.dtype("<i4"), target)
        positions[rows] = fixed.reshape(-1, 1).view(np.uint8)[:, 1:].reshape(-1, 9)
        values, rows = block.edited(changes, COLOR)
        colors[rows] = quantized(127.5 + (values[rows] - 0.5) / _COLOR_STEP)
        values, rows = block.edited(changes, SCALES)
        scales[rows] = quantized(16 * (np.log(values[rows].clip(1e-30)) + 10))
        values, rows = block.edited(changes, TURN)
        turns[rows] = _encoded_turns(np.roll(values[rows], -1, axis=1), turns.shape[1])
        values, rows = block.edited(changes, SHEEN)
        harmonics[rows] = table.faded(harmonics[rows], values[rows])
        return parts


def _exactly(file: BinaryIO | gzip.GzipFile, size: int) -> bytes:
    """In pieces, so that a false size is found out before that much is allocated."""
    pieces = []
    while size:
        if not (piece := file.read(min(size, 1 << 24))):
            raise EOFError
        pieces.append(piece)
        size -= len(piece)
    return b"".join(pieces)


def _decoded_turns(stored: U8) -> F32:
    """To xyzw. Three bytes are x, y and z; four are the smallest three, with sign bits."""
    if stored.shape[1] == 3:
        xyz = stored / np.float32(127.5) - 1
        return np.column_stack([xyz, np.sqrt((1 - (xyz**2).sum(axis=1)).clip(0))])
    bits = stored.view("<u4")
    others = (bits >> _SHIFTS & 511) / 511 * np.where(bits >> _SHIFTS & 512, -1, 1)
    return table.from_smallest_three(bits[:, 0] >> 30, others)


def _encoded_turns(turns: F32, width: int) -> U8:
    if width == 3:
        xyz = turns[:, :3] * np.where(turns[:, 3:] < 0, -1, 1)
        return quantized(127.5 * (xyz + 1)).astype(np.uint8)
    largest, others = table.smallest_three(turns)
    parts = (quantized(511 * np.abs(others), 511) + 512 * (others < 0)) << _SHIFTS
    return np.asarray((largest << 30 | parts.sum(axis=1)).astype("<u4")[:, None].view(np.uint8))
