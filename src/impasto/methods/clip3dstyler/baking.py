"""Putting decoded views back on the surface, as the field whose renderings are nearest to them."""

import numpy as np
import torch
from torch import Tensor

from impasto.arrays import F32, F64
from impasto.methods.clip3dstyler.cloud import View
from impasto.methods.levels import nested_grids
from impasto.perception.opponent import RGB_FROM_OPPONENT
from impasto.restyling.field import Field
from impasto.restyling.lattice import Lattice
from impasto.restyling.restyling import Restyling
from impasto.sparse import Sparse

_FINEST_CELL = 1.1
"""In pixels of a view."""
_LEVELS = 7
_ROUNDS, _RELAXATION = 3, 1.5
_TRUST = 0.02
"""A node that fills fewer pixels than this leans on the next coarser level."""


class Baker:
    """Holds all that does not depend on the style."""

    def __init__(
        self,
        positions: F32,
        colors: F32,
        pixel: float,
        views: list[View],
        rng: np.random.Generator,
    ) -> None:
        self.colors = torch.from_numpy(colors)
        self.rows = [(view.coverage.flatten() > 0.5).nonzero()[:, 0] for view in views]
        parts = [view.fine[rows] for view, rows in zip(views, self.rows, strict=True)]
        self.pixels = Sparse(
            torch.cat([part.columns for part in parts]),
            torch.cat([part.weights for part in parts]),
            len(colors),
        ).reused()
        cell, cpu = _FINEST_CELL * pixel, torch.device("cpu")
        self.grids, self.lookups = nested_grids(positions, cell, _LEVELS, rng, cpu)
        self.lookups[0] = self.lookups[0].reused()
        self.attention = self.pixels.transposed(torch.ones(len(self.pixels.columns), 1))
        """[N, 1], the pixels that each sample fills."""
        self.masses = self._gathered(self.attention)

    def __call__(self, pictures: list[Tensor], origin: F64) -> Restyling:
        """`pictures` are [3, H, W], one for each view."""
        pairs = zip(pictures, self.rows, strict=True)
        wanted = torch.cat([picture.flatten(1).T.index_select(0, rows) for picture, rows in pairs])
        painted = self.pixels.transposed(wanted) / self.attention.clamp_min(1e-9)
        matrix = self._detail_matrix(painted)
        rest = painted - self.colors @ matrix.T
        shift = (rest * self.attention).sum(dim=0) / self.attention.sum().clamp_min(1e-9)
        kept = self.colors @ matrix.T + shift

        # The normalised transpose alone blurs. Each round adds back what the views still lack.
        levels = self._filled(rest - shift)
        finest, steps = self.lookups[0], _RELAXATION / (self.masses[0] + _TRUST)
        for _ in range(_ROUNDS):
            lack = wanted - self.pixels @ (kept + finest @ levels[0])
            levels[0] += steps * finest.transposed(self.pixels.transposed(lack))

        values = tuple((level @ matrix.inverse().T).numpy() for level in levels)
        reach = np.full(3, 1 + max(np.abs(level).max() for level in values), np.float32)
        corners = Lattice.nodes(-reach, reach, (2, 2, 2)) @ matrix.T.numpy() + shift.numpy()
        return Restyling(origin, Lattice(-reach, reach, corners), Field(tuple(self.grids), values))

    def _detail_matrix(self, painted: Tensor) -> Tensor:
        """[3, 3], how much of the capture's finest detail the style keeps, in light and in hue.

        A colour map carries that share, on to points that are closer together than any node.
        """
        both = torch.cat([self.colors, painted], dim=1)
        smooth = self.lookups[0].transposed(both * self.attention) / self.masses[0].clamp_min(1e-9)
        to_opponent = RGB_FROM_OPPONENT.inverse()
        before, after = (x @ to_opponent.T for x in (both - self.lookups[0] @ smooth).chunk(2, 1))
        weighted = before * self.attention
        gains = (weighted * after).sum(dim=0) / (weighted * before).sum(dim=0).clamp_min(1e-9)
        return RGB_FROM_OPPONENT * gains.clamp(0.1, 1.5) @ to_opponent

    def _gathered(self, values: Tensor) -> list[Tensor]:
        """The sums of the samples' values [N, C] at the nodes of each level."""
        return [values := lookup.transposed(values) for lookup in self.lookups]

    def _filled(self, values: Tensor) -> list[Tensor]:
        """Their means over what the views show. Unseen nodes take them from further off."""
        sums = self._gathered(values * self.attention)
        levels = [sums[-1] / (self.masses[-1] + _TRUST)]
        for level in reversed(range(_LEVELS - 1)):
            around = self.lookups[level + 1] @ levels[0]
            levels.insert(0, (sums[level] + _TRUST * around) / (self.masses[level] + _TRUST))
        return levels
