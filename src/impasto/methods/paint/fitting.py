"""From a capture and a style to the views, the critic and the canvas that a fit needs."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch

from impasto.capture import Capture
from impasto.devices import choose_device, repeatable
from impasto.methods.paint import recipe as recipes
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import choose_critic
from impasto.methods.paint.descent import imitate, paint
from impasto.methods.paint.tiles import paint_in_tiles
from impasto.methods.stage import FINEST, choose_stroke, stage_for
from impasto.options import Options
from impasto.progress import OnProgress, Progress, ignore
from impasto.rendering.layout import Layout
from impasto.restyling.restyling import Restyling
from impasto.style import Style

_MOST_TILES_ACROSS = 12


def fit(
    capture: Capture,
    style: Style,
    options: Options,
    *,
    start: Restyling | None = None,
    on_progress: OnProgress = ignore,
) -> Restyling:
    device, rng = choose_device(options.device), np.random.default_rng(options.seed)
    layout = capture.layout(options)
    stroke = choose_stroke(capture, options, finest=_finest(capture, layout))
    tiled = stroke < 0.95 * FINEST * layout.stroke_size
    stage = stage_for(capture, layout, layout.stroke_size if tiled else stroke, rng)
    recipe = (recipes.TEXT if style.texts else recipes.PICTURE)[options.quality].on(device)
    critic = choose_critic(style, options, device)
    rows = stage.surface.rows
    canvas = Canvas(stage.surface.positions, capture.colors[rows], stage.pixel, recipe, rng, device)
    result = partial(canvas.as_restyling, capture.origin, critic.leaning)
    with repeatable(), torch.enable_grad():
        if start:
            imitate(canvas, torch.from_numpy(start.apply(capture.sample[rows]).colors), recipe)
        steps = round(recipe.steps * stage.effort)
        for done in paint(canvas, stage, critic, replace(recipe, steps=steps), rng):
            on_progress(Progress("Painting", done, steps, result))
        if tiled:
            return paint_in_tiles(capture, options, canvas, critic, recipe, rng, on_progress)
    return result()


def _finest(capture: Capture, layout: Layout) -> float:
    """In default strokes. Tiles allow finer ones, as far as the points can show them."""
    spacing = layout.spacing * (len(capture.positions) / capture.source.summary.finite_count) ** 0.5
    finest = max(2.5 * spacing / layout.stroke_size, 1 / _MOST_TILES_ACROSS)
    return FINEST if capture.scene else min(finest, FINEST)
