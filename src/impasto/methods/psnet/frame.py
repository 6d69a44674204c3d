"""The frame that the network sees: y up, with positions and colours in -1..1."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from impasto.arrays import F32, F64

_STRAY_SHARE = 0.001
"""This share of the points may lie beyond each face of the cube, so strays do not set the scale."""
_MEASURED = 50_000


@dataclass(frozen=True, eq=False)
class Frame:
    center: F64
    """[3], in the file's frame."""
    radius: float
    """The length, in the file's units, of one unit of the network's."""
    network_from_file: F64
    """[3, 3], a rotation."""

    @classmethod
    def around(cls, positions: F64, up: ArrayLike = (0, 1, 0)) -> "Frame":
        """The frame in which `positions` [N, 3] are upright, centred and 2 units long."""
        rotation = _upright(np.asarray(up, np.float64))
        turned = (positions[:: len(positions) // _MEASURED + 1] - positions[0]) @ rotation.T
        low, high = np.quantile(turned, [_STRAY_SHARE, 1 - _STRAY_SHARE], axis=0)
        length = (high - low).max() or np.ptp(positions, axis=0).max() or 1.0
        return cls(positions[0] + (low + high) / 2 @ rotation, float(length) / 2, rotation)

    def to_network(self, positions: F64) -> F32:
        """[N, 3]."""
        turned = (positions - self.center) @ (self.network_from_file.T / self.radius)
        return turned.astype(np.float32)

    def to_file(self, displacements: F32) -> F64:
        """[..., 3], vectors of the network's frame in the file's axes and units."""
        return np.asarray(displacements @ (self.network_from_file * self.radius))


def signed(colors: F32) -> F32:
    """sRGB in 0..1 to the network's -1..1."""
    return colors * 2 - 1


def _upright(up: F64) -> F64:
    """The least rotation that takes the unit vector `up` to y."""
    if up[1] < -0.9999:
        half_turn = np.diag([1.0, -1.0, -1.0])
        return np.asarray(_upright(half_turn @ up) @ half_turn)
    y = np.array([0.0, 1.0, 0.0])
    twist = np.outer(y, up) - np.outer(up, y)
    return np.asarray(np.eye(3) + twist + twist @ twist / (1 + up[1]))
