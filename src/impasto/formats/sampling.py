"""A uniform sample from a stream of unknown length."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F64


class Reservoir:
    """Gives each row a seeded random key and keeps the `size` lowest, in stream order.

    The choice does not depend on how the stream is cut into blocks, and has no period that could
    beat against scan lines.
    """

    def __init__(self, size: int) -> None:
        self._size = size
        self._random = np.random.default_rng(0)
        self._cutoff = 1.0
        self._keys: list[F64] = []
        self._parts: list[dict[str, NDArray[Any]]] = []

    def add(self, count: int, arrays: Mapping[str, NDArray[Any]]) -> None:
        keys = self._random.random(count)
        rows = np.flatnonzero(keys < self._cutoff)
        self._keys.append(keys[rows])
        self._parts.append({name: values[rows] for name, values in arrays.items()})
        if sum(map(len, self._keys)) > 2 * self._size:
            self._shrink()

    def sample(self) -> dict[str, NDArray[Any]]:
        self._shrink()
        return self._parts[0]

    def _shrink(self) -> None:
        keys = np.concatenate(self._keys)
        if len(keys) > self._size:
            self._cutoff = np.partition(keys, self._size)[self._size]
        rows = np.flatnonzero(keys < self._cutoff)
        self._keys = [keys[rows]]
        self._parts = [
            {
                name: np.concatenate([part[name] for part in self._parts])[rows]
                for name in self._parts[0]
            }
        ]
