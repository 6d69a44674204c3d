"""What the splat formats share: each decodes a block to the same columns, and encodes them back."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F32, U8, Mask
from impasto.formats.roles import COLOR, GAUSSIAN, POSITION
from impasto.formats.table import Changes, PatchableTable
from impasto.geometry.gaussians import SCALES as _SCALES
from impasto.geometry.gaussians import SHEEN as _SHEEN
from impasto.geometry.gaussians import TURN as _TURN

SCALES, TURN, SHEEN = GAUSSIAN[_SCALES], GAUSSIAN[_TURN], (GAUSSIAN[_SHEEN],)
FLAT_HARMONIC = 0.28209479177387814
"""A colour is 0.5 plus this times the first coefficient."""
MOST_HELD = 20_000_000
"""Compressed formats are unpacked whole, up to this many splats."""
R = TypeVar("R")


@dataclass(frozen=True, eq=False)
class Splats(Generic[R]):
    """A block. Each array is [N, 3], but for `turns` [N, 4] and `opacities` [N]."""

    raw: R
    """The same rows as the file has them."""
    positions: NDArray[Any]
    colors: NDArray[Any]
    scales: NDArray[Any]
    turns: NDArray[Any]
    opacities: NDArray[Any]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def edited(self, changes: Changes, names: tuple[str, ...]) -> tuple[NDArray[Any], Mask]:
        """The new values [N, K] of some columns, and the rows [N] in which any has changed."""
        rows, columns = np.zeros(len(self.positions), bool), []
        for name in names:
            change = changes.get(name)
            columns.append(
                np.where(change.rows, change.values, self[name]) if change else self[name]
            )
            rows |= change.rows if change else False
        return np.column_stack(columns), rows

    @cached_property
    def _columns(self) -> Mapping[str, NDArray[Any]]:
        sheen = np.ones(len(self.positions), np.float32)
        parts = self.colors.clip(0, 1).T, self.scales.T, self.turns.T, [self.opacities, sheen]
        columns = [*self.positions.T, *(column for part in parts for column in part)]
        return dict(zip(POSITION + COLOR + GAUSSIAN, columns, strict=True))


class SplatsTable(PatchableTable[Splats[R]]):
    added_color = np.dtype(np.float32)
    extras = ("the splats' sizes, turns, opacities and harmonics",)
    columns: Mapping[str, np.dtype[Any]] = dict.fromkeys(POSITION + COLOR + GAUSSIAN, added_color)


def quantized(values: NDArray[Any], most: int = 255) -> NDArray[np.uint32]:
    return np.asarray(np.rint(np.nan_to_num(values)).clip(0, most), np.uint32)


def faded(harmonics: U8, sheen: F32) -> NDArray[np.uint32]:
    """Bytes [N, K], in which 128 is zero, times `sheen` [N, 1]."""
    return quantized(128 + (harmonics - np.float32(128)) * sheen)


def smallest_three(turns: NDArray[Any]) -> tuple[NDArray[np.uint32], NDArray[Any]]:
    """Which part of each quaternion is largest, and the others [N, 3] from -1 to 1."""
    largest = np.abs(turns).argmax(axis=1)
    is_largest = np.arange(4) == largest[:, None]
    factor = np.sign(turns[is_largest]) * 2**0.5 / np.linalg.norm(turns, axis=1).clip(1e-30)
    return largest.astype(np.uint32), turns[~is_largest].reshape(-1, 3) * factor[:, None]


def from_smallest_three(largest: NDArray[Any], others: NDArray[Any]) -> F32:
    turns, others = np.empty((len(largest), 4), np.float32), others * 0.5**0.5
    is_largest = np.arange(4) == largest[:, None]
    turns[~is_largest] = others.ravel()
    turns[is_largest] = np.sqrt((1 - (others**2).sum(axis=1)).clip(0))
    return turns
