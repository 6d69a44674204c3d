"""The optimisation."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from impasto.capture import Capture
from impasto.devices import choose_device, repeatable
from impasto.methods.paint import recipe as recipes
from impasto.methods.paint import tiles
from impasto.methods.paint.adam import Adam
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import Critic, PictureCritic, TextCritic
from impasto.methods.paint.crops import Crops
from impasto.methods.paint.recipe import Recipe
from impasto.methods.paint.restraints import ContentLoss, shimmer
from impasto.methods.stage import FINEST, Stage, choose_stroke, stage_for
from impasto.options import Options, Viewing
from impasto.perception.encoder import load_encoder
from impasto.perception.guide import load_guide
from impasto.progress import OnProgress, Progress, ignore
from impasto.rendering.layout import Layout
from impasto.rendering.upright import nearest_axis
from impasto.restyling.restyling import Restyling
from impasto.style import Style

_WARM_START_STEPS = 40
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
    recipe, critic = _critic(style, options, device)
    rows = stage.surface.rows
    canvas = Canvas(stage.surface.positions, capture.colors[rows], stage.pixel, recipe, rng, device)
    with repeatable(device), torch.enable_grad():
        if start:
            _imitate(canvas, torch.from_numpy(start.apply(capture.sample[rows]).colors), recipe)
        steps = round(recipe.steps * stage.effort)
        for done in _paint(canvas, stage, critic, replace(recipe, steps=steps), rng):
            on_progress(
                Progress("Painting", done, steps, lambda: canvas.as_restyling(capture.origin))
            )
        if tiled:
            return _in_tiles(capture, options, canvas, critic, recipe, rng, on_progress)
    return canvas.as_restyling(capture.origin)


def _finest(capture: Capture, layout: Layout) -> float:
    """In default strokes. Tiles allow finer ones, as far as the points can show them."""
    spacing = layout.spacing * (len(capture.positions) / capture.source.summary.finite_count) ** 0.5
    finest = max(2.5 * spacing / layout.stroke_size, 1 / _MOST_TILES_ACROSS)
    return FINEST if capture.scene else min(finest, FINEST)


def _paint(
    canvas: Canvas, stage: Stage, critic: Critic, recipe: Recipe, rng: np.random.Generator
) -> Iterator[int]:
    """Yields the number of steps done."""
    crops = Crops(stage.views, canvas.colors, recipe.crop_sizes, rng)
    keep_content = ContentLoss(recipe, canvas.colors.device)
    for step in _descent(canvas, recipe, recipe.steps):
        count, patches = recipe.crops(step / recipe.steps)
        batch = crops.draw(canvas, count, critic.side(patches))
        (critic(batch) + keep_content(batch) + shimmer(batch)).backward()
        yield step + 1


def _in_tiles(
    capture: Capture,
    options: Options,
    overview: Canvas,
    critic: Critic,
    recipe: Recipe,
    rng: np.random.Generator,
    on_progress: OnProgress,
) -> Restyling:
    """All keep the palette of `overview`, which was fitted to the whole with broad strokes."""
    assert options.stroke_size
    layout, stroke, device = capture.layout(options), options.stroke_size, overview.colors.device
    viewing = Viewing(
        up=nearest_axis(layout.up),
        subject=options.subject or ("terrain" if layout.subject == "terrain" else None),
    )
    places, fitted, extremes = list(tiles.cut(capture, layout, stroke)), [], list[Tensor]()
    for index, tile in enumerate(places):
        part = capture.part(tile.reaches)
        stage = stage_for(part, part.layout(viewing), stroke, rng)
        rows, alike = stage.surface.rows, np.random.default_rng(options.seed)
        canvas = Canvas(
            stage.surface.positions, part.colors[rows], stage.pixel, recipe, alike, device
        )
        canvas.palette = overview.palette
        steps = round(recipe.steps * np.clip(len(rows) / len(overview.colors), 0.25, 1))
        for done in _paint(
            canvas, stage, critic, replace(recipe, steps=steps, palette_rate=0), rng
        ):
            share = round(100 * (index + done / steps))
            on_progress(Progress("Painting tiles", share, 100 * len(places)))
        fitted.append((tile, canvas.grids, canvas.added()))
        extremes += canvas.inputs().aminmax(dim=0)
    with torch.no_grad():
        color_map = overview.palette.as_lattice(torch.stack(extremes))
    return Restyling(capture.origin, color_map, tiles.joined(fitted))


def _critic(style: Style, options: Options, device: torch.device) -> tuple[Recipe, Critic]:
    random = torch.Generator(device).manual_seed(options.seed)
    if style.text is not None:
        recipe, guide = recipes.TEXT[options.quality], load_guide(options.guide, device)
        guide.check_prompt(style.text)
        return recipe, TextCritic(guide, style.text, random)
    assert style.image is not None
    recipe, encoder = recipes.PICTURE[options.quality], load_encoder(options.encoder, device)
    return recipe, PictureCritic(encoder, style.image, random)


def _descent(canvas: Canvas, recipe: Recipe, steps: int) -> Iterator[int]:
    """Yields each step's number, and then takes that step along the gradients left on the canvas.

    The palette moves first and the field joins in, so that strokes form in the style's colours.
    """
    field, palette = Adam(canvas.details.parameters()), Adam(canvas.palette.parameters())
    for step in range(steps):
        yield step
        progress = (step + 0.5) / steps
        field.step(recipe.field_rate * min(progress / 0.15, 1, (1 - progress) / 0.4))
        palette.step(recipe.palette_rate * (1 - progress))


def _imitate(canvas: Canvas, colors: Tensor, recipe: Recipe) -> None:
    """Bring the canvas near to these colours [N, 3], whichever method made them."""
    colors = colors.to(canvas.colors.device)
    everything = torch.arange(len(colors), device=colors.device)
    for _ in _descent(canvas, recipe, _WARM_START_STEPS):
        (canvas(everything) - colors).square().mean().backward()
