"""Opening a capture: from a file by its extension, or from arrays."""

from collections.abc import Callable
from pathlib import Path

from impasto.errors import InputError
from impasto.formats.files import reading
from impasto.formats.memory import MemoryTable
from impasto.formats.ply.table import PlyTable
from impasto.formats.source import Source
from impasto.formats.table_source import TableSource
from impasto.geometry.points import Points


def _scan_ply(path: Path, sample_size: int) -> Source:
    return TableSource(PlyTable(path), sample_size)


def _scan_las(path: Path, sample_size: int) -> Source:
    from impasto.formats.las.table import LasTable  # laspy is slow to import.

    return TableSource(LasTable(path), sample_size)


_SCANNERS: dict[str, Callable[[Path, int], Source]] = {
    ".ply": _scan_ply,
    ".las": _scan_las,
    ".laz": _scan_las,
}


def scan(path: Path, *, sample_size: int) -> Source:
    """Read a file once, in bounded memory. Whatever is wrong with it raises InputError here."""
    with reading(path) as file:
        empty = not file.read(1)
    scanner = _SCANNERS.get(path.suffix.lower())
    if scanner is None:
        known = ", ".join(_SCANNERS)
        raise InputError(f"{path}: has an unknown extension. Convert it to one of {known}.")
    if empty:
        raise InputError(f"{path}: is empty. Copy or export it again.")
    return scanner(path, sample_size)


def from_points(points: Points, *, sample_size: int, wkt: str | None = None) -> Source:
    """Wrap arrays without copying them. Colours may be on any scale that a file's may."""
    return TableSource(MemoryTable(points, wkt), sample_size)
