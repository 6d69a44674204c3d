"""Wavefront OBJ. Lines that need no change are written back as they are."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from impasto.arrays import F32, F64, I64
from impasto.formats.colors import ColorScale
from impasto.formats.files import reading
from impasto.formats.meshes import mtl
from impasto.formats.meshes.mesh import WHITE, Atlas, MeshFile, Move, Paintwork, Part, Texture, fans
from impasto.formats.meshes.side_files import decoded, encoded, read_beside, write_beside
from impasto.geometry.points import Points

_UNNAMED = "unnamed"
"""The material of faces that come before any usemtl."""


@dataclass
class _Group:
    """The faces of one material."""

    lines: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    corners: list[list[int]] = field(default_factory=list)
    """The vertex, texture coordinate and normal of each, from 1; 0 where there is none."""

    def triangles(self) -> I64:
        """[F, 3, 3]."""
        return np.array(self.corners, np.int64)[fans(np.array(self.lengths))]


class ObjFile(MeshFile):
    description = "OBJ mesh"

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path) as file:
            text = mtl.as_text(file.read())
        self._newline = "\r\n" if "\r\n" in text[:4096] else "\n"
        self._lines = text.replace(f"\\{self._newline}", " ").splitlines()
        self._where: dict[str, list[int]] = defaultdict(list)
        self._groups: dict[str, _Group] = defaultdict(_Group)
        self._materials: mtl.Materials = {}
        self._parse()
        self._positions, self._colors, self._white = self._table("v", 0, 3), None, 1
        if all(len(self._words(n)) >= 6 for n in self._where["v"]):
            stored = self._table("v", 3, 6)
            scale = ColorScale.from_peak(stored.dtype, stored.max(initial=0))
            self._colors, self._white = scale.decode(stored), scale.white
        self._uvs, self._textures = self._table("vt", 0, 2), dict[str, Texture]()
        self._names = {self._part(n, g): n for n, g in self._groups.items() if max(g.lengths) >= 3}
        self.parts = list(self._names)

    def write(self, target: Path, paintwork: Paintwork, move: Move | None) -> list[str]:
        lines, notes = list(self._lines), []
        if paintwork.atlases:
            self._count_from_the_start(lines)
        if move:
            self._move(lines, move)
        if paintwork.colors:
            self._put_colors(lines, paintwork.colors)
        files = {
            t: write_beside(target, *encoded(p, t.format)) for t, p in paintwork.pictures.items()
        }
        materials, renamed, added = dict(self._materials), {}, list[str]()
        for part, name in self._names.items():
            if part.texture in files:
                old = mtl.map_parts(mtl.setting(materials[name], "map_kd") or "")[1]
                renamed[name] = {old: files[part.texture]}
            elif part in paintwork.atlases or (part in paintwork.colors and name in materials):
                kept = [
                    s for s in materials.get(name, ()) if mtl.split(s)[0] not in ("Kd", "map_Kd")
                ]
                materials[name] = [*kept, "Kd 1 1 1"]
            if atlas := paintwork.atlases.get(part):
                materials[name].append("map_Kd atlas")
                renamed[name] = {"atlas": write_beside(target, *encoded(atlas.picture, "PNG"))}
                self._put_atlas(lines, self._groups[name], atlas, len(self._uvs) + len(added))
                added += [f"vt {u:.6f} {1 - v:.6f}" for u, v in atlas.uvs.tolist()]
                if max(self._groups[name].lengths) > 3:
                    notes = [
                        "Polygons without a texture are now triangles, so that they can have one."
                    ]
        if added:
            self._add_uvs(lines, added)
        for n in self._where["mtllib"]:
            lines[n] = "#"
        if materials:
            library = mtl.write_materials(self.path, target, materials, renamed)
            lines[:0] = [f"mtllib {library}"] + [f"usemtl {_UNNAMED}"] * (_UNNAMED in renamed)
        target.write_bytes(mtl.as_bytes("\n".join([*lines, ""]).replace("\n", self._newline)))
        return notes

    def _parse(self) -> None:
        material, where = _UNNAMED, self._where
        counted = where["v"], where["vt"], where["vn"]
        for n, line in enumerate(self._lines):
            keyword, rest = mtl.split(line)
            where[keyword].append(n)
            if keyword == "f":
                group, words = self._groups[material], rest.partition("#")[0].split()
                group.lines.append(n)
                group.lengths.append(len(words))
                for word in words:
                    corner = [int(part or 0) for part in (word + "//").split("/")[:3]]
                    if "-" in word:
                        corner = [
                            k + (len(c) + 1) * (k < 0) for k, c in zip(corner, counted, strict=True)
                        ]
                    group.corners.append(corner)
            elif keyword == "usemtl":
                material = rest
            elif keyword == "mtllib":
                self._materials |= mtl.read_materials(self.path, rest)

    def _words(self, line: int) -> list[str]:
        return self._lines[line].partition("#")[0].split()[1:]

    def _table(self, keyword: str, start: int, stop: int) -> F64:
        rows = [self._words(n)[start:stop] for n in self._where[keyword]]
        return np.array(rows, np.float64).reshape(len(rows), stop - start)

    def _part(self, name: str, group: _Group) -> Part:
        corners, material = group.triangles() - 1, self._materials.get(name, [])
        if corners[..., 0].min() < 0:
            raise ValueError("a face names a vertex that is not there")
        rows, faces = np.unique(corners[..., 0], return_inverse=True)
        if (picture := mtl.setting(material, "map_kd")) and corners[..., 1].max() >= 0:
            options, file = mtl.map_parts(picture)
            if file not in self._textures:
                self._textures[file] = Texture(*decoded(self.path, read_beside(self.path, file)))
            uvs = self._uvs[corners[..., 1].clip(0)] * mtl.placement(options, "-s", 1)
            uvs = (uvs + mtl.placement(options, "-o", 0)) * (1, -1) + (0, 1)
            return Part(self._positions[rows], faces, WHITE, self._textures[file], uvs)
        if self._colors is not None:
            return Part(self._positions[rows], faces, colors=self._colors[rows])
        tint = np.resize(np.array((mtl.setting(material, "kd") or "1").split()[:3], float), 3)
        return Part(self._positions[rows], faces, tuple(np.nan_to_num(tint).clip(0, 1).tolist()))

    def _move(self, lines: list[str], move: Move) -> None:
        moved = move(Points(self._positions)).positions
        for n, (x, y, z) in zip(self._where["v"], moved.tolist(), strict=True):
            lines[n] = " ".join([f"v {x:.12g} {y:.12g} {z:.12g}", *self._words(n)[3:]])
        corners = (
            np.concatenate([group.corners for group in self._groups.values() if group.corners]) - 1
        )
        normals = self._table("vn", 0, 3).astype(np.float32)
        corners = corners[(corners[:, 2] >= 0) & (corners[:, 2] < len(normals))]
        rows, firsts = np.unique(corners[:, 2], return_index=True)
        if len(rows):  # One that several vertices share turns as the first of them does.
            turned = move(Points(self._positions[corners[firsts, 0]], None, normals[rows])).normals
            assert turned is not None
            for row, (x, y, z) in zip(rows.tolist(), turned.tolist(), strict=True):
                lines[self._where["vn"][row]] = f"vn {x:.6f} {y:.6f} {z:.6f}"

    def _put_colors(self, lines: list[str], painted: dict[Part, F32]) -> None:
        colors = np.ones(self._positions.shape) if self._colors is None else self._colors.copy()
        for part, values in painted.items():
            colors[np.unique(self._groups[self._names[part]].triangles()[..., 0]) - 1] = values
        digits = 4 if self._white == 1 else 0
        for n, color in zip(self._where["v"], colors * self._white, strict=True):
            words = lines[n].partition("#")[0].split()
            lines[n] = " ".join([*words[:4], *(f"{c:.{digits}f}" for c in color), *words[7:]])

    def _put_atlas(self, lines: list[str], group: _Group, atlas: Atlas, before: int) -> None:
        corners = group.triangles()
        corners[..., 1] = atlas.faces + before + 1
        faces = map(_face, corners.tolist())
        for n, length in zip(group.lines, group.lengths, strict=True):
            lines[n] = "\n".join(next(faces) for _ in range(length - 2))

    def _count_from_the_start(self, lines: list[str]) -> None:
        """Negative indices count back from the latest line, which new ones would change."""
        for group in self._groups.values():
            corners = iter(group.corners)
            for n, length in zip(group.lines, group.lengths, strict=True):
                own = [next(corners) for _ in range(length)]
                if "-" in lines[n]:
                    lines[n] = _face(own)

    def _add_uvs(self, lines: list[str], added: list[str]) -> None:
        """After the old ones, whose numbers stay, and before any face can name them."""
        first, old = self._where["f"][0], self._where["vt"]
        late = [n for n in old if n > first]
        lines[first] = "\n".join([*(lines[n] for n in late), *added, lines[first]])
        for n in late:
            lines[n] = "#"


def _face(corners: list[list[int]]) -> str:
    return "f " + " ".join("/".join(str(k or "") for k in corner).rstrip("/") for corner in corners)
