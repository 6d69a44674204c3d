"""Sun and sky as many distant lamps, each with a shadow map.

The light at a point is then free of noise and depends on nothing but its position and normal.
"""

import numpy as np

from impasto.arrays import F32, F64
from impasto.geometry.camera import perpendicular, unit
from impasto.jit import in_parallel, kernel
from impasto.synthetic.raycast import RayCaster
from impasto.synthetic.solids import spiral

_TO_SUN = unit(np.array([-0.70, -0.50, 0.56]))
# Linear RGB.
_SUN = np.array([1.45, 1.16, 0.76])
_SKY = np.array([0.52, 0.63, 0.84])
_BOUNCE = np.array([0.17, 0.15, 0.12])
# A weak lamp opposite the sun gives the shaded side its relief.
_TO_FILL, _FILL = unit(np.array([0.45, 0.75, 0.5])), np.array([0.36, 0.31, 0.25])


class _Lamp:
    def __init__(self, caster: RayCaster, corners: F64, toward: F64, color: F64, size: int) -> None:
        """The map has about `size` squared texels, and covers `corners` [N, 3]."""
        side = perpendicular(toward)
        axes = np.stack([side, np.cross(toward, side), -toward])
        local = axes @ corners.T
        extent = np.ptp(local[:2], axis=1)
        self.color, self.toward, self.texel = color, toward, float(extent.prod() ** 0.5 / size)
        low = local.min(axis=1) - 3 * self.texel
        self.frame = np.column_stack([axes, -low]) / self.texel  # [3, 4], world to texels.
        shape = (extent / self.texel).astype(int) + 8
        texels = np.indices((*shape, 1)).reshape(3, -1).T
        depths, _ = caster.cast((texels * self.texel + low) @ axes, -toward * self.texel)
        self.depths = depths.reshape(shape).astype(np.float32)

    def shine(self, at: F64, normals: F64, light: F64) -> None:
        """Add this lamp's share to `light` [N, 3]."""
        _add_light(at, normals, light, self.toward, self.color, self.texel, self.frame, self.depths)


class Daylight:
    def __init__(self, caster: RayCaster, corners: F64) -> None:
        """`corners` [N, 3] are any positions whose convex hull holds the scene."""
        suns, skies = unit(_TO_SUN + 0.03 * spiral(4)), spiral(28, lowest=0.05)
        self._lamps = [_Lamp(caster, corners, to, _SUN / len(suns), 400) for to in suns]
        self._lamps += [_Lamp(caster, corners, to, 2 * _SKY / len(skies), 140) for to in skies]
        self._lamps.append(_Lamp(caster, corners, _TO_FILL, _FILL, 140))

    def falling_on(self, positions: F64, normals: F64) -> F64:
        """[N, 3], the linear colour that white paint would have there."""
        light: F64 = _BOUNCE * (0.75 - 0.45 * normals[:, 2:])

        def shine(start: int, stop: int) -> None:
            for lamp in self._lamps:
                lamp.shine(positions[start:stop], normals[start:stop], light[start:stop])

        in_parallel(shine, len(positions))
        return light


@kernel
def _add_light(
    positions: F64, normals: F64, light: F64, to: F64, color: F64, texel: float, m: F64, depths: F32
) -> None:
    for i in range(len(positions)):
        nx, ny, nz = normals[i, 0], normals[i, 1], normals[i, 2]
        facing = nx * to[0] + ny * to[1] + nz * to[2]
        if facing <= 0:
            continue
        # A step off the surface keeps it from shadowing itself.
        x = positions[i, 0] + texel * nx
        y = positions[i, 1] + texel * ny
        z = positions[i, 2] + texel * nz
        u = m[0, 0] * x + m[0, 1] * y + m[0, 2] * z + m[0, 3]
        v = m[1, 0] * x + m[1, 1] * y + m[1, 2] * z + m[1, 3]
        depth = m[2, 0] * x + m[2, 1] * y + m[2, 2] * z + m[2, 3] - 0.5
        row, column = int(u), int(v)
        lit = 1.0
        if 0 <= row < depths.shape[0] - 1 and 0 <= column < depths.shape[1] - 1:
            for r in range(row, row + 2):
                for c in range(column, column + 2):
                    lit -= (depths[r, c] < depth) * (1 - abs(u - r)) * (1 - abs(v - c))
        for channel in range(3):
            light[i, channel] += facing * lit * color[channel]
