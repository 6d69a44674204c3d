"""What a bare cloud says about the surface under it: order, spacing, normals and strays."""

import numpy as np
from scipy.spatial import KDTree

from impasto.arrays import F32, I64, Mask
from impasto.jit import THREADS, kernel

_MORTON_CELLS = 1 << 21


def extent(positions: F32) -> float:
    """The diagonal of the box round all but the outermost points. Zero only if all are equal."""
    some = positions[:: len(positions) // 50_000 + 1]
    low, high = np.percentile(some, (1, 99), axis=0)
    return float(np.linalg.norm(high - low) or np.linalg.norm(np.ptp(positions, axis=0)))


def thin(positions: F32, cell: float) -> I64:
    """The rows of one point from each occupied cube of side `cell`, near ones side by side."""
    keys = _morton_keys(positions, np.float32(1 / cell))
    return np.asarray(np.unique(keys, return_index=True)[1])


def thin_to(positions: F32, count: int) -> I64:
    """The rows of at most about `count` points, spread evenly over the surface."""
    cell = 0.5 * extent(positions) / count**0.5
    while len(rows := thin(positions, cell)) > 1.2 * count:
        cell *= (len(rows) / count) ** 0.55
    return rows


class Finder:
    def __init__(self, positions: F32) -> None:
        self._tree = KDTree(positions, leafsize=24, balanced_tree=False, compact_nodes=False)

    def nearest(self, queries: F32, count: int, *, slack: float = 0) -> tuple[F32, I64]:
        """Distances and rows [N, K] of the nearest `count` points, or of all if there are fewer.

        They may be further than the true ones by the share `slack`, which is quicker.
        """
        ranks = list(range(1, min(count, self._tree.n) + 1))
        distances, rows = self._tree.query(queries, ranks, slack, workers=THREADS)
        return np.asarray(distances, np.float32), np.asarray(rows, np.int64)


def nearest(positions: F32, count: int) -> tuple[F32, I64]:
    """The neighbours of each point in its own cloud, itself first."""
    return Finder(positions).nearest(positions, count)


def radii(positions: F32) -> F32:
    """[N], the radius at which discs on distinct points close up into a surface."""
    distances, rows = nearest(positions, 8)
    reach = distances[:, -1]
    # A stray's neighbours are far away but close to each other: it takes their size, not its own.
    reach = np.minimum(reach, 1.15 * reach[rows].mean(axis=1))
    # Sparse points grow only where they and their neighbours form a sheet, or they become blobs.
    usual = 1.5 * np.median(reach)
    sparse = np.flatnonzero(reach > usual)
    flatness = np.ones(len(reach), np.float32)
    flatness[sparse] = planes(positions[rows[sparse]])[1]
    sheet = ((flatness[rows[sparse]].mean(axis=1) - 0.6) / 0.25).clip(0, 1)
    largest = np.minimum(2 * reach[rows[sparse]].min(axis=1), 0.008 * extent(positions))
    reach[sparse] = usual + sheet * (np.minimum(reach[sparse], largest) - usual).clip(0)
    return np.asarray(reach)


def normals(positions: F32, neighbors: int = 16) -> tuple[F32, F32]:
    """Unit normals [N, 3] of either sign, and flatness [N]: 1 on a plane, 0 in a bush."""
    return planes(positions[nearest(positions, neighbors)[1]])


def planes(patches: F32) -> tuple[F32, F32]:
    """As `normals`, of neighbourhoods [N, K, 3]."""
    centered = (patches - patches.mean(axis=1, keepdims=True)).astype(np.float64)
    spreads, axes = np.linalg.eigh(centered.transpose(0, 2, 1) @ centered)
    flatness = 1 - np.sqrt(np.abs(spreads[:, 0]) / np.maximum(spreads[:, 1], 1e-300))
    return axes[:, :, 0].astype(np.float32), flatness.clip(0, 1).astype(np.float32)


def inliers(positions: F32, reach: F32) -> Mask:
    """[N], false for points far from the bulk, or whose `reach` to their neighbours is long."""
    distance = np.linalg.norm(positions - np.median(positions, axis=0), axis=1)
    crowded = reach <= 2.5 * np.percentile(reach, 75)
    return np.asarray(crowded & (distance <= 3 * np.percentile(distance, 85)))


@kernel
def _morton_keys(positions: F32, cells_per_unit: np.float32) -> I64:
    keys = np.zeros(len(positions), np.int64)
    for n in range(len(positions)):
        for axis in range(3):
            # Far strays wrap round. That may spoil their order, but keeps them apart.
            bits = int(np.floor(positions[n, axis] * cells_per_unit)) + _MORTON_CELLS // 2
            bits &= _MORTON_CELLS - 1
            bits = (bits | bits << 32) & 0x1F00000000FFFF
            bits = (bits | bits << 16) & 0x1F0000FF0000FF
            bits = (bits | bits << 8) & 0x100F00F00F00F00F
            bits = (bits | bits << 4) & 0x10C30C30C30C30C3
            bits = (bits | bits << 2) & 0x1249249249249249
            keys[n] |= bits << axis
    return keys
