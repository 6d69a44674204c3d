"""A capture with a restyling on it."""

from functools import cached_property

import numpy as np

from impasto.arrays import F32, F64
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.geometry.points import Points
from impasto.options import Finish, Viewing
from impasto.rendering.layout import Layout
from impasto.rendering.surface import Surface
from impasto.restyling.restyling import Restyling
from impasto.restyling.texture import TextureOnly
from impasto.selection import Selection

NO_TEXTURE = "--keep-colors: psnet gives colours and shape, but no texture. Use --method paint."


class Restyled(Capture):
    """Points are restyled only as they are read or saved."""

    def __init__(
        self, original: Capture, restyling: Restyling, finish: Finish, selection: Selection | None
    ) -> None:
        super().__init__(original.source, original.scene)
        if finish.keep_colors and not restyling.field:
            raise InputError(NO_TEXTURE)
        self.original, self.restyling = original, restyling
        self._finish, self._selection = finish, selection

    @property
    def has_color(self) -> bool:
        return self.original.has_color or self._recolors

    @cached_property
    def origin(self) -> F64:
        return self.original.origin

    @cached_property
    def surface(self) -> Surface:
        return self.coarse_surface(0.0) if self.restyling.warp else self.original.surface

    def layout(self, viewing: Viewing) -> Layout:
        """The original's, since new colours would mislead the estimate of up."""
        layout = self.original.layout(viewing)
        return layout.framing(self.positions, self.colors) if self.restyling.warp else layout

    @property
    def moves(self) -> bool:
        return self.original.moves or (self._finish.strength > 0 and bool(self.restyling.warp))

    def edit(self, points: Points) -> Points:
        points = self.original.edit(points)
        return self._applied(points, self._selection(points) if self._selection else 1.0)

    @cached_property
    def edited_sample(self) -> Points:
        shares = self._selection.on_sample if self._selection else 1.0
        return self._applied(self.original.edited_sample, shares)

    @property
    def _recolors(self) -> bool:
        return self._finish.strength > 0 and bool(self.restyling.color_map or self.restyling.field)

    def _applied(self, points: Points, shares: float | F32) -> Points:
        if not self._finish.strength:
            return points
        if self._recolors:
            points = self.original.colored(points)
        return self.restyling.apply(points, self._finish.strength * shares, self._texture)

    @cached_property
    def _texture(self) -> TextureOnly | None:
        if not self._finish.keep_colors:
            return None
        rows = slice(None, None, len(self.original.colors) // 50_000 + 1)
        local = self.original.sample.positions[rows] - self.restyling.origin
        old = self.original.colors[rows]
        return TextureOnly.from_colors(old, self.restyling.colors(local.astype(np.float32), old))
