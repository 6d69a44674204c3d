"""Choosing the views that a fit sees, by the surface that they cover."""

from dataclasses import dataclass, replace

import numpy as np

from impasto.arrays import Mask
from impasto.geometry import neighbors
from impasto.geometry.camera import Camera
from impasto.rendering.layout import Layout
from impasto.rendering.points import PointSurface
from impasto.rendering.surface import Projection, Surface

SIDE = 512
_GOAL = 0.97
_CANDIDATES = 6
_PROBES = 10_000


@dataclass(frozen=True, eq=False)
class Views:
    projections: list[Projection]
    nears: list[float]
    """Where each view cuts away what stands before it."""
    toured: int
    """The first so many look from where the tour goes; the rest reach what those leave out."""
    seen: Mask
    """[N], the surface's samples that some view shows."""


def choose_views(
    surface: Surface, layout: Layout, pixel: float, rng: np.random.Generator, *, most: int
) -> Views:
    """Views in which a pixel is about `pixel` wide, until nearly all of the surface is seen."""
    projections: list[Projection] = []
    nears: list[float] = []
    seen = np.zeros(len(surface.rows), np.bool_)

    def add(camera: Camera, near: float) -> None:
        projections.append(surface.project(camera, near=near))
        nears.append(near)
        seen[:] |= surface.visible(camera, projections[-1].depth, near=near)

    zoom = layout.pixel / pixel
    turns = layout.turns(8 if layout.sweep == 180 else 5)
    for index, turn in enumerate(turns + rng.uniform(-8, 8, len(turns))):
        camera = layout.camera(turn, (SIDE, SIDE), rise=(-7, 12)[index % 2])
        add(replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom), 0.0)

    drawn = rng.choice(len(seen), min(_PROBES, len(seen)), replace=False)
    probe = PointSurface.from_positions(surface.positions[drawn])
    rows, positions = drawn[probe.rows], probe.positions.astype(np.float64)
    normals = neighbors.normals(probe.positions)[0].astype(np.float64)
    while seen.mean() < _GOAL and len(projections) < most and not seen[rows].all():
        unseen = ~seen[rows]
        candidates = [
            layout.facing(positions[n], normals[n], pixel, SIDE, rng)
            for n in rng.choice(np.flatnonzero(unseen), _CANDIDATES)
        ]
        add(*max(candidates, key=lambda view: _gain(probe, unseen, *view)))
    return Views(projections, nears, len(turns), seen)


def _gain(probe: PointSurface, unseen: Mask, camera: Camera, near: float) -> int:
    thumbnail = camera.resized(SIDE // 6, SIDE // 6)
    depth = probe.project(thumbnail, near=near).depth
    return int((probe.visible(thumbnail, depth, near=near) & unseen).sum())
