"""Where to stand in a splat capture that has surroundings.

Away from where its photos were taken, such a capture is a haze of large splats. So the orbit moves
to where the picture has most detail.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from impasto.arrays import F32
from impasto.geometry import gaussians
from impasto.options import Viewing
from impasto.rendering.gaussians import GaussianSurface
from impasto.rendering.orbit import Orbit, estimate_orbit

_DRAWN, _SIDE = 60_000, 96
_REACHES, _ELEVATIONS = (2.0, 1.3, 0.8, 0.4), (5.0, 25.0)


def estimate_splat_orbit(positions: F32, colors: F32, shapes: F32, viewing: Viewing) -> Orbit:
    solid = gaussians.solid(shapes)
    orbit = estimate_orbit(positions[solid], colors[solid], viewing)
    bulk = np.sort(shapes[:, gaussians.SCALES])[:, 1:].prod(axis=1) * shapes[:, gaussians.OPACITY]
    rows = np.argsort(-np.nan_to_num(bulk))[:_DRAWN]
    surface = GaussianSurface.from_gaussians(positions[rows], shapes[rows])

    def detail(layout: Orbit, turn: float = 0) -> float:
        """Of the plainer parts of the view, since haze often covers only some of it."""
        picture = surface.render(layout.camera(turn, (_SIDE, _SIDE)), colors[rows]).colors
        edges = np.hypot(*np.gradient(picture.mean(axis=2)))
        return float(np.sqrt(edges.reshape(6, _SIDE // 6, 6, -1).mean(axis=(1, 3))).mean())

    views = (surface.project(orbit.camera(turn, (32, 32))) for turn in orbit.turns(4))
    if np.mean([view.coverage.mean() for view in views]) < 0.9:
        return orbit
    orbits = [orbit]
    if not viewing.up and abs(orbit.up[1]) < 0.9:  # Most trainers keep COLMAP's frame.
        orbits.append(estimate_orbit(positions[solid], colors[solid], replace(viewing, up="-y")))
    pivot = np.median(positions[solid], axis=0).astype(np.float64)
    reach = np.full_like(
        orbit.distances, np.percentile(np.linalg.norm(positions[solid] - pivot, axis=1), 80)
    )
    candidates = (
        replace(other, pivot=pivot, distances=reach * nearer, elevation=elevation)
        for other, nearer, elevation in product(orbits, _REACHES, _ELEVATIONS)
    )
    best = max(candidates, key=lambda ring: sum(detail(ring, t) ** 6 for t in range(0, 360, 45)))
    turns = np.arange(0, 360, 10)
    details = np.array([detail(best, float(turn)) for turn in turns])
    front, sweep = best.front + turns[details.argmax()], 180.0
    poor = turns[details < 0.8 * details.max()] - turns[details.argmax()]
    if len(poor):
        right, left = (poor % 360).min(), (-poor % 360).min()
        front, sweep = front + (right - left) / 2, max(0.3 * (right + left) - 5, 8.0)
    best = replace(best, front=float(front), sweep=float(sweep))
    depth = surface.project(best.camera(0, (_SIDE, _SIDE))).depth
    distance = np.median(depth[np.isfinite(depth)]) if np.isfinite(depth).any() else reach[0]
    return replace(best, pixel=float(distance / best.camera(0, (512, 512)).fx))
