"""Telling a cloud from the other things that PLY files hold."""

from pathlib import Path

from impasto.errors import InputError
from impasto.formats.ply.header import Element, Header
from impasto.formats.roles import COLOR, Roles

_SPLAT_COLUMNS = [
    {"f_dc_0", "f_dc_1", "f_dc_2"},
    {"opacity", "scale_0", "rot_0"},
    {"packed_position", "packed_color"},
]
_UV_COLUMNS = [{"s", "t"}, {"u", "v"}, {"texture_u", "texture_v"}, {"texture_s", "texture_t"}]


def cloud_vertices(path: Path, header: Header) -> Element:
    """The element of points, if recolouring them is all that it takes to restyle the file."""
    vertices = header.element("vertex") or Element("vertex", 0)
    names, roles = set(vertices.scalars), Roles.from_names(vertices.scalars)
    if any(columns <= names for columns in _SPLAT_COLUMNS):
        raise InputError(
            f"{path}: holds Gaussian splats, which cannot be restyled yet. "
            "Export the capture as a point cloud."
        )
    if not roles.position:
        raise InputError(f"{path}: has no vertices with x, y and z. Give a point cloud.")
    if not roles.color and any(p.name in COLOR for p in vertices.properties):
        raise InputError(f"{path}: has only some of red, green and blue. Export all three or none.")
    faces = header.element("face") or header.element("tristrips")
    if faces and faces.count:
        names_texture = any(c.lower().startswith("texturefile") for c in header.comments)
        has_uvs = any(columns <= names for columns in _UV_COLUMNS) or any(
            p.name == "texcoord" for p in faces.properties
        )
        # Exporters write unused UVs beside vertex colours, so UVs alone prove no texture.
        if names_texture or (has_uvs and not roles.color):
            raise InputError(
                f"{path}: is a textured mesh, which cannot be restyled yet. "
                "Export it with vertex colours and no texture, or as a point cloud."
            )
    return vertices
