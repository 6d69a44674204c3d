"""The optimisation."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from impasto.capture import Capture
from impasto.devices import choose_device, repeatable
from impasto.methods.paint import recipe as recipes
from impasto.methods.paint.adam import Adam
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import Critic, PictureCritic, TextCritic
from impasto.methods.paint.crops import Crops
from impasto.methods.paint.recipe import Recipe
from impasto.methods.paint.restraints import ContentLoss, shimmer
from impasto.methods.stage import choose_stage
from impasto.options import Options
from impasto.perception.encoder import load_encoder
from impasto.perception.guide import load_guide
from impasto.progress import OnProgress, Progress, ignore
from impasto.restyling.restyling import Restyling
from impasto.style import Style

_WARM_START_STEPS = 40


def fit(
    capture: Capture,
    style: Style,
    options: Options,
    *,
    start: Restyling | None = None,
    on_progress: OnProgress = ignore,
) -> Restyling:
    device, rng = choose_device(options.device), np.random.default_rng(options.seed)
    stage = choose_stage(capture, options, rng)
    recipe, critic = _critic(style, options, device)
    rows = stage.surface.rows
    canvas = Canvas(stage.surface.positions, capture.colors[rows], stage.pixel, recipe, rng, device)
    with repeatable(device), torch.enable_grad():
        if start:
            _imitate(canvas, torch.from_numpy(start.apply(capture.sample[rows]).colors), recipe)
        crops = Crops(stage.views, canvas.colors, recipe.crop_sizes, rng)
        keep_content = ContentLoss(recipe, device)
        steps = round(recipe.steps * stage.effort)
        for step in _descent(canvas, recipe, steps):
            count, patches = recipe.crops(step / steps)
            batch = crops.draw(canvas, count, critic.side(patches))
            (critic(batch) + keep_content(batch) + shimmer(batch)).backward()
            on_progress(
                Progress("Painting", step + 1, steps, lambda: canvas.as_restyling(capture.origin))
            )
    return canvas.as_restyling(capture.origin)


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
