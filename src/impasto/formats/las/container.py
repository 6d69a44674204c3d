"""What surrounds the points of a LAS file, kept as bytes.

laspy's writer rebuilds the header and the records that it knows, which changes them: it stamps
today's date on an undated file, clears the legacy counts and shortens descriptions.
"""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from impasto.errors import InputError
from impasto.formats.files import damaged, reading, truncated

# The public header block of LAS 1.4. Earlier versions stop sooner.
HEADER = np.dtype(
    [
        ("signature", "S4"),
        ("identity", "V20"),
        ("major", "u1"),
        ("minor", "u1"),
        ("origin", "V68"),
        ("header_size", "<u2"),
        ("points_start", "<u4"),
        ("vlr_count", "<u4"),
        ("point_format", "u1"),
        ("point_size", "<u2"),
        ("legacy_count", "<u4"),
        ("legacy_returns", "V20"),
        ("scales", "<f8", 3),
        ("offsets", "<f8", 3),
        ("bounds", "<f8", (3, 2)),  # The maximum comes first.
        ("waveforms_start", "<u8"),
        ("evlrs_start", "<u8"),
        ("evlr_count", "<u4"),
        ("count", "<u8"),
    ]
)
COMPRESSED = 0x80
_HEADER_SIZES = {0: 227, 1: 227, 2: 227, 3: 235, 4: 375, 5: 393}
_VLR = struct.Struct("<H16sHH32s")
_EVLR = struct.Struct("<H16sHQ32s")


@dataclass(frozen=True)
class Record:
    """Where a variable-length record, plain or extended, lies in the file."""

    key: tuple[bytes, int]
    """User ID and record ID."""
    start: int
    data_start: int
    end: int


@dataclass(frozen=True, eq=False)
class Container:
    path: Path
    raw_header: bytes
    header: NDArray[Any]
    """A HEADER scalar, with zeros in the fields that this version lacks."""
    vlrs: list[Record]
    evlrs: list[Record]
    points_end: int
    """Where the next thing after the points starts, or the file ends."""

    @property
    def count(self) -> int:
        return int(self.header["count"] or self.header["legacy_count"])

    @property
    def points_start(self) -> int:
        return int(self.header["points_start"])

    @property
    def point_format(self) -> int:
        return int(self.header["point_format"]) & 0x3F

    @property
    def point_size(self) -> int:
        return int(self.header["point_size"])

    @property
    def compressed(self) -> bool:
        return bool(self.header["point_format"] & COMPRESSED)

    def data(self, user: bytes, number: int) -> bytes | None:
        """The contents of the first record with these IDs."""
        for record in self.vlrs + self.evlrs:
            if record.key == (user, number):
                with reading(self.path) as file:
                    file.seek(record.data_start)
                    return file.read(min(record.end - record.data_start, 1 << 20))
        return None

    def header_bytes(self, header: NDArray[Any]) -> bytes:
        """The file's header with these values, and whatever followed the known fields."""
        known = min(_HEADER_SIZES[int(self.header["minor"])], HEADER.itemsize)
        return header.tobytes()[:known] + self.raw_header[known:]


def vlr_bytes(user: bytes, number: int, description: bytes, data: bytes) -> bytes:
    return _VLR.pack(0, user, number, len(data), description) + data


def read_container(path: Path) -> Container:
    with reading(path) as file:
        size, start = path.stat().st_size, file.read(1 << 16)
        if not start.startswith(b"LASF"):
            raise InputError(
                f"{path}: is not a LAS or LAZ file (it does not start with 'LASF'). "
                "Check its extension, or export it again."
            )
        header = _parse_header(start)
        major, minor = int(header["major"]), int(header["minor"])
        least = _HEADER_SIZES.get(minor, _HEADER_SIZES[0])
        header_size, points_start = int(header["header_size"]), int(header["points_start"])
        if size < max(least, points_start):
            raise truncated(path, "it ends before its first point")
        if major != 1 or minor not in _HEADER_SIZES:
            raise InputError(f"{path}: is of the unknown LAS {major}.{minor}. Export LAS 1.4.")
        if not least <= header_size <= points_start:
            raise damaged(path, "its header gives the wrong size for itself")
        header = _parse_header(start[:least])

        vlrs = _find_records(file, _VLR, header_size, int(header["vlr_count"]), points_start)
        if vlrs is None:
            raise damaged(path, "its records run into its points")
        first, count = int(header["evlrs_start"]), int(header["evlr_count"])
        if not count and points_start < header["waveforms_start"] < size:
            first, count = int(header["waveforms_start"]), 1  # LAS 1.3's only extended record.
        evlrs = _find_records(file, _EVLR, first, count, size)
        if evlrs is None or (evlrs and first < points_start):
            raise truncated(path, "the records after its points are incomplete")
    return Container(path, start[:header_size], header, vlrs, evlrs, first if evlrs else size)


def _parse_header(data: bytes) -> NDArray[Any]:
    return np.frombuffer(data.ljust(HEADER.itemsize, b"\0"), HEADER, count=1).reshape(())


def _find_records(
    file: BinaryIO, layout: struct.Struct, start: int, count: int, limit: int
) -> list[Record] | None:
    """Consecutive records, or None if they do not end by `limit`."""
    records = []
    for left in range(count, 0, -1):
        if start + left * layout.size > limit:
            return None
        file.seek(start)
        _, user, number, length, _ = layout.unpack(file.read(layout.size))
        end = start + layout.size + length
        if end > limit:
            return None
        records.append(Record((user.split(b"\0")[0], number), start, start + layout.size, end))
        start = end
    return records
