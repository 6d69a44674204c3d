"""Stand-in colours for captures that have none: from intensity, or else from shading."""

from collections.abc import Callable

import numpy as np

from impasto.arrays import F32, F64
from impasto.formats.roles import Roles
from impasto.geometry import neighbors
from impasto.geometry.camera import unit
from impasto.geometry.points import Points

_SHADED = 200_000
_LIGHT = unit(np.array([0.35, 0.55, 0.75]))


def stand_in_colors(sample: Points, origin: F64) -> Callable[[Points], F32]:
    """A function that gives greys [N, 3] for any points of the capture that `sample` is from."""
    grey = _from_intensity(sample) or _from_shading(sample, origin)
    return lambda points: np.repeat(grey(points).astype(np.float32)[:, None], 3, axis=1)


def _from_intensity(sample: Points) -> Callable[[Points], F64] | None:
    if not (names := Roles.from_names(sample.fields).intensity):
        return None
    low, high = np.percentile(np.nan_to_num(sample.fields[names[0]]), (2, 98))
    if low == high:
        return None
    return lambda points: np.interp(np.nan_to_num(points.fields[names[0]]), (low, high), (0.1, 0.9))


def _from_shading(sample: Points, origin: F64) -> Callable[[Points], F64]:
    """Light the surface from both sides, since its normals have no sign, and darken hollows."""
    positions = (sample.positions - origin).astype(np.float32)
    positions = positions[neighbors.thin_to(positions, _SHADED)]
    normals, flatness = neighbors.normals(positions)
    shades = (0.25 + 0.6 * np.abs(normals @ _LIGHT)) * (0.7 + 0.3 * flatness)
    finder = neighbors.Finder(positions)

    def shade(points: Points) -> F64:
        local = np.nan_to_num(points.positions - origin, posinf=0, neginf=0).astype(np.float32)
        return np.asarray(shades[finder.nearest(local, 3)[1]].mean(axis=1))

    return shade
