"""A few thousand points that stand for a capture while deciding how to look at it."""

from dataclasses import dataclass

import numpy as np

from impasto.arrays import F32
from impasto.geometry import neighbors
from impasto.geometry.points import LUMA

_DRAWN, _KEPT = 50_000, 8_000


@dataclass(frozen=True, eq=False)
class Sketch:
    """Evenly spread over the surface, without strays."""

    positions: F32
    normals: F32
    """Of either sign."""
    flatness: F32
    luminance: F32
    bulk: F32
    """[M, 3], drawn as densely as the capture is, so it crowds on what was scanned with care."""
    spacing: float
    """The usual distance between neighbouring points of the capture."""

    @classmethod
    def from_points(cls, positions: F32, colors: F32) -> "Sketch":
        rows = np.random.default_rng(0).choice(len(positions), min(_DRAWN, len(positions)), False)
        rows = rows[neighbors.thin(positions[rows], neighbors.extent(positions) * 1e-5)]
        reach = neighbors.nearest(positions[rows], 8)[0][:, -1]
        spacing = np.median(reach) / 1.5 * min(_DRAWN / len(positions), 1) ** 0.5
        rows = rows[neighbors.inliers(positions[rows], reach)]
        kept = rows[neighbors.thin_to(positions[rows], _KEPT)]
        luminance = colors[kept] @ np.array(LUMA, np.float32)
        bulk = positions[rows[:: len(rows) // _KEPT + 1]]
        return cls(
            positions[kept], *neighbors.normals(positions[kept]), luminance, bulk, float(spacing)
        )
