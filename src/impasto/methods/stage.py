"""The surface and the views that one fit works on."""

from dataclasses import dataclass

import numpy as np

from impasto.capture import Capture
from impasto.errors import InputError
from impasto.options import Options
from impasto.rendering.layout import STROKE_PIXELS, Layout
from impasto.rendering.surface import Surface
from impasto.rendering.viewpoints import Views, choose_views

FINEST, _COARSEST = 0.4, 4.0
"""The range of stroke sizes, in defaults. Finer needs too many views; coarser leaves no crop."""


@dataclass(frozen=True, eq=False)
class Stage:
    surface: Surface
    views: Views
    pixel: float
    """The width of a view's pixel on the surface."""
    effort: float
    """How many times the usual number of strokes there are to paint; at least 1."""


def choose_stage(
    capture: Capture, options: Options, rng: np.random.Generator, *, views: int = 28
) -> Stage:
    """With at most so many views, or up to twice as many for fine strokes."""
    layout = capture.layout(options)
    return stage_for(capture, layout, choose_stroke(capture, options), rng, views=views)


def choose_stroke(capture: Capture, options: Options, *, finest: float = FINEST) -> float:
    """`finest` is in defaults."""
    usual = capture.layout(options).stroke_size
    least, most = (float(f"{k * usual:.2g}") for k in (finest, _COARSEST))
    if not least <= (stroke := options.stroke_size or usual) <= most:
        raise InputError(
            f"--stroke-size {stroke:g}: does not suit the size of {capture.name}. "
            f"Give a length between {least:g} and {most:g}."
        )
    return stroke


def stage_for(
    capture: Capture, layout: Layout, stroke: float, rng: np.random.Generator, *, views: int = 28
) -> Stage:
    pixel, effort = stroke / STROKE_PIXELS, max((layout.stroke_size / stroke) ** 2, 1.0)
    surface = capture.coarse_surface(pixel)
    chosen = choose_views(surface, layout, pixel, rng, most=round(views * min(effort, 2)))
    return Stage(surface, chosen, pixel, effort)
