"""A new LAS 1.4 or LAZ file from any points."""

import datetime
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import laspy
import numpy as np

from impasto.arrays import F64
from impasto.errors import InputError
from impasto.formats.carrying import carry
from impasto.formats.colors import ColorScale
from impasto.formats.roles import COLOR, POSITION
from impasto.formats.source import Source
from impasto.formats.survey import finite_rows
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
    step, header.offsets = _grid(source, target)
    header.scales = np.full(3, step)

    standard = _standard_fields(source, header.point_format)
    reserved = [*header.point_format.dimension_names, *header.point_format.dtype().names]
    carried, notes = carry(
        first,
        (name for name in first.fields if name not in standard),
        taken=[*reserved, *COLOR, *(() if first.normals is None else _NORMAL)],
        name_length=31,
    )
    extras = [] if first.normals is None else [(name, np.dtype("<f4")) for name in _NORMAL]
    extras += [(column.name, column.dtype) for column in carried]
    if len(extras) > _MOST_EXTRA_DIMENSIONS:
        raise InputError(f"{target}: LAS cannot hold {len(extras)} fields. Write a .ply file.")
    header.add_extra_dims([laspy.ExtraBytesParams(name, dtype) for name, dtype in extras])

    compress = target.suffix.lower() == ".laz"
    with laspy.LasWriter(file, header, do_compress=compress, closefd=False) as writer:
        for chunk in chain([first], chunks):
            finite = finite_rows(*chunk.positions.T)
            if not finite.all():
                chunk = chunk[finite]
            points = laspy.PackedPointRecord.zeros(len(chunk), header.point_format)
            if not len(points):
                continue
            points["return_number"] = points["number_of_returns"] = np.ones(len(chunk), np.uint8)
            grid = cast_moved((chunk.positions - header.offsets) / step, np.dtype("i4"), target)
            for name, values in zip(POSITION, grid.T, strict=True):
                points.array[name.upper()] = values
            if chunk.colors is not None:
                stored, _ = _SHORTS.encode(chunk.colors, np.ones(len(chunk), bool))
                for name, values in zip(COLOR, stored.T, strict=True):
                    points.array[name] = values
            if chunk.normals is not None:
                for name, values in zip(_NORMAL, chunk.normals.T, strict=True):
                    points.array[name] = values
            for field, name in standard.items():
                points[name] = chunk.fields[field].astype(np.asarray(points[name]).dtype)
            for column in carried:
                points.array[column.name] = column.values(chunk)
            writer.write_points(points)

    notes.append(f"LAS stores coordinates on a grid: those of {target.name} are to {step:g}.")
    if missing := source.summary.count - source.summary.finite_count:
        notes.append(f"LAS cannot hold rows without a position: {missing:,} are left out.")
    return notes


def _grid(source: Source, target: Path) -> tuple[float, F64]:
    """The finest decimal step whose 32 bits span the cloud three times over, and its origin.

    The origin is a round number, so coordinates with few decimals fall exactly on the grid.
    """
    low, high = source.summary.low, source.summary.high
    extent = float((high / 2 - low / 2).max()) * 2 or 1.0
    step = 10.0 ** float(np.ceil(np.log10(3 * extent / 2**32)))
    quartiles = np.percentile(source.sample.positions, [25, 75], axis=0)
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
        finite = finite_rows(*chunk.positions.T)
        for field, name in list(fitting.items()):
            values, dimension = chunk.fields[field][finite], dimensions[name]
            fits = values.ndim == 1 and values.dtype.kind in "biuf"
            if fits and dimension.kind != laspy.DimensionKind.FloatingPoint:
                values = values.astype(np.float64)
                fits = (np.rint(values).clip(dimension.min, dimension.max) == values).all()
            if not fits:
                del fitting[field]
    return fitting
