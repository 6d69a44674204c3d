"""A map of 3-space, tabulated on a regular grid: the form of both the colour map and the warp."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from impasto.arrays import F32
from impasto.jit import in_parallel, kernel


@dataclass(frozen=True, eq=False)
class Lattice:
    """Trilinear between its nodes. Outside its box it keeps the value at the nearest face."""

    low: F32
    """[3], the position of node (0, 0, 0)."""
    high: F32
    """[3], the position of the last node; above `low` on every axis."""
    values: F32
    """[X, Y, Z, 3], with at least two nodes along each axis."""

    @staticmethod
    def nodes(low: ArrayLike, high: ArrayLike, shape: tuple[int, int, int]) -> F32:
        """[X, Y, Z, 3], the positions at which a lattice with this box holds its values."""
        axes = map(np.linspace, np.broadcast_to(low, 3), np.broadcast_to(high, 3), shape)
        return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).astype(np.float32)

    def __call__(self, positions: F32) -> F32:
        """[N, 3] to [N, 3]."""
        positions = np.ascontiguousarray(positions, np.float32)
        values = np.ascontiguousarray(self.values, np.float32)
        low = self.low.astype(np.float32)
        scale = ((np.array(values.shape[:3]) - 1) / (self.high - low)).astype(np.float32)
        out = np.empty_like(positions)
        in_parallel(lambda a, b: _lookup(values, low, scale, positions[a:b], out[a:b]), len(out))
        return out


@kernel
def _locate(coordinate: float, nodes: int) -> tuple[int, float]:
    inside = min(coordinate, nodes - 1.0) if coordinate > 0 else 0.0  # NaN goes to 0 as well.
    cell = min(int(inside), nodes - 2)
    return cell, inside - cell


@kernel
def _lookup(values: F32, low: F32, scale: F32, positions: F32, out: F32) -> None:
    for n in range(len(positions)):
        i, u = _locate((positions[n, 0] - low[0]) * scale[0], values.shape[0])
        j, v = _locate((positions[n, 1] - low[1]) * scale[1], values.shape[1])
        k, w = _locate((positions[n, 2] - low[2]) * scale[2], values.shape[2])
        x = y = z = 0.0
        for corner in range(8):
            a, b, c = corner >> 2, corner >> 1 & 1, corner & 1
            weight = (u if a else 1 - u) * (v if b else 1 - v) * (w if c else 1 - w)
            x += weight * values[i + a, j + b, k + c, 0]
            y += weight * values[i + a, j + b, k + c, 1]
            z += weight * values[i + a, j + b, k + c, 2]
        out[n, 0], out[n, 1], out[n, 2] = x, y, z
