"""The sparse multi-resolution colour field.

Each level is a lattice of tetrahedra, turned its own way so that no grid shows, that has nodes only
near the surface. A node holds the whole value there, not a residual, so most points need only the
finest level. The weight of any node that is missing passes to the next coarser level.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from impasto.arrays import F32, F64, I32, I64, Mask
from impasto.jit import in_parallel, kernel

_AXIS_BITS = 21
_AXIS_LIMIT = (1 << _AXIS_BITS - 1) - 2
# Skews cubes so that their six tetrahedra are nearly regular, with one node in each unit volume.
_SKEW = (np.eye(3) + 1 / 3) / 2 ** (1 / 3)


@dataclass(frozen=True, eq=False)
class Grid:
    """The nodes of one level."""

    grid_from_world: F64
    """[3, 3]."""
    keys: I64
    """[M], each node's three integer coordinates, offset by 2^20 and packed x lowest."""

    @classmethod
    def around(cls, positions: F32, cell: float, rotation: F64) -> tuple["Grid", I32, F32]:
        """The nodes that `positions` need, and the nodes and weights [N, 4] of each position."""
        grid_from_world = _SKEW @ rotation / cell
        corners, weights = _tetrahedra(np.ascontiguousarray(positions), grid_from_world)
        keys, nodes = _number(corners.ravel())
        return cls(grid_from_world, keys), nodes.reshape(-1, 4), weights

    def positions(self) -> F32:
        """[M, 3]."""
        return _positions(self.keys, np.linalg.inv(self.grid_from_world).astype(float))

    @cached_property
    def table(self) -> I32:
        return _hash_table(self.keys)


@dataclass(frozen=True, eq=False)
class Field:
    grids: tuple[Grid, ...]
    """Finest first."""
    values: tuple[F32, ...]
    """[M, 3] for each grid."""

    def __call__(self, positions: F32) -> F32:
        """[N, 3] to [N, 3]. It fades to zero far from the surface that it was fitted on."""
        return self._evaluate(positions)[0]

    def reaches(self, positions: F32) -> Mask:
        return self._evaluate(positions)[1] < 0.5

    def _evaluate(self, positions: F32) -> tuple[F32, F32]:
        """The values [N, 3], and the share [N] of each that no level had a node for."""
        positions = np.ascontiguousarray(positions, np.float32)
        out = np.zeros_like(positions)
        missing = np.ones(len(positions), np.float32)
        levels = [
            (grid.grid_from_world, grid.keys, grid.table, values)
            for grid, values in zip(self.grids, self.values, strict=True)
        ]

        def evaluate(a: int, b: int) -> None:
            for level in levels:
                _add_level(*level, positions[a:b], missing[a:b], out[a:b])

        in_parallel(evaluate, len(positions))
        return out, missing


@kernel
def _positions(keys: I64, world_from_grid: F64) -> F32:
    positions = np.empty((len(keys), 3), np.float32)
    for n in range(len(keys)):
        for row in range(3):
            total = 0.0
            for axis in range(3):
                packed = keys[n] >> axis * _AXIS_BITS & (1 << _AXIS_BITS) - 1
                total += world_from_grid[row, axis] * (packed - (1 << _AXIS_BITS - 1))
            positions[n, row] = total
    return positions


@kernel
def _axis(matrix: F64, axis: int, x: float, y: float, z: float) -> tuple[int, float, int]:
    """A coordinate's part of the key, its fraction, and the step to the next key on this axis."""
    value = matrix[axis, 0] * x + matrix[axis, 1] * y + matrix[axis, 2] * z
    value = min(value, _AXIS_LIMIT) if value > -_AXIS_LIMIT else -_AXIS_LIMIT
    whole, step = np.floor(value), 1 << axis * _AXIS_BITS
    return (int(whole) + (1 << _AXIS_BITS - 1)) * step, value - whole, step


@kernel
def _tetrahedron(
    matrix: F64, x: float, y: float, z: float
) -> tuple[tuple[int, int, int, int], tuple[float, float, float, float]]:
    """Walk from the cube's low corner to its high one, along the largest fraction first."""
    key_u, u, step_u = _axis(matrix, 0, x, y, z)
    key_v, v, step_v = _axis(matrix, 1, x, y, z)
    key_w, w, step_w = _axis(matrix, 2, x, y, z)
    low = key_u + key_v + key_w
    high = low + step_u + step_v + step_w
    most, least = max(u, v, w), min(u, v, w)
    middle = u + v + w - most - least
    first = step_u if u == most else step_v if v == most else step_w
    last = step_w if w == least else step_v if v == least else step_u
    return (low, low + first, high - last, high), (1 - most, most - middle, middle - least, least)


@kernel
def _tetrahedra(positions: F32, matrix: F64) -> tuple[I64, F32]:
    keys = np.empty((len(positions), 4), np.int64)
    weights = np.empty((len(positions), 4), np.float32)
    for n in range(len(positions)):
        corners, shares = _tetrahedron(matrix, positions[n, 0], positions[n, 1], positions[n, 2])
        for k in range(4):
            keys[n, k], weights[n, k] = corners[k], shares[k]
    return keys, weights


@kernel
def _slot(table: I32, keys: I64, key: int) -> int:
    """Where `key` is in the open-addressed `table` of rows of `keys`, or where it would go."""
    mixed = (key ^ key >> 29) * 0x2545F4914F6CDD1D
    slot = mixed >> 32 & len(table) - 1
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = slot + 1 & len(table) - 1
    return slot


@kernel
def _empty_table(count: int) -> I32:
    return np.full(2 << int(np.log2(1.5 * count + 1)), -1, np.int32)


@kernel
def _hash_table(keys: I64) -> I32:
    table = _empty_table(len(keys))
    for row in range(len(keys)):
        table[_slot(table, keys, keys[row])] = row
    return table


@kernel
def _number(repeated: I64) -> tuple[I64, I32]:
    """The distinct keys in order of first use, which keeps neighbours close in memory."""
    table, keys = _empty_table(len(repeated)), np.empty_like(repeated)
    rows, count = np.empty(len(repeated), np.int32), 0
    for n in range(len(repeated)):
        slot = _slot(table, keys, repeated[n])
        if table[slot] < 0:
            table[slot], keys[count] = count, repeated[n]
            count += 1
        rows[n] = table[slot]
    return keys[:count].copy(), rows


@kernel
def _add_level(
    matrix: F64, keys: I64, table: I32, values: F32, positions: F32, missing: F32, out: F32
) -> None:
    for n in range(len(positions)):
        if missing[n] == 0:
            continue
        corners, shares = _tetrahedron(matrix, positions[n, 0], positions[n, 1], positions[n, 2])
        absent = 0.0
        for k in range(4):
            row = table[_slot(table, keys, corners[k])]
            if row < 0:
                absent += shares[k]
            else:
                for c in range(3):
                    out[n, c] += missing[n] * shares[k] * values[row, c]
        missing[n] *= absent
