"""What `paint` optimises: a colour field over the surface, and a palette shared by all of it."""

import numpy as np
import torch
from torch import Tensor, nn

from impasto.arrays import F32, F64
from impasto.methods.levels import nested_grids
from impasto.methods.paint.brightness import gamma
from impasto.methods.paint.palette import Palette
from impasto.methods.paint.recipe import Recipe
from impasto.perception.opponent import RGB_FROM_OPPONENT
from impasto.restyling.field import Field
from impasto.restyling.restyling import Restyling


class Canvas(nn.Module):
    """Each level of the field adds its own detail to what the next coarser one gives."""

    def __init__(
        self,
        positions: F32,
        colors: F32,
        pixel: float,
        recipe: Recipe,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        super().__init__()
        self.colors = torch.from_numpy(colors).to(device)
        self.palette = Palette(self.colors, rng)
        self.grids, self.lookups = nested_grids(
            positions, recipe.finest_cell * pixel, len(recipe.luminance_gains), rng, device
        )
        self.details = nn.ParameterList(
            torch.zeros(len(grid.keys), 3, device=device) for grid in self.grids
        )
        gains = torch.tensor([recipe.luminance_gains, recipe.chroma_gains, recipe.chroma_gains]).T
        self.mixers = (gains[:, :, None] * RGB_FROM_OPPONENT.T).to(device)  # [levels, 3, 3]

    def forward(self, samples: Tensor | None = None) -> Tensor:
        """The colours [S, 3] of all samples, or of these from just the nodes that they need."""
        if samples is None:
            return self.palette.forward(self._inputs(self._levels()))
        rows, steps = samples, []
        for lookup in self.lookups:
            matrix, rows = lookup[rows].compacted()
            steps.append((matrix, rows))
        values = torch.zeros((), device=samples.device)
        for level, (matrix, rows) in reversed(list(enumerate(steps))):
            values = matrix @ (
                values + self.details[level].index_select(0, rows) @ self.mixers[level]
            )
        return self.palette.forward(self.colors.index_select(0, samples) + values)

    @torch.no_grad()
    def as_restyling(self, origin: F64, leaning: Tensor) -> Restyling:
        levels = self._levels()
        field = Field(tuple(self.grids), tuple(values.cpu().numpy() for values in levels))
        inputs = self._inputs(levels)
        color_map = self.palette.as_lattice(inputs, gamma(self.palette(inputs), leaning))
        return Restyling(origin, color_map, field)

    @torch.no_grad()
    def inputs(self) -> Tensor:
        """[N, 3], what the palette is given at every sample."""
        return self._inputs(self._levels())

    @torch.no_grad()
    def added(self) -> list[F32]:
        """The detail [M, 3] that each level adds at its nodes."""
        return [(d @ m).cpu().numpy() for d, m in zip(self.details, self.mixers, strict=True)]

    def _inputs(self, levels: list[Tensor]) -> Tensor:
        return self.colors + self.lookups[0] @ levels[0]

    def _levels(self) -> list[Tensor]:
        """The field's whole value [M, 3] at the nodes of each level, finest first."""
        levels = [self.details[-1] @ self.mixers[-1]]
        for level in reversed(range(len(self.grids) - 1)):
            coarse = self.lookups[level + 1] @ levels[0]
            levels.insert(0, torch.addmm(coarse, self.details[level], self.mixers[level]))
        return levels
