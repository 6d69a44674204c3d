"""Opening a capture: from a file by its extension, or from arrays."""

import struct
from importlib import import_module
from pathlib import Path
from typing import Any

from impasto.errors import InputError
from impasto.formats.files import damaged, reading
from impasto.formats.memory import MemoryTable
from impasto.formats.ply.header import read_header
from impasto.formats.ply.kinds import holds_splats, is_textured
from impasto.formats.source import Source
from impasto.formats.table_source import TableSource
from impasto.formats.targets import TEXT_SUFFIXES
from impasto.geometry.points import Points

_READERS = {
    ".ply": "ply.table.PlyTable",
    **dict.fromkeys((".las", ".laz"), "las.table.LasTable"),
    ".pcd": "pcd.PcdTable",
    ".e57": "e57.E57Table",
    ".npy": "npy.NpyTable",
    **dict.fromkeys(TEXT_SUFFIXES, "delimited.DelimitedTable"),
    ".splat": "splats.splat.SplatTable",
    ".spz": "splats.spz.SpzTable",
    **dict.fromkeys((".glb", ".gltf"), "meshes.gltf.GltfFile"),
    ".obj": "meshes.obj.ObjFile",
}
"""By name, since some are slow to import."""
_CLOSED = ".fbx", ".usdz", ".usd", ".usdc", ".usda", ".drc"
_MALFORMED = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RuntimeError,
    StopIteration,
)


def is_capture(path: Path) -> bool:
    """By its extension."""
    return path.suffix.lower() in (*_READERS, *_CLOSED)


def scan(path: Path, *, sample_size: int) -> Source:
    """Read a file once, in bounded memory. Whatever is wrong with it raises InputError here."""
    with reading(path) as file:
        empty = not file.read(1)
    if path.suffix.lower() in _CLOSED:
        raise InputError(f"{path}: that format is not read. Export it as a GLB, as Blender can.")
    reader = _READERS.get(path.suffix.lower())
    if reader is None:
        known = ", ".join(_READERS)
        raise InputError(f"{path}: has an unknown extension. Convert it to one of {known}.")
    if empty:
        raise InputError(f"{path}: is empty. Copy or export it again.")
    arguments: list[Any] = [path]
    if path.suffix.lower() == ".ply":
        arguments.append(header := read_header(path))
        if is_textured(header):
            reader = "meshes.ply.TexturedPlyFile"
        elif holds_splats(header):
            packed = b" packed_position" in header.raw
            reader = "splats.compressed.CompressedTable" if packed else "splats.ply.SplatPlyTable"
    module, _, name = reader.rpartition(".")
    kind = getattr(import_module(f"impasto.formats.{module}"), name)
    if not module.startswith("meshes."):
        return TableSource(kind(*arguments), sample_size)

    from impasto.formats.meshes.source import MeshSource

    try:
        mesh = kind(*arguments)
    except InputError:
        raise
    except (*_MALFORMED, struct.error) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:80]
        raise damaged(path, cause or "it is not well formed") from error
    return MeshSource(mesh, sample_size)


def from_points(points: Points, *, sample_size: int, wkt: str | None = None) -> Source:
    """Wrap arrays without copying them. Colours may be on any scale that a file's may."""
    return TableSource(MemoryTable(points, wkt), sample_size)
