"""Points as files hold them: a whole cloud, a sample of one, or a chunk of a stream."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F32, F64, I64, Mask

LUMA = (0.299, 0.587, 0.114)
"""The weights of red, green and blue in luminance."""
RADIUS = "disc_radius"
"""The field in which a reconstructed cloud says how much surface each point stands for."""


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
    gaussians: F32 | None = None
    """[N, 9], for splats: see `impasto.geometry.gaussians`."""

    @classmethod
    def concatenate(cls, chunks: Sequence["Points"]) -> "Points":
        def join(parts: list[Any]) -> Any:
            return None if parts[0] is None else np.concatenate(parts)

        return cls(
            join([chunk.positions for chunk in chunks]),
            join([chunk.colors for chunk in chunks]),
            join([chunk.normals for chunk in chunks]),
            {name: join([chunk.fields[name] for chunk in chunks]) for name in chunks[0].fields},
            join([chunk.gaussians for chunk in chunks]),
        )

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, rows: slice | Mask | I64) -> "Points":
        return Points(
            self.positions[rows],
            None if self.colors is None else self.colors[rows],
            None if self.normals is None else self.normals[rows],
            {name: values[rows] for name, values in self.fields.items()},
            None if self.gaussians is None else self.gaussians[rows],
        )

    def finite(self) -> Mask:
        """[N], false for the placeholder rows of an organised cloud."""
        x, y, z = np.isfinite(self.positions).T
        return np.asarray(x & y & z)
