"""Smooth displacements of 3-space: an affine map plus Gaussian bumps on the cloud.

Every function of the basis is a product of three profiles, one along each axis, that are linear
between the nodes of a lattice. So the lattice that is saved is exactly the map that was optimised.
"""

from dataclasses import dataclass

import numpy as np

from impasto.arrays import F32, F64
from impasto.methods.psnet.cells import Cells
from impasto.restyling.lattice import Lattice

_NARROWEST = 1.0
"""The least standard deviation of a bump, in steps of the lattice."""
_AFFINE_RIDGE, _BUMP_RIDGE = 1e-6, 1e-3
"""These slow down the combinations that hardly move the cells, and could be wild between them."""


@dataclass(frozen=True)
class Grid:
    """The cube from -`reach` to `reach`, with `nodes` along each side."""

    reach: float
    nodes: int

    @property
    def step(self) -> float:
        return 2 * self.reach / (self.nodes - 1)


@dataclass(frozen=True, eq=False)
class Basis:
    """Nearly orthonormal on the cloud: coefficients of norm r move it by about r on average."""

    grid: Grid
    profiles: F32
    """[3, nodes, K]."""
    mixing: F32
    """[K, K], from the orthonormal functions to the products of profiles."""

    @classmethod
    def on(cls, cells: Cells, centers: F32, grid: Grid) -> "Basis":
        """With a bump at each of `centers` [K - 4, 3], as wide as the gaps to its neighbours."""
        gaps = np.sort(np.linalg.norm(centers[:, None] - centers, axis=-1), axis=1)
        widths = np.maximum(gaps[:, :5].sum(axis=1) / 4, _NARROWEST * grid.step)
        ticks = np.linspace(-grid.reach, grid.reach, grid.nodes, dtype=np.float32)
        profiles = np.ones((3, grid.nodes, 4 + len(centers)), np.float32)
        profiles[range(3), :, range(1, 4)] = ticks - (cells.weights * cells.centers).sum(0)[:, None]
        offsets = (ticks[:, None] - centers.T[:, None]) / widths
        profiles[..., 4:] = np.exp(-np.minimum(offsets**2 / 2, 20))  # Clear of slow denormals.
        products: F64 = _products(profiles, grid, cells.centers).astype(np.float64)
        ridge = np.diag([_AFFINE_RIDGE] * 4 + [_BUMP_RIDGE] * len(centers))
        overlap = products.T @ (products * cells.weights) + ridge
        return cls(grid, profiles, np.linalg.inv(np.linalg.cholesky(overlap)).T.astype(np.float32))

    def zeros(self) -> F32:
        """[K, 3], the coefficients that move nothing."""
        return np.zeros((len(self.mixing), 3), np.float32)

    def at(self, values: F32) -> F32:
        """[N, K], which times the coefficients is the displacement of `values` [N, 3]."""
        return _products(self.profiles, self.grid, values) @ self.mixing

    def nearest(self, values: F32, displacements: F32) -> F32:
        """[K, 3], the coefficients that best give `displacements` [N, 3] at `values` [N, 3]."""
        design = self.at(values)
        overlap = design.T @ design + 0.01 * len(values) * np.eye(design.shape[1])
        return np.linalg.solve(overlap, 1.01 * design.T @ displacements).astype(np.float32)

    def lattice(self, coefficients: F32) -> Lattice:
        """The displacement, anywhere."""
        x, y, z = self.profiles
        nodes, count = x.shape
        columns = z.T[:, :, None] * (self.mixing @ coefficients)[:, None]  # [K, nodes, 3]
        values = (x[:, None] * y).reshape(-1, count) @ columns.reshape(count, -1)
        corner = np.full(3, self.grid.reach, np.float32)
        return Lattice(-corner, corner, values.reshape(nodes, nodes, nodes, 3))


def _products(profiles: F32, grid: Grid, values: F32) -> F32:
    """[N, K]."""
    places = ((values.T + grid.reach) / grid.step).clip(0, grid.nodes - 1)
    below = np.minimum(np.floor(places), grid.nodes - 2)
    products = np.ones((len(values), profiles.shape[2]), np.float32)
    for profile, node, share in zip(profiles, below.astype(int), places - below, strict=True):
        products *= profile[node] + share[:, None] * np.diff(profile, axis=0)[node]
    return products
