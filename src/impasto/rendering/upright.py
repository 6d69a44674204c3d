"""Which way is up, and whether a capture is an object, a room or a terrain.

No file says either, so both are judged from shape and light. The answers only place cameras.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import ConvexHull

from impasto.arrays import F32, F64, I64
from impasto.axes import Axis
from impasto.geometry.camera import perpendicular, unit
from impasto.options import Subject
from impasto.rendering.sketch import Sketch

_AXES = np.vstack([np.eye(3), -np.eye(3)])
_CUSTOM = np.array([0, 0.2, 0.25, 0, 0.1, 0])
"""A head start for each of `_AXES`: surveys have z up, graphics y, and depth cameras -y."""


def axis_vector(axis: Axis) -> F64:
    return np.asarray(_AXES["xyz".index(axis[-1]) + 3 * axis.startswith("-")])


def nearest_axis(direction: F64) -> Axis:
    axes: tuple[Axis, ...] = "x", "y", "z", "-x", "-y", "-z"
    return axes[int((_AXES @ direction).argmax())]


@dataclass(frozen=True, eq=False)
class Plan:
    """A sketch as seen from above, for one choice of up."""

    basis: F64
    """[3, 3]; its rows are two level directions, then up."""
    spots: F64
    """[N, 2], where each point stands."""
    heights: F64
    """[N], from 0 at the bottom to 1 at the top."""
    bottom: float
    top: float

    @classmethod
    def from_sketch(cls, sketch: Sketch, up: F64) -> "Plan":
        across = perpendicular(up)
        basis = np.stack([across, np.cross(up, across), up])
        local = sketch.positions @ basis.T
        bottom, top = np.percentile(local[:, 2], (1, 99))
        heights = (local[:, 2] - bottom) / max(top - bottom, 1e-6 * np.ptp(local))
        return cls(basis, local[:, :2], heights, bottom, top)

    def cells(self, across: int) -> I64:
        """[N], a number for the square of the plan that each point stands in."""
        side = max(np.sqrt(_outline(self.spots).volume) / across, 1e-4 * np.ptp(self.spots), 1e-30)
        return np.asarray(np.unique(np.floor(self.spots / side) @ (1, 1e6), return_inverse=True)[1])

    @property
    def center(self) -> F64:
        middle = np.percentile(self.spots, (2, 98), axis=0).mean(axis=0)
        return np.asarray((self.spots.mean(axis=0) + middle) / 2)

    def outwardness(self, spots: F64) -> F64:
        """[M]: 0 at the plan's centre and 1 on its convex outline."""
        edges, center = _outline(self.spots).equations, self.center
        room = -(edges[:, :2] @ center + edges[:, 2])
        return np.asarray(((spots - center) @ edges[:, :2].T / np.maximum(room, 1e-30)).max(axis=1))


def estimate_up(sketch: Sketch) -> F64:
    thinnest = np.linalg.eigh(np.cov(sketch.positions.T))[1][:, 0]
    if _is_terrain(sketch, thinnest):
        return _skyward(sketch, _snapped(thinnest, degrees=30))
    frame = _plane_directions(sketch)
    candidates = [_snapped(direction, degrees=8) for direction in (*frame, *-frame)]
    return max(candidates, key=lambda up: _uprightness(sketch, up))


def estimate_subject(sketch: Sketch, up: F64) -> Subject:
    if _is_terrain(sketch, up):
        return "terrain"
    plan = Plan.from_sketch(sketch, up)
    outward, tilt = plan.outwardness(plan.spots), _tilt(sketch, up)
    floor = (tilt > 0.9) & (plan.heights < 0.15) & (outward < 0.85)
    walls = (tilt < 0.25) & (plan.heights > 0.3)
    if floor.mean() < 0.02 or walls.mean() < 0.05 or np.median(outward[walls]) < 0.7:
        return "object"
    # A closed box has the shape of a room. Whatever the unit, no room is under 1.8 of them high.
    lidded = ((tilt > 0.7) & (plan.heights > 0.6) & (outward < 0.85)).mean() > 0.5 * floor.mean()
    return "object" if lidded and plan.top - plan.bottom < 1.8 else "room"


