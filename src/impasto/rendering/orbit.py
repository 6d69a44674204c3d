"""How to walk round a capture: one orbit serves objects, rooms and terrains."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from impasto.arrays import F32, F64
from impasto.geometry.camera import Camera, unit
from impasto.options import Subject, Viewing
from impasto.rendering.layout import Layout
from impasto.rendering.points import PointSurface
from impasto.rendering.sketch import Sketch
from impasto.rendering.upright import Plan, axis_vector, estimate_subject, estimate_up

_AZIMUTHS = np.arange(0.0, 360.0, 15.0)
_FOV = {"object": 34.0, "room": 66.0, "terrain": 40.0}


@dataclass(frozen=True, eq=False, kw_only=True)
class Orbit(Layout):
    subject: Subject
    basis: F64
    """[3, 3]; its rows are the directions of azimuths 0 and 90, then up."""
    elevation: float
    distances: F64
    """From the pivot to the eye at each of `_AZIMUTHS`. In a room they follow the walls."""
    front: float = 0.0
    """The azimuth of the best view."""

    @classmethod
    def about(cls, pivot: F64, subject: Subject, plan: Plan, elevation: float) -> "Orbit":
        """At a distance of 1."""
        return cls(
            subject=subject,
            up=plan.basis[2],
            pivot=pivot,
            basis=plan.basis,
            elevation=elevation,
            distances=np.ones(len(_AZIMUTHS)),
        )

    def camera(self, turn: float, size: tuple[int, int], *, rise: float = 0.0) -> Camera:
        azimuth = self.front + turn
        a, e = np.radians([azimuth, self.elevation + rise])
        direction = np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)]) @ self.basis
        eye = self.pivot + direction * np.interp(azimuth, _AZIMUTHS, self.distances, period=360)
        return Camera.from_look_at(eye, self.pivot, self.up, fov=_FOV[self.subject], size=size)

    def framing(self, positions: F32, colors: F32) -> Self:
        if self.subject != "object":
            return self
        needed = 1.08 * _standoff(self, Sketch.from_points(positions, colors).bulk, 99.9)
        return replace(self, distances=np.maximum(self.distances, needed))

    def tour(self, frames: int, size: tuple[int, int]) -> list[Camera]:
        """A loop from the front: right round where there is a way, else to and fro."""
        phase = np.arange(frames) / frames * 2 * np.pi
        turns = np.degrees(phase) if self.sweep == 180 else self.sweep * np.sin(phase)
        rises = (3 if self.subject == "room" else 6) * (1 - np.cos(phase))
        return [self.camera(turn, size, rise=rise) for turn, rise in zip(turns, rises, strict=True)]

    def facing(
        self, target: F64, normal: F64, pixel: float, side: int, rng: np.random.Generator
    ) -> tuple[Camera, float]:
        """From either side. Half the time, it cuts away whatever would hide the point."""
        if self.subject == "terrain":
            normal = self.up
        elif self.subject == "room":
            normal = normal * np.sign(normal @ (self.camera(0, (2, 2)).eye - target) or 1)
        else:
            normal = normal * rng.choice((-1, 1))
        distance = 1.5 * side * pixel
        eye = target + distance * unit(normal + 0.35 * rng.normal(size=3))
        fov = 2 * np.degrees(np.arctan(1 / 3))
        camera = Camera.from_look_at(eye, target, self.up, fov=fov, size=(side, side))
        return camera, distance - pixel * rng.choice((0.1 * side, side))


def estimate_orbit(positions: F32, colors: F32, viewing: Viewing) -> Orbit:
    sketch = Sketch.from_points(positions, colors)
    up = axis_vector(viewing.up) if viewing.up else estimate_up(sketch)
    subject = viewing.subject or estimate_subject(sketch, up)
    plan = Plan.from_sketch(sketch, up)
    layout = _inside(sketch, plan) if subject == "room" else _outside(sketch, plan, subject)
    return _facing_front(layout, sketch)


def _outside(sketch: Sketch, plan: Plan, subject: Subject) -> Orbit:
    """Stand back until the bulk fits a square frame. A terrain may spill over its sides."""
    box = np.percentile(sketch.bulk @ plan.basis.T, (1, 99), axis=0)
    level = (np.abs(sketch.normals @ plan.basis[2]) > 0.8).mean()  # Flat things want a high eye.
    elevation = 48.0 if subject == "terrain" else 8 + 35 * level
    pivot = box.mean(axis=0) @ plan.basis
    layout = Orbit.about(pivot, subject, plan, elevation)
    share, margin = (80, 1.0) if subject == "terrain" else (98.5, 1.1)
    distance = margin * _standoff(layout, sketch.bulk, share)
    return replace(layout, distances=layout.distances * distance)


def _standoff(layout: Orbit, positions: F32, share: float) -> float:
    """The distance from which this percentage of the points is in the frame, from most sides."""
    needed = []
    for azimuth in _AZIMUTHS:
        camera = layout.camera(azimuth, (2, 2))
        local = (positions - layout.pivot) @ camera.rotation.T
        needed.append(np.percentile(abs(local[:, :2]).max(axis=1) * camera.fx - local[:, 2], share))
    return float(np.percentile(needed, 80))


def _inside(sketch: Sketch, plan: Plan) -> Orbit:
    """Look across the middle of the room from as far back as its walls and ceiling allow."""
    height = max(plan.top - plan.bottom, 0.1 * np.ptp(plan.spots))
    pivot = np.append(plan.center, plan.bottom + 0.4 * height) @ plan.basis
    layout = Orbit.about(pivot, "room", plan, 22.0)
    offsets = sketch.positions[plan.heights > 0.6] - pivot  # The eye passes over furniture.
    farthest = max(height, 0.55 * np.ptp(plan.spots, axis=0).max())
    distances = np.empty(len(_AZIMUTHS))
    for index, azimuth in enumerate(_AZIMUTHS):
        back = offsets @ (layout.camera(azimuth, (2, 2)).eye - pivot)
        aside = np.sqrt(np.abs((offsets**2).sum(axis=1) - back**2))
        in_the_way = np.sort(back[aside < 0.2 * back])[5:]
        distances[index] = np.min(0.85 * in_the_way, initial=farthest)
    for _ in range(3):  # Round the corners, always inwards.
        around = (np.roll(distances, 1) + distances + np.roll(distances, -1)) / 3
        distances = np.minimum(distances, around)
    return replace(layout, distances=distances)


def _facing_front(layout: Orbit, sketch: Sketch) -> Orbit:
    """Try each azimuth on a thumbnail, and turn the layout to the one that shows the most."""
    surface = PointSurface.from_positions(sketch.positions)
    grey = np.repeat(sketch.luminance[surface.rows, None], 3, axis=1)
    side = 64
    scores, depths = np.zeros(len(_AZIMUTHS)), []
    for index, azimuth in enumerate(_AZIMUTHS):
        camera = layout.camera(azimuth, (side, side))
        frame = surface.render(camera, grey)
        solid = frame.coverage == 1
        depths.append(frame.depth[solid])
        if layout.subject == "room":
            scores[index] = surface.visible(camera, frame.depth).mean() * solid.mean()
        else:
            detail = np.abs(np.diff(frame.colors[..., 0])) * (solid[:, 1:] & solid[:, :-1])
            scores[index] = detail.sum()
    front, sweep, shown = _AZIMUTHS[scores.argmax()], 180.0, np.ones(len(scores), bool)
    if layout.subject == "room":
        turns = (_AZIMUTHS - front + 180) % 360 - 180
        poor = turns[scores < 0.6 * scores.max()]
        if len(poor):
            right, left = (poor % 360).min(), (-poor % 360).min()
            front, sweep = front + (right - left) / 2, max(0.4 * (right + left) - 22, 12.0)
            shown = (turns % 360 < right) | (-turns % 360 < left)
    seen = np.concatenate([depth for depth, use in zip(depths, shown, strict=True) if use])
    distance = np.median(seen if len(seen) else layout.distances)
    pixel = float(distance / layout.camera(0, (512, 512)).fx)
    return replace(
        layout, front=float(front), sweep=float(sweep), pixel=pixel, spacing=sketch.spacing
    )
