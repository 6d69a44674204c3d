"""The optimisation of one canvas."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from impasto.methods.paint.adam import Adam
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import Critic
from impasto.methods.paint.crops import Batch, Crops
from impasto.methods.paint.recipe import Recipe
from impasto.methods.paint.replay import Replay
from impasto.methods.paint.restraints import ContentLoss, shimmer
from impasto.methods.stage import Stage

_WARM_START_STEPS = 40


def paint(
    canvas: Canvas, stage: Stage, critic: Critic, recipe: Recipe, rng: np.random.Generator
) -> Iterator[int]:
    """Yields the number of steps done."""
    crops = Crops(stage.views, canvas.colors, recipe.crop_sizes, rng)
    keep_content = ContentLoss(recipe, canvas.colors.device)

    def gradient(painted: Tensor, *rest: Tensor) -> Tensor:
        batch = Batch(painted.detach().requires_grad_(), *rest)
        loss = critic(batch) + keep_content(batch) + shimmer(batch)
        return torch.autograd.grad(loss, batch.painted)[0]

    judge = Replay(gradient, critic.random)
    for step in _descent(canvas, recipe, recipe.steps):
        count, patches = recipe.crops(step / recipe.steps)
        painted, *rest = crops.draw(canvas, count, critic.side(patches))
        painted.backward(judge(painted.detach(), *rest))
        yield step + 1


def imitate(canvas: Canvas, colors: Tensor, recipe: Recipe) -> None:
    """Bring the canvas near to these colours [N, 3], whichever method made them."""
    colors = colors.to(canvas.colors.device)
    for _ in _descent(canvas, recipe, _WARM_START_STEPS):
        (canvas() - colors).square().mean().backward()


def _descent(canvas: Canvas, recipe: Recipe, steps: int) -> Iterator[int]:
    """Yields each step's number, and then takes that step along the gradients left on the canvas.

    The palette moves first and the field joins in, so that strokes form in the style's colours.
    """
    field, palette = Adam(canvas.details.parameters()), Adam(canvas.palette.parameters())
    for step in range(steps):
        yield step
        progress = (step + 0.5) / steps
        field.step(recipe.field_rate * min(progress / 0.05, 1, (1 - progress) / 0.7))
        palette.step(recipe.palette_rate * (1 - progress))
