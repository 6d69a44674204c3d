"""A mesh as a source of points."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from impasto.arrays import F32
from impasto.errors import InputError
from impasto.formats.memory import MemoryTable
from impasto.formats.meshes import texels
from impasto.formats.meshes.mesh import MeshFile, Paintwork
from impasto.formats.source import Edit, Source
from impasto.formats.table_source import TableSource
from impasto.formats.targets import check_target
from impasto.geometry.points import Points
from impasto.outputs import check_outputs, scratch_beside

_POINTS = 1_200_000
_TEXELS_ACROSS = 1000
"""A texture is fine enough with so many texels across the model."""
_DENSE = 200_000
"""Untextured parts with more faces take vertex colours, since unwrapping them takes minutes."""


class MeshSource(Source):
    path: Path

    def __init__(self, mesh: MeshFile, sample_size: int) -> None:
        self._mesh, self.path = mesh, mesh.path
        area = sum(part.areas().sum() for part in mesh.parts)
        if not area > 0:
            raise InputError(f"{self.path}: has no triangles. Give a mesh, or export a PLY cloud.")
        density = min(_POINTS, sample_size) / area
        points = Points.concatenate([texels.scattered(part, density) for part in mesh.parts])
        if not len(points):
            raise InputError(f"{self.path}: is wholly transparent. Check its textures.")
        assert points.colors is not None
        if np.ptp(points.colors, axis=0).max() < 1e-3:  # One flat colour shows no shape.
            points = replace(points, colors=None)
        self._points = TableSource(MemoryTable(points), sample_size)
        self.sample = self._points.sample
        self.summary = replace(self._points.summary, format=mesh.description)

    def chunks(self) -> Iterator[Points]:
        return self._points.chunks()

    def write(self, target: Path, edit: Edit, *, moves: bool = False) -> list[str]:
        check_target(target, self.path)
        check_outputs([target], inputs=[self.path], overwrite=True)
        if target.suffix.lower() != self.path.suffix.lower():
            note = f"{target.name} holds points spread over the mesh, and no faces."
            return [*self._points.write(target, edit, moves=moves), note]
        probe = self.sample[:1]
        paintwork = Paintwork() if edit(probe).colors is probe.colors else self._painted(edit)
        with scratch_beside(target) as scratch:
            notes = self._mesh.write(scratch / target.name, paintwork, edit if moves else None)
            sides = sorted(path for path in scratch.iterdir() if path.name != target.name)
            for path in *sides, scratch / target.name:
                path.replace(target.with_name(path.name))
        names = ", ".join(path.name for path in sides)
        return notes + [f"Keep {names} beside {target.name}."] * bool(sides)

    def _painted(self, edit: Edit) -> Paintwork:
        def paint(points: Points) -> F32:
            colors = edit(points if self.summary.has_color else Points(points.positions)).colors
            assert colors is not None
            return colors

        texel = float((self.summary.high - self.summary.low).max()) / _TEXELS_ACROSS
        paintwork, users = Paintwork(), defaultdict(list)
        for part in self._mesh.parts:
            if part.texture:
                users[part.texture].append(part)
            elif part.colors is not None or len(part.faces) > _DENSE or not part.areas().any():
                own = np.ones(part.positions.shape) if part.colors is None else part.colors
                colors = np.asarray(own * part.tint, np.float32)
                paintwork.colors[part] = paint(Points(part.positions, colors)).clip(0, 1)
            else:
                paintwork.atlases[part] = texels.unwrapped(part, texel, paint)
        for texture, parts in users.items():
            paintwork.pictures[texture] = texels.repainted(texture, parts, texel, paint)
        return paintwork
