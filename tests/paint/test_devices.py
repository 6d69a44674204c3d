"""The path that a GPU takes: on one if there is one, and always on PyTorch's meta device.

Meta tensors have no values, so a step that reads one back, or mixes devices, raises.
"""

from dataclasses import replace

import numpy as np
import pytest
import shapes
import torch

import impasto
from impasto.methods.paint import adam, recipe
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import MixedCritic
from impasto.methods.paint.descent import paint
from impasto.methods.paint.encoder_critic import EncoderCritic
from impasto.methods.paint.guide_critic import GuideCritic
from impasto.methods.paint.replay import Replay
from impasto.methods.stage import choose_stage
from impasto.perception.encoder import Encoder
from impasto.perception.guide import Guide
from impasto.sparse import Sparse
from impasto.style import Style

META, BALL = torch.device("meta"), impasto.load(shapes.sphere(3000))
PICTURE = np.random.default_rng(0).random((64, 64, 3), np.float32)
on_a_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def test_no_step_copies_to_the_host(tiny_guide, monkeypatch):
    gradients = []
    monkeypatch.setattr(adam, "adam", lambda _, given, *__, **___: gradients.extend(given))
    rng, short = np.random.default_rng(0), replace(recipe.TEXT["normal"], steps=3).on(META)
    stage = choose_stage(BALL, impasto.Options(), rng)
    colors = BALL.colors[stage.surface.rows]
    canvas = Canvas(stage.surface.positions, colors, stage.pixel, short, rng, META)
    style = Style(texts=[("moss", 1)], images=[(PICTURE, 1)])
    words = GuideCritic(Guide(tiny_guide, META, torch.bfloat16), style, "red", None)
    pictures = EncoderCritic(Encoder("resnet18", META, torch.bfloat16), style.images, None)
    assert list(paint(canvas, stage, MixedCritic(words, pictures, 1), short, rng)) == [1, 2, 3]
    assert len(gradients) == 3 * len(list(canvas.parameters()))
    assert all(gradient.is_meta for gradient in gradients)


def test_evaluating_every_node_gives_the_gradients_of_only_the_needed_ones():
    rng, cpu = np.random.default_rng(0), torch.device("cpu")
    canvas = Canvas(BALL.positions, BALL.colors, 0.01, recipe.TEXT["normal"], rng, cpu)
    rows = torch.arange(0, 3000, 7)
    narrow, whole = (
        torch.autograd.grad(colors.square().sum(), list(canvas.details))
        for colors in (canvas(rows), canvas()[rows])
    )
    torch.testing.assert_close(whole, narrow)


@on_a_gpu
@pytest.mark.parametrize("size", [1e-12, 0, 1e6])
def test_a_gpu_sums_a_transposed_product_as_the_cpu_does(size):
    torch.manual_seed(0)
    weights = torch.randn(5000, 4).relu()
    matrix = Sparse(torch.randint(70, (5000, 4), dtype=torch.int32), weights, 80)
    values = size * torch.randn(5000, 3)
    there = matrix.to(torch.device("cuda")).transposed(values.cuda())
    torch.testing.assert_close(there.cpu(), matrix.transposed(values), atol=1e-4 * size, rtol=0)


@on_a_gpu
def test_replayed_steps_give_the_same_colours_as_plain_ones(tiny_guide, monkeypatch):
    monkeypatch.setitem(recipe.TEXT, "normal", replace(recipe.TEXT["normal"], steps=12))

    def colors():
        return impasto.stylize(BALL, text="moss", image=PICTURE, guide=tiny_guide).colors

    replayed = colors()
    assert (replayed == colors()).all()
    monkeypatch.setattr(Replay, "__call__", lambda self, *inputs: self.function(*inputs))
    assert abs(replayed - colors()).mean() < 0.02 * abs(replayed - BALL.colors).mean()
