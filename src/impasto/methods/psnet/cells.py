"""A cloud of any size, summed up as a bounded number of weighted cells."""

import heapq
from dataclasses import dataclass

import numpy as np

from impasto.arrays import F32, F64, I64
from impasto.jit import kernel

_BINS = 64
"""Along each axis of the box."""


@dataclass(frozen=True, eq=False)
class Cells:
    centers: F32
    """[M, 3], the mean of each cell's points."""
    weights: F32
    """[M, 1], each cell's share of the points."""

    @classmethod
    def _from_sums(cls, sums: F64) -> "Cells":
        mass = sums[:, 3:]
        return cls((sums[:, :3] / mass).astype(np.float32), (mass / mass.sum()).astype(np.float32))

    def merged(self, count: int) -> "Cells":
        """At most `count` cells, small where the points are dense."""
        if len(self.centers) <= count:
            return self
        return self._from_sums(_split(self.centers, self.weights, count))

    def with_weightless(self, values: F32) -> "Cells":
        """With `values` [K, 3] as cells that count in a max but in no mean."""
        padding = np.zeros((len(values), 1), np.float32)
        return Cells(np.vstack([self.centers, values]), np.vstack([self.weights, padding]))


def summarize(values: F32) -> tuple[Cells, F32]:
    """The occupied bins of a fine grid, and the outermost point [M, 3] of each.

    This is the only work of a fit that grows with `values` [N, 3].
    """
    sums, outermost = _bin(np.ascontiguousarray(values, np.float32))
    return Cells._from_sums(sums), values[outermost]


@kernel
def _bin(values: F32) -> tuple[F64, I64]:
    """Each bin's sum and count [M, 4], and the row [M] in it that is farthest from the mean."""
    low, high, total = values[0].copy(), values[0].copy(), np.zeros(3)
    for n in range(len(values)):
        for axis in range(3):
            low[axis] = min(low[axis], values[n, axis])
            high[axis] = max(high[axis], values[n, axis])
            total[axis] += values[n, axis]
    scale, mean = _BINS / np.maximum(high - low, 1e-6), total / len(values)
    slots = np.zeros(_BINS**3, np.int32)
    most = min(len(values), _BINS**3)
    sums, farthest, rows = np.empty((most, 4)), np.empty(most), np.empty(most, np.int64)
    used = 0
    for n in range(len(values)):
        key, distance = 0, 0.0
        for axis in range(3):
            key = key * _BINS + min(int((values[n, axis] - low[axis]) * scale[axis]), _BINS - 1)
            distance += (values[n, axis] - mean[axis]) ** 2
        if slots[key] == 0:
            sums[used], farthest[used] = 0, -1
            used += 1
            slots[key] = used
        slot = slots[key] - 1
        for axis in range(3):
            sums[slot, axis] += values[n, axis]
        sums[slot, 3] += 1
        if distance > farthest[slot]:
            farthest[slot], rows[slot] = distance, n
    return sums[:used], rows[:used]


@kernel
def _measure(rows: F32, sums: F64) -> tuple[float, int]:
    """Fill `sums` [4] from weighted `rows` [K, 4]. Returns their squared error and widest axis."""
    mass = x = y = z = xx = yy = zz = 0.0
    for k in range(len(rows)):
        a, b, c, w = float(rows[k, 0]), float(rows[k, 1]), float(rows[k, 2]), float(rows[k, 3])
        mass, x, y, z = mass + w, x + w * a, y + w * b, z + w * c
        xx, yy, zz = xx + w * a * a, yy + w * b * b, zz + w * c * c
    sums[0], sums[1], sums[2], sums[3] = x, y, z, mass
    xx, yy, zz = xx - x * x / mass, yy - y * y / mass, zz - z * z / mass
    return xx + yy + zz, 0 if xx >= max(yy, zz) else 1 if yy >= zz else 2


@kernel
def _split(centers: F32, weights: F32, count: int) -> F64:
    """[M, 4] sums, from halving the cell of largest squared error until there are `count`."""
    rows = np.concatenate((centers, weights), axis=1)
    sums = np.empty((count, 4))
    error, axis = _measure(rows, sums[0])
    heap = [(-error, 0, axis, 0, len(rows))]
    made = 1
    while heap and made < count:
        _, cell, axis, start, stop = heapq.heappop(heap)
        mean, middle = sums[cell, axis] / sums[cell, 3], start
        for k in range(start, stop):
            if rows[k, axis] < mean:
                for column in range(4):
                    rows[k, column], rows[middle, column] = rows[middle, column], rows[k, column]
                middle += 1
        if start < middle < stop:
            for half, a, b in (cell, start, middle), (made, middle, stop):
                error, axis = _measure(rows[a:b], sums[half])
                heapq.heappush(heap, (-error, half, axis, a, b))
            made += 1
    return sums[:made]
