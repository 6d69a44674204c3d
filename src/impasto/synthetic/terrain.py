"""An island in a disc of sea: a cove to the -y side, and a path from there up to a headland."""

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import distance_transform_edt, map_coordinates

from impasto.arrays import F64, Mask
from impasto.synthetic.materials import mix, noise, ramp, rock
from impasto.synthetic.solids import sheet

SEA_RADIUS = 22.0
_CELL = 0.125
_AXIS = np.arange(-SEA_RADIUS, SEA_RADIUS + _CELL, _CELL)
_SIZE = len(_AXIS)
_CELLS = np.stack(np.meshgrid(_AXIS, _AXIS, [0.0], indexing="ij"), axis=-1).reshape(-1, 3)


def sample(values: F64, at: F64) -> F64:
    """[N], one of a terrain's maps below or above the positions `at` [N, 3]."""
    cells = (at[:, :2].T + SEA_RADIUS) / _CELL
    return np.asarray(map_coordinates(values.reshape(_SIZE, _SIZE), cells, order=1, mode="nearest"))


def distance(at: F64, center: F64) -> F64:
    """[N], over the ground."""
    return np.asarray(np.hypot(at[:, 0] - center[0], at[:, 1] - center[1]))


def _distance_to(marked: Mask) -> F64:
    return np.asarray(distance_transform_edt(~marked.reshape(_SIZE, _SIZE)) * _CELL).ravel()


class Terrain:
    """Its maps hold one value for each cell of a square grid. Sea level is z = 0."""

    def __init__(self, rng: np.random.Generator) -> None:
        side = rng.choice([-1, 1])
        self.headland = np.array([side * rng.uniform(3, 7), rng.uniform(5.5, 7.5), 0])
        self.landing = np.array([rng.uniform(-2.5, 2.5), -10.0, 0])
        wild = _CELLS + rng.uniform(0, 200, 3)
        from_cove = distance(_CELLS, self.landing - (0, 5.5, 0))
        self.beach = ramp(from_cove, 11, 6.5)
        self.inland = 16.2 - np.hypot(*_CELLS.T[:2]) + 1.9 * noise(wild, 6, 3) * (1 - self.beach)
        self.inland -= 4.6 * ramp(from_cove, 11, 2)

        from_headland = distance(_CELLS, self.headland)
        top = 2.4 + 1.6 * ramp(_CELLS[:, 1], -8, 8) + 0.5 * noise(wild, 5, 2)
        top += rng.uniform(4, 4.8) * ramp(from_headland + noise(wild, 3), 11.5, 3)
        self.height = top * ramp(self.inland / (2.0 + 6.5 * self.beach), 0, 1)
        self.height += 0.2 * np.clip(self.inland, -4, 1)
        self.level(self.headland, 3.2)

        bends = [(side * 0.5, -5.5, 0), (-side * 1.8, -1, 0), self.headland - (side * 2.5, 4.6, 0)]
        stops = np.array([self.landing, *bends, self.headland - (0, 2.3, 0)])
        self.path = CubicSpline(np.linspace(0, 1, 5), stops)(np.linspace(0, 1, 400))
        trodden = np.zeros((_SIZE, _SIZE), bool)
        trodden[*np.round((self.path[:, :2].T + SEA_RADIUS) / _CELL).astype(int)] = True
        self.from_path = _distance_to(trodden)
        self.offshore = _distance_to(self.height > 0)

    def grounded(self, at: F64) -> F64:
        """`at` [N, 3], moved up or down on to the land or the sea bed."""
        return np.column_stack([at[:, :2], sample(self.height, at)])

    def level(self, center: F64, radius: float) -> None:
        """Flatten a building plot."""
        share = ramp(distance(_CELLS, center), radius + 1.5, radius) * ramp(self.inland, 0.5, 2)
        self.height += share * (sample(self.height, center[None]) - self.height)

    def add_surf(self, center: F64, radius: float) -> None:
        """Let waves break on something that stands in the water."""
        self.offshore = np.minimum(self.offshore, np.abs(distance(_CELLS, center) - radius))

    def triangles(self) -> F64:
        """Land and water as one surface, from a square grid bent into a disc."""
        u, v = np.meshgrid(*[np.linspace(-1, 1, 150)] * 2)
        disc = np.stack([u * np.sqrt(1 - v * v / 2), v * np.sqrt(1 - u * u / 2), 0 * u], axis=-1)
        at = self.grounded(SEA_RADIUS * disc.reshape(-1, 3))
        at[:, 2] = np.maximum(at[:, 2], 0)
        return sheet(at.reshape(disc.shape))

    def material(self, at: F64, normals: F64) -> F64:
        colors, wet = np.empty_like(at), at[:, 2] < 0.01
        colors[wet], colors[~wet] = self._sea(at[wet]), self._land(at[~wet], normals[~wet])
        return colors

    def _sea(self, at: F64) -> F64:
        offshore, swirl, froth = sample(self.offshore, at), noise(at, 2.2, 2), noise(at, 0.35, 2)
        color = mix((0.25, 0.70, 0.68), (0.07, 0.33, 0.53), ramp(offshore + 0.8 * swirl, -1, 5))
        shallows = sample(self.beach, at) * ramp(offshore, 3, 0)
        color = mix(color, (0.55, 0.82, 0.72), 0.8 * shallows)
        waves = noise(at + 0.5 * swirl[:, None], (1.5, 0.45, 1), 3)
        color *= 1 + 0.14 * waves[:, None]
        color = mix(color, (0.62, 0.82, 0.88), 0.6 * ramp(waves, 0.55, 0.95))
        breakers = np.cos(4.2 * (offshore + 0.45 * swirl)) + 0.8 * froth - 0.33 * offshore
        foam = np.maximum(0.8 * ramp(breakers, 0.1, 0.8), ramp(offshore + 0.3 * froth, 0.55, 0.2))
        return mix(color, (0.94, 0.97, 0.97), foam)

    def _land(self, at: F64, normals: F64) -> F64:
        fine, patches, beach = noise(at, 0.22, 2), noise(at, 2.6, 3), sample(self.beach, at)
        color = mix((0.29, 0.47, 0.17), (0.60, 0.66, 0.26), ramp(patches + 0.5 * fine, -1.2, 1.2))
        flowers = ramp(noise(at, 0.16) + 0.5 * noise(at + 40, 2.0), 0.75, 0.9)
        color = mix(color, (0.98, 0.90, 0.50), flowers)
        bare = ramp(sample(self.inland, at) + 0.4 * patches, 1.9, 1.5) * (1 - beach)
        steep = ramp(normals[:, 2] + 0.1 * fine, 0.62, 0.5)
        color = mix(color, rock(at, normals), np.maximum(bare, steep))
        sand = mix((0.70, 0.61, 0.45), (0.92, 0.82, 0.61), ramp(at[:, 2] + 0.08 * fine, 0, 0.3))
        sandy = ramp(beach, 0.3, 0.6) * ramp(at[:, 2] + 0.3 * patches + 0.15 * fine, 1.3, 1.0)
        gravel = np.outer(1 + 0.13 * fine, (0.80, 0.71, 0.55))
        color = mix(color, gravel, ramp(sample(self.from_path, at) + 0.12 * fine, 0.8, 0.6))
        return mix(color, sand, sandy)
