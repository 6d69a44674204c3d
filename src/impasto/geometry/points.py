"""Points as files hold them: a whole cloud, a sample of one, or a chunk of a stream."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F32, F64, I64, Mask


@dataclass(frozen=True, eq=False)
class Points:
    positions: F64
    """[N, 3], in the file's own frame and units. Rows may be NaN."""
    colors: F32 | None = None
    """[N, 3], sRGB in 0..1."""
    normals: F32 | None = None
    """[N, 3]."""
    fields: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """Every other per-point value, under the name that the file gives it."""

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice | Mask | I64) -> "Points":
        return Points(
            self.positions[rows],
            None if self.colors is None else self.colors[rows],
            None if self.normals is None else self.normals[rows],
            {name: values[rows] for name, values in self.fields.items()},
        )

    def finite(self) -> Mask:
        """[N], false for the placeholder rows of an organised cloud."""
        x, y, z = self.positions.T
        return np.asarray(np.isfinite(x + y + z))
