"""E57, read only. Its scans are put in one frame by their poses."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from impasto.arrays import F64
from impasto.extras import require
from impasto.formats.files import damaged
from impasto.formats.roles import COLOR, NORMAL, POSITION
from impasto.formats.table import BLOCK_ROWS, Table

_CARTESIAN = "cartesianX", "cartesianY", "cartesianZ"
_SPHERICAL = "sphericalRange", "sphericalAzimuth", "sphericalElevation"
_INVALID = "cartesianInvalidState", "sphericalInvalidState"
_NORMAL = "nor:normalX", "nor:normalY", "nor:normalZ"
_RENAMED = dict(zip(("colorRed", "colorGreen", "colorBlue", *_NORMAL), COLOR + NORMAL, strict=True))
_WHOLE = "rowIndex", "columnIndex", "returnIndex", "returnCount", "isColorInvalid"

Arrays = dict[str, NDArray[Any]]


class E57Table(Table[Arrays]):
    path: Path
    description = "E57"
    extras = ("the scanner's positions and pictures",)

    def __init__(self, path: Path) -> None:
        self.path, self._library = path, require("e57", "pye57")
        with self._opened() as file:
            stored = [
                name for n in range(file.scan_count) for name in file.get_header(n).point_fields
            ]
        self.columns = dict.fromkeys(POSITION, np.dtype(np.float64)) | {
            _RENAMED.get(name, name): np.dtype(np.int32 if name in _WHOLE else np.float64)
            for name in stored
            if name not in _CARTESIAN + _SPHERICAL + _INVALID
        }
        self.columns |= {"scan": np.dtype(np.uint32)}

    def blocks(self) -> Iterator[Arrays]:
        with self._opened() as file:
            for index in range(file.scan_count):
                scan = file.get_header(index)
                turn = Rotation.from_quat(_pose(scan, "rotation", "wxyz"), scalar_first=True)
                for values in self._read(file, scan):
                    positions = turn.apply(_positions(values)) + _pose(scan, "translation", "xyz")
                    for name in set(_INVALID) & set(values):
                        positions[values[name] != 0] = np.nan
                    values = {_RENAMED.get(name, name): v for name, v in values.items()}
                    values.update(zip(POSITION, positions.T, strict=True))
                    if set(NORMAL) <= set(values):
                        normals = turn.apply(np.column_stack([values[name] for name in NORMAL]))
                        values.update(zip(NORMAL, normals.T, strict=True))
                    absent = np.zeros(len(positions))
                    values["scan"] = absent + index
                    yield {n: values.get(n, absent).astype(d) for n, d in self.columns.items()}

    def _read(self, file: Any, scan: Any) -> Iterator[Arrays]:
        """As doubles. The library's own buffers would narrow colours to 8 bits."""
        library, size = self._library.libe57, min(BLOCK_ROWS, scan.point_count)
        if not size:
            return
        arrays = {name: np.empty(size) for name in scan.point_fields}
        buffers = library.VectorSourceDestBuffer()
        for name, array in arrays.items():
            buffers.append(library.SourceDestBuffer(file.image_file, name, array, size, True, True))
        reader = scan.points.reader(buffers)
        try:
            while count := reader.read():
                yield {name: array[:count] for name, array in arrays.items()}
        finally:
            reader.close()

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self._library.E57(str(self.path)) as file:
                yield file
        except (self._library.libe57.E57Exception, KeyError, ValueError) as error:
            raise damaged(self.path, "it is cut short, or is no E57 of points") from error


def _pose(scan: Any, part: str, names: str) -> list[float]:
    if not (scan.has_pose() and scan.node["pose"].isDefined(part)):
        return [float(name == "w") for name in names]
    return [scan.node["pose"][part][name].value() for name in names]


def _positions(values: Arrays) -> F64:
    if _CARTESIAN[0] in values:
        return np.column_stack([values[name] for name in _CARTESIAN])
    reach, azimuth, elevation = (values[name] for name in _SPHERICAL)
    level = reach * np.cos(elevation)
    return np.column_stack(
        [level * np.cos(azimuth), level * np.sin(azimuth), reach * np.sin(elevation)]
    )
