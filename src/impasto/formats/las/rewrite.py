"""New point records inside a copy of an existing LAS file's header and records."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import lazrs
from numpy.typing import NDArray

from impasto.arrays import U8
from impasto.formats.files import copy_bytes
from impasto.formats.las.container import COMPRESSED, Container, Record, vlr_bytes
from impasto.formats.las.records import LASZIP, compressing, compression_for

COPC = b"copc"


def rewrite(
    file: BinaryIO, old: Container, header: NDArray[Any], blocks: Iterable[U8], *, compress: bool
) -> None:
    """`header` describes the uncompressed records. It is written last, with the new offsets."""
    file.write(old.raw_header)
    vlrs = _still_true(old.vlrs)
    for record in vlrs:
        copy_bytes(old.path, record.start, record.end, file)
    header["vlr_count"] = len(vlrs) + compress
    if compress:
        settings = compression_for(int(header["point_format"]), int(header["point_size"]))
        file.write(vlr_bytes(*LASZIP, b"LASzip compression", settings.record_data()))
        header["point_format"] |= COMPRESSED
    padding_start = old.vlrs[-1].end if old.vlrs else len(old.raw_header)
    copy_bytes(old.path, padding_start, old.points_start, file)
    header["points_start"] = file.tell()

    if compress:
        with compressing():
            compressor = lazrs.ParLasZipCompressor(file, settings)
            for block in blocks:
                compressor.compress_many(block.reshape(-1))
            compressor.done()
    else:
        file.writelines(block.data for block in blocks)
        if not old.compressed:
            copy_bytes(
                old.path, old.points_start + old.count * old.point_size, old.points_end, file
            )

    evlrs = _still_true(old.evlrs)
    if old.header["evlr_count"]:
        header["evlrs_start"], header["evlr_count"] = file.tell() if evlrs else 0, len(evlrs)
    for record in evlrs:
        if record.start == old.header["waveforms_start"]:
            header["waveforms_start"] = file.tell()
        copy_bytes(old.path, record.start, record.end, file)
    file.seek(0)
    file.write(old.header_bytes(header))


def _still_true(records: list[Record]) -> list[Record]:
    """All but those that describe how the old points were compressed and indexed."""
    return [record for record in records if record.key != LASZIP and record.key[0] != COPC]
