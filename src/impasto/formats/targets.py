"""Which files can be written, what to call them, and making them from any points."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from impasto.errors import InputError
from impasto.formats.ply.create import create_ply
from impasto.formats.source import Source
from impasto.geometry.points import Points

_SUFFIXES = (".ply", ".las", ".laz")
"""Any points can be written as these."""
TEXT_SUFFIXES = (".xyz", ".pts", ".txt", ".csv", ".asc")
_PATCHED = (".pcd", ".npy", ".splat", ".spz", ".glb", ".gltf", ".obj", *TEXT_SUFFIXES)
"""These are written only from an input of the same kind."""
_COPC = ".copc.laz"


def check_target(path: Path, source: Path | None = None) -> None:
    """Refuse a name whose extension promises a format that `source` cannot be written in."""
    own = default_target(source).suffix.lower() if source and not source.is_dir() else ""
    suffixes = dict.fromkeys([own] * (own in _PATCHED) + list(_SUFFIXES))
    if path.name.lower().endswith(_COPC):
        plain = default_target(path, tag="").name
        raise InputError(f"{path}: the result is plain LAZ, not COPC. Name it {plain}.")
    if path.suffix.lower() not in suffixes:
        known = ", ".join(suffixes)
        raise InputError(f"{path}: that format cannot be written. End the name in one of {known}.")


def default_target(path: Path, *, tag: str = "-styled") -> Path:
    """The output to put beside an input: lion.copc.laz gives lion-styled.laz."""
    stem = path.name[: -len(_COPC)] if path.name.lower().endswith(_COPC) else path.stem
    if stem.lower().endswith(".compressed"):  # Viewers know such splats by this double extension.
        return path.with_name(f"{stem.rpartition('.')[0]}{tag}.compressed{path.suffix}")
    return path.with_name(stem + tag + (".laz" if path.suffix.lower() == ".e57" else path.suffix))


def create(file: BinaryIO, target: Path, source: Source, chunks: Iterator[Points]) -> list[str]:
    """Write the edited `chunks` of `source` in the format of `target`, and return notes."""
    if target.suffix.lower() == ".ply":
        return create_ply(file, target, source, chunks)
    from impasto.formats.las.create import create_las  # laspy is slow to import.

    return create_las(file, target, source, chunks)
