"""A PLY mesh with textures, as MeshLab and Metashape write it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from impasto.errors import InputError
from impasto.formats.meshes.mesh import MeshFile, Move, Paintwork, Part, Texture, fans
from impasto.formats.meshes.side_files import decoded, encoded, read_beside, write_beside
from impasto.formats.ply.header import Header
from impasto.formats.ply.kinds import UV_COLUMNS
from impasto.formats.ply.table import PlyTable
from impasto.formats.table_source import TableSource
from impasto.geometry.points import Points

_COMMENT = re.compile(rb"(?i)(comment[ \t]+TextureFile[ \t]+)([^\r\n]*[^\s])")


class TexturedPlyFile(MeshFile):
    description = "textured PLY mesh"

    def __init__(self, path: Path, header: Header) -> None:
        self.path, self._header = path, header
        table = PlyTable(path, header)
        vertices = Points.concatenate(list(TableSource(table, 1).chunks()))
        faces = table.whole("face")
        lengths, corners = faces.get("vertex_indices") or faces["vertex_index"]
        triangles = fans(lengths)
        pair = next((p for p in UV_COLUMNS if set(p) <= set(vertices.fields)), None)
        if "texcoord" in faces and (faces["texcoord"][0] == 2 * lengths).all():
            uvs = faces["texcoord"][1].reshape(-1, 2)[triangles]
        elif pair:
            uvs = np.column_stack([vertices.fields[name] for name in pair])[corners[triangles]]
        else:
            raise InputError(f"{path}: names a texture but has no coordinates for it. Export both.")
        numbers = faces["texnumber"][1] if "texnumber" in faces else np.zeros(len(lengths))
        numbers = np.repeat(numbers, (lengths - 2).clip(0))
        self._data = [
            read_beside(path, m[2].decode(errors="replace")) for m in _COMMENT.finditer(header.raw)
        ]
        self._textures = [Texture(*decoded(path, data)) for data in self._data]
        self.parts = [
            Part(
                vertices.positions,
                corners[triangles[own]],
                texture=texture,
                uvs=uvs[own] * (1, -1) + (0, 1),
            )
            for n, texture in enumerate(self._textures)
            if (own := numbers == n).any()
        ]

    def write(self, target: Path, paintwork: Paintwork, move: Move | None) -> list[str]:
        names = (
            write_beside(target, *encoded(paintwork.pictures[texture], texture.format))
            if texture in paintwork.pictures
            else write_beside(target, data, Path(named[2].decode(errors="replace")).suffix)
            for texture, data, named in zip(
                self._textures, self._data, _COMMENT.finditer(self._header.raw), strict=True
            )
        )
        raw = _COMMENT.sub(lambda match: match[1] + next(names).encode(), self._header.raw)
        table = PlyTable(self.path, self._header, new_header=raw)

        def edit(chunk: Points) -> Points:
            return replace(move(chunk), colors=chunk.colors) if move else chunk

        return TableSource(table, 1).write(target, edit, moves=bool(move))