def _outline(spots: F64) -> ConvexHull:
    """The convex hull, of points that may all lie on a line."""
    nudge = max(np.ptp(spots), np.abs(spots).max(), 1e-30) * 1e-6 * np.eye(2)
    return ConvexHull(np.vstack([spots, spots[0] + nudge, spots[0] - nudge]), qhull_options="QJ")


def _tilt(sketch: Sketch, up: F64) -> F64:
    """[N]: 1 on a level plane, 0 on a wall, and NaN where the surface is not flat."""
    return np.where(sketch.flatness > 0.6, np.abs(sketch.normals @ up), np.nan)


def _is_terrain(sketch: Sketch, up: F64) -> bool:
    plan = Plan.from_sketch(sketch, up)
    relief = (plan.top - plan.bottom) / max(np.sqrt(_outline(plan.spots).volume), 1e-30)
    return bool(relief < 0.22 or (_tilt(sketch, up) > 0.8).mean() > 0.7)


def _skyward(sketch: Sketch, axis: F64) -> F64:
    """Trees, cars and houses stick out of the ground on its upper side."""
    plan = Plan.from_sketch(sketch, axis)
    cells = plan.cells(10)
    bumps = []
    for cell in np.flatnonzero(np.bincount(cells) > 12):
        spots, heights = plan.spots[cells == cell], plan.heights[cells == cell]
        slope = np.column_stack([spots - spots.mean(axis=0), np.ones(len(spots))])
        residual = heights - slope @ np.linalg.lstsq(slope, heights)[0]
        bumps.append((residual**3).mean() / (residual.std() + 1e-3) ** 3)
    custom = 3 * axis[2] + 0.05 * axis[1]  # Hardly any survey has -z up.
    return axis if np.mean(bumps or [0]) + custom * (abs(axis).max() > 0.99) / 10 >= 0 else -axis


def _snapped(direction: F64, *, degrees: float) -> F64:
    nearest = _AXES[(_AXES @ direction).argmax()]
    return np.asarray(nearest if nearest @ direction > np.cos(np.radians(degrees)) else direction)


def _plane_directions(sketch: Sketch) -> F64:
    """[3, 3], three square directions that the largest planes face; else the file's own axes."""
    normals, weights = sketch.normals.astype(np.float64), sketch.flatness**2
    seeds = normals[:: len(normals) // 200 + 1]
    support = (np.abs(seeds @ normals.T) > 0.96) @ weights

    def refined(direction: F64) -> F64:
        for _ in range(4):
            along = normals @ direction
            direction = unit((weights * np.sign(along) * (abs(along) > 0.94)) @ normals + direction)
        return direction

    first = refined(seeds[support.argmax()])
    tilt = _tilt(sketch, first)
    if ((tilt > 0.94) | (tilt < 0.2)).mean() < 0.25:
        return np.eye(3)
    second = refined(seeds[(support * (np.abs(seeds @ first) < 0.25)).argmax()])
    second = unit(second - first * (first @ second) + 1e-6 * perpendicular(first))
    return np.stack([first, second, np.cross(first, second)])


def _uprightness(sketch: Sketch, up: F64) -> float:
    """Things stand on a wide base, have level planes low down, and are lit from above."""
    plan = Plan.from_sketch(sketch, up)
    base = _outline(plan.spots[plan.heights < 0.15]).volume / max(
        _outline(plan.spots).volume, 1e-60
    )
    level = _tilt(sketch, up) > 0.9
    floor = (level & (plan.heights < 0.2)).mean()
    custom = _CUSTOM @ (_AXES @ up).clip(0) ** 2
    light = _light_from_above(plan, sketch.luminance)
    return float(base + 0.45 * light + 2 * min(floor, 0.15) + 0.5 * min(level.mean(), 0.3) + custom)


def _light_from_above(plan: Plan, luminance: F32) -> float:
    """How much brighter the top of a column is than its bottom, in standard deviations."""
    cells, heights = plan.cells(24), plan.heights
    top, bottom = np.full(cells.max() + 1, -np.inf), np.full(cells.max() + 1, np.inf)
    np.maximum.at(top, cells, heights)
    np.minimum.at(bottom, cells, heights)
    below, above = heights - bottom[cells], top[cells] - heights
    upper, lower = (above < 0.04) & (below > 0.12), (below < 0.04) & (above > 0.12)
    if not (upper.any() and lower.any()):
        return 0.0
    return float((luminance[upper].mean() - luminance[lower].mean()) / (luminance.std() + 0.02))
