"""The path that a GPU takes, run on PyTorch's meta device.

Its tensors have no values, so a step that reads one back, or mixes devices, raises.
"""

from dataclasses import replace

import numpy as np
import shapes
import torch

import impasto
from impasto.methods.paint import adam, recipe
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import MixedCritic
from impasto.methods.paint.descent import paint
from impasto.methods.paint.encoder_critic import EncoderCritic
from impasto.methods.paint.guide_critic import GuideCritic
from impasto.methods.stage import choose_stage
from impasto.perception.encoder import Encoder
from impasto.perception.guide import Guide
from impasto.sparse import Sparse
from impasto.style import Style

META, BALL = torch.device("meta"), impasto.load(shapes.sphere(3000))


def test_no_step_copies_to_the_host(tiny_guide, monkeypatch):
    gradients = []
    monkeypatch.setattr(adam, "adam", lambda _, given, *__, **___: gradients.extend(given))
    rng, short = np.random.default_rng(0), replace(recipe.TEXT["normal"], steps=3).on(META)
    stage = choose_stage(BALL, impasto.Options(), rng)
    colors = BALL.colors[stage.surface.rows]
    canvas = Canvas(stage.surface.positions, colors, stage.pixel, short, rng, META)
    style = Style(texts=[("moss", 1)], images=[(rng.random((64, 64, 3), np.float32), 1)])
    words = GuideCritic(Guide(tiny_guide, META, torch.bfloat16), style, "red", None)
    pictures = EncoderCritic(Encoder("resnet18", META, torch.bfloat16), style.images, None)
    assert list(paint(canvas, stage, MixedCritic(words, pictures, 1), short, rng)) == [1, 2, 3]
    assert len(gradients) == 3 * len(list(canvas.parameters()))
    assert all(gradient.is_meta for gradient in gradients)


def test_evaluating_every_node_gives_the_gradients_of_only_the_needed_ones(monkeypatch):
    rng, cpu = np.random.default_rng(0), torch.device("cpu")
    canvas = Canvas(BALL.positions, BALL.colors, 0.01, recipe.TEXT["normal"], rng, cpu)

    def gradients():
        loss = canvas(torch.arange(0, 3000, 7)).square().sum()
        return torch.autograd.grad(loss, list(canvas.details))

    narrow = gradients()
    monkeypatch.setattr(Sparse, "narrowed", lambda self: (self, torch.arange(self.width)))
    torch.testing.assert_close(gradients(), narrow)
