"""The point records of a LAS or LAZ file as rows of bytes, and their compression."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import lazrs
import numpy as np

from impasto.arrays import U8
from impasto.errors import InputError
from impasto.formats.files import damaged, reading, truncated
from impasto.formats.las.container import Container
from impasto.formats.table import rows_per_block

LASZIP = (b"laszip encoded", 22204)
_UNCHUNKED, _LAYERED = 1, 3
_LARGEST_PARALLEL_CHUNK = 1 << 27


def read_records(container: Container) -> Iterator[U8]:
    """[N, point size] blocks."""
    path, count, size = container.path, container.count, container.point_size
    start, step = container.points_start, rows_per_block(size)
    if not count:
        return
    with reading(path) as file:
        file.seek(start)
        fill: Callable[[Any], object]
        if container.compressed:
            with _blaming(path):
                fill = _decompressor(file, container).decompress_many
        elif start + count * size > min(container.points_end, path.stat().st_size):
            raise truncated(path, _promise(container))
        else:
            fill = file.readinto  # type: ignore[attr-defined]
        for done in range(0, count, step):
            block = np.empty((min(step, count - done), size), np.uint8)
            with _blaming(path):
                fill(block.reshape(-1))
            yield block


def _promise(container: Container) -> str:
    return f"its header promises {container.count:,} points"


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # A panic in lazrs arrives as a BaseException whose class cannot be imported.
        if isinstance(error, lazrs.LazrsError) or type(error).__name__ == "PanicException":
            raise _undecodable(path, " ".join(str(error).split())) from error
        raise


def _undecodable(path: Path, cause: str) -> InputError:
    return InputError(
        f"{path}: its points cannot be decompressed ({cause}). "
        "Copy it again, or export it as uncompressed LAS."
    )


@contextmanager
def compressing() -> Iterator[None]:
    """lazrs reports a failure to write, such as a full disk, as an error of its own."""
    try:
        yield
    except lazrs.LazrsError as error:
        raise OSError(str(error)) from error


def _decompressor(file: BinaryIO, container: Container) -> Any:
    """lazrs allocates whatever a file tells it to, so the sizes are checked first."""
    path, start = container.path, file.tell()
    settings = container.data(*LASZIP)
    if settings is None:
        raise damaged(path, "it lacks the record that describes its compression")
    vlr = lazrs.LazVlr(settings)
    expected = compression_for(container.point_format, container.point_size)
    if _items(settings) != _items(expected.record_data()):
        raise damaged(path, "its compression does not match its point format")
    if settings[0] == _UNCHUNKED:
        return lazrs.LasZipDecompressor(file, settings)
    chunks = _chunk_table(file, container, vlr)
    if settings[0] == _LAYERED:
        _check_layers(file, container, settings, chunks)
    file.seek(start)
    if max(points for points, _ in chunks) * vlr.item_size() > _LARGEST_PARALLEL_CHUNK:
        return lazrs.LasZipDecompressor(file, settings)
    return lazrs.ParLasZipDecompressor(file, settings)


def _items(settings: bytes) -> list[tuple[int, int]]:
    """The type and size of each part of a point."""
    count = int.from_bytes(settings[32:34], "little")
    return [item[:2] for item in struct.iter_unpack("<3H", settings[34 : 34 + 6 * count])]


def _chunk_table(file: BinaryIO, container: Container, vlr: Any) -> list[tuple[int, int]]:
    """The points and bytes in each chunk."""
    path, start = container.path, file.tell()
    table = int.from_bytes(file.read(8), "little", signed=True)
    if table == -1:  # Written to a stream, so the offset comes last.
        file.seek(-8, 2)
        table = int.from_bytes(file.read(8), "little", signed=True)
    if not start + 8 <= table <= container.points_end - 8:
        raise truncated(path, _promise(container))
    room = table - start - 8
    file.seek(table + 4)
    if int.from_bytes(file.read(4), "little") > room // vlr.item_size() + 1:
        raise _undecodable(path, "its table of chunks is garbled")
    file.seek(start)
    chunks: list[tuple[int, int]] = lazrs.read_chunk_table(file, vlr)
    if sum(size for _, size in chunks) > room:
        raise _undecodable(path, "its table of chunks is garbled")
    if sum(points for points, _ in chunks) < container.count:
        raise truncated(path, _promise(container))
    return chunks


def _check_layers(
    file: BinaryIO, container: Container, settings: bytes, chunks: list[tuple[int, int]]
) -> None:
    """A chunk of formats 6 to 10 is one raw point, a count, the layers' sizes and the layers."""
    layers = sum({10: 9, 12: 2, 14: size}.get(kind, 1) for kind, size in _items(settings))
    head = struct.Struct(f"<{container.point_size}x{layers + 1}I")
    at, total = container.points_start + 8, 0
    for points, size in chunks:
        if points and size:
            file.seek(at)
            count, *sizes = head.unpack(file.read(head.size).ljust(head.size))
            if head.size + sum(sizes) > size:
                raise _undecodable(container.path, "a chunk is garbled")
            total += count
        at += size
    if total < container.count:
        raise truncated(container.path, _promise(container))


def compression_for(point_format: int, point_size: int) -> Any:
    """The lazrs settings for records of this format and size."""
    standard = lazrs.LazVlr.new_for_compression(point_format, 0).item_size()
    settings = lazrs.LazVlr.new_for_compression(point_format, point_size - standard).record_data()
    # lazrs labels the wave packets of formats 4 and 5 as version 2, which LASzip refuses to read.
    old, new = (struct.pack("<3H", 9, 29, version) for version in (2, 1))
    return lazrs.LazVlr(settings.replace(old, new))
