"""A new LAS 1.4 or LAZ file from any points."""

import datetime
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import laspy
import numpy as np

from impasto.arrays import F64
from impasto.errors import InputError
from impasto.formats.carrying import Carried, carry
from impasto.formats.colors import ColorScale
from impasto.formats.las.records import compressing
from impasto.formats.roles import COLOR
from impasto.formats.source import Source
from impasto.formats.table import cast_moved
from impasto.geometry.points import Points

_NORMAL = ("NormalX", "NormalY", "NormalZ")
_SHORTS = ColorScale.from_peak(np.dtype(np.uint16))
_MOST_EXTRA_DIMENSIONS = 341  # Their descriptions, of 192 bytes each, share one record.


def create_las(file: BinaryIO, target: Path, source: Source, chunks: Iterator[Points]) -> list[str]:
    first = next(chunks)
    header = laspy.LasHeader(version="1.4", point_format=6 if first.colors is None else 7)
    header.generating_software = "Impasto"
    header.creation_date = datetime.date(1970, 1, 1)  # The same input gives the same bytes.
    header.global_encoding.wkt = True  # Required of formats 6 to 10.
    if source.summary.wkt:
        header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(source.summary.wkt))
    step, header.offsets = _grid(source, target)
    header.scales = np.full(3, step)

    layout = header.point_format
    standard = _standard_fields(source, layout)
    normals = {} if first.normals is None else dict.fromkeys(_NORMAL, np.dtype("<f4"))
    carried, notes = carry(
        first,
        (name for name in first.fields if name not in standard),
        taken=[*layout.dimension_names, *layout.dtype().names, *COLOR, *normals],
        name_length=31,
    )
    _add_extra_bytes(header, normals | {column.name: column.dtype for column in carried}, target)

    compress = target.suffix.lower() == ".laz"
    with (
        compressing(),
        laspy.LasWriter(file, header, do_compress=compress, closefd=False) as writer,
    ):
        for chunk in chain([first], chunks):
            finite = chunk.finite()
            if finite.any():
                kept = chunk if finite.all() else chunk[finite]
                writer.write_points(_records(kept, header, standard, carried, target))

    notes.append(f"LAS keeps coordinates on a grid: {target.name} has a step of {step:g}.")
    if missing := source.summary.count - source.summary.finite_count:
        notes.append(f"LAS cannot hold rows without a position: {missing:,} are left out.")
    return notes


def _add_extra_bytes(
    header: laspy.LasHeader, dtypes: Mapping[str, np.dtype[Any]], target: Path
) -> None:
    if len(dtypes) > _MOST_EXTRA_DIMENSIONS:
        raise InputError(f"{target}: LAS cannot hold {len(dtypes)} fields. Write a .ply file.")
    header.add_extra_dims([laspy.ExtraBytesParams(name, dtype) for name, dtype in dtypes.items()])
    for record in header.vlrs.get("ExtraBytesVlr"):
        for description in record.extra_bytes_structs:
            description.options = 0  # Claim no range: laspy takes it from one point of each chunk.


def _records(
    chunk: Points,
    header: laspy.LasHeader,
    standard: Mapping[str, str],
    carried: list[Carried],
    target: Path,
) -> laspy.PackedPointRecord:
    grid = cast_moved((chunk.positions - header.offsets) / header.scales, np.dtype("i4"), target)
    ones = np.ones(len(chunk), np.uint8)
    columns = dict(zip("XYZ", grid.T, strict=True), return_number=ones, number_of_returns=ones)
    if chunk.colors is not None:
        stored, _ = _SHORTS.encode(chunk.colors, np.ones(len(chunk), bool))
        columns.update(zip(COLOR, stored.T, strict=True))
    if chunk.normals is not None:
        columns.update(zip(_NORMAL, chunk.normals.T, strict=True))
    for field, name in standard.items():
        dtype = header.point_format.dimension_by_name(name).dtype
        columns[name] = chunk.fields[field].astype(np.uint8 if dtype is None else dtype)
    records = laspy.PackedPointRecord.zeros(len(chunk), header.point_format)
    for name, values in columns.items():
        records[name] = values
    for column in carried:
        records.array[column.name] = column.values(chunk)
    return records


def _grid(source: Source, target: Path) -> tuple[float, F64]:
    """The finest decimal step whose 32 bits span the cloud three times over, and its origin.

    The origin is a round number, so coordinates with few decimals fall exactly on the grid.
    """
    low, high = source.summary.low, source.summary.high
    extent = float((high / 2 - low / 2).max()) * 2 or 1.0
    step = 10.0 ** float(np.ceil(np.log10(max(3 * extent / 2**32, 1e-30))))
    quartiles = np.percentile(source.sample.positions, [25, 75], axis=0, method="nearest")
    if not np.isfinite(step) or 0 < np.ptp(quartiles, axis=0).max() < 1e4 * step:
        raise InputError(
            f"{target}: some points lie too far from the rest for LAS to keep their precision. "
            "Remove the strays, or write a .ply file."
        )
    return step, np.round((low / 2 + high / 2) / (1e6 * step)) * (1e6 * step)


def _standard_fields(source: Source, layout: laspy.PointFormat) -> dict[str, str]:
    """The fields that have the name of a standard dimension, and whose values all fit in it."""
    dimensions = {d.name: d for d in layout.dimensions if d.name not in ("X", "Y", "Z", *COLOR)}
    fields = {field.lower().removeprefix("scalar_"): field for field in source.summary.fields}
    fitting = {field: name for name, field in fields.items() if name in dimensions}
    for chunk in source.chunks() if fitting else ():
        finite = chunk.finite()
        for field, name in list(fitting.items()):
            values, dimension = chunk.fields[field][finite], dimensions[name]
            fits = values.ndim == 1 and values.dtype.kind in "biuf"
            if fits and dimension.kind != laspy.DimensionKind.FloatingPoint:
                values = values.astype(np.float64)
                fits = (np.rint(values).clip(dimension.min, dimension.max) == values).all()
            if not fits:
                del fitting[field]
    return fitting
