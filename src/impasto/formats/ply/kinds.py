"""Telling a cloud from the other things that PLY files hold."""

from pathlib import Path

from impasto.errors import InputError
from impasto.formats.ply.header import Header
from impasto.formats.roles import COLOR, Roles
from impasto.formats.rows.element import Element

_SPLAT_COLUMNS = [
    {"f_dc_0", "f_dc_1", "f_dc_2"},
    {"opacity", "scale_0", "rot_0"},
    {"packed_position", "packed_color"},
]
UV_COLUMNS = [("s", "t"), ("u", "v"), ("texture_u", "texture_v"), ("texture_s", "texture_t")]


def holds_splats(header: Header) -> bool:
    vertices = header.element("vertex")
    return vertices is not None and any(names <= set(vertices.scalars) for names in _SPLAT_COLUMNS)


def is_textured(header: Header) -> bool:
    faces = header.element("face")
    named = any(comment.lower().startswith("texturefile ") for comment in header.comments)
    return bool(faces and faces.count and named)


def cloud_vertices(path: Path, header: Header) -> Element:
    vertices = header.element("vertex") or Element("vertex", 0)
    roles = Roles.from_names(vertices.scalars)
    if not roles.position:
        raise InputError(f"{path}: has no vertices with x, y and z. Give a point cloud.")
    if not roles.color and any(p.name in COLOR for p in vertices.properties):
        raise InputError(f"{path}: has only some of red, green and blue. Export all three or none.")
    return vertices
