"""Point records as named columns."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import laspy
import numpy as np
from laspy.vlrs.known import ExtraBytesVlr
from numpy.typing import NDArray

from impasto.arrays import U8
from impasto.formats.files import damaged
from impasto.formats.las.container import Container
from impasto.formats.roles import POSITION
from impasto.formats.table import Change


def describe_points(container: Container) -> laspy.PointFormat:
    """The point format with its extra dimensions. Bytes that none describes still pass through."""
    number = container.point_format
    if number not in laspy.supported_point_formats():
        raise damaged(container.path, f"there is no point format {number}")
    plain, extended = laspy.PointFormat(number), laspy.PointFormat(number)
    if plain.size > container.point_size:
        raise damaged(container.path, f"its records are too short for point format {number}")
    with suppress(ValueError, TypeError, laspy.LaspyException):
        descriptions = ExtraBytesVlr()
        descriptions.parse_record_data(container.data(b"LASF_Spec", 4) or b"")
        for dimension in descriptions.type_of_extra_dims():
            extended.add_extra_dimension(dimension)
        names = [*extended.dimension_names, *POSITION]
        if len(set(names)) == len(names) and all(names):
            return extended if extended.dtype().itemsize <= container.point_size else plain
    return plain


class LasRows:
    """[N, point size] bytes. The columns x, y and z are scaled, as are extra dimensions."""

    def __init__(self, data: U8, layout: laspy.PointFormat, container: Container) -> None:
        self.data = data
        dtype = layout.dtype()
        self._array = data[:, : dtype.itemsize].view(dtype)[:, 0]
        self._packed = laspy.PackedPointRecord(self._array, layout)
        scales, offsets = container.header["scales"], container.header["offsets"]
        self._scaling = {
            name: (name.upper(), scales[axis], offsets[axis]) for axis, name in enumerate(POSITION)
        } | {
            extra.name: (extra.name, extra.scales, extra.offsets)
            for extra in layout.extra_dimensions
            if extra.is_scaled
        }

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name in self._scaling:
            stored, scale, offset = self._scaling[name]
            with np.errstate(over="ignore", invalid="ignore"):
                return np.asarray(self._array[stored] * scale + offset)
        if name in self._array.dtype.fields:
            return np.asarray(self._array[name])
        return np.asarray(self._packed[name])

    def apply(self, name: str, change: Change, target: Path) -> None:
        if name in self._scaling:
            name, scale, offset = self._scaling[name]
            change = Change((change.values - offset) / scale, change.rows)
        column = self._array[name]
        np.copyto(column, change.cast(column.dtype, target).values, where=change.rows)
