"""The path that a GPU takes, run on PyTorch's meta device.

Its tensors have no values, so a step that reads one back, or mixes devices, raises.
"""

from dataclasses import replace

import numpy as np
import pytest
import shapes
import torch

import impasto
from impasto.methods.paint import adam, recipe
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.critics import MixedCritic, PictureCritic, TextCritic
from impasto.methods.paint.descent import paint
from impasto.methods.stage import choose_stage
from impasto.perception.encoder import Encoder
from impasto.perception.guide import Guide
from impasto.sparse import Sparse

META, BALL = torch.device("meta"), impasto.load(shapes.sphere(3000))


def test_no_step_copies_to_the_host(tiny_guide, monkeypatch):
    gradients = []
    monkeypatch.setattr(adam, "adam", lambda _, given, *__, **___: gradients.extend(given))
    rng, short = np.random.default_rng(0), replace(recipe.TEXT["normal"], steps=3).on(META)
    stage = choose_stage(BALL, impasto.Options(), rng)
    colors = BALL.colors[stage.surface.rows]
    canvas = Canvas(stage.surface.positions, colors, stage.pixel, short, rng, META)
    words = TextCritic(Guide(tiny_guide, META, torch.bfloat16), [("moss", 1)], "red", None)
    image = rng.random((64, 64, 3), np.float32)
    pictures = PictureCritic(Encoder("resnet18", META, torch.bfloat16), [(image, 1)], None)
    assert list(paint(canvas, stage, MixedCritic(words, pictures, 1), short, rng)) == [1, 2, 3]
    assert len(gradients) == 3 * len(list(canvas.parameters()))
    assert all(gradient.is_meta for gradient in gradients)


def test_evaluating_every_node_gives_what_the_needed_ones_do(monkeypatch):
    monkeypatch.setitem(recipe.PICTURE, "normal", replace(recipe.PICTURE["normal"], steps=2))
    image = np.random.default_rng(0).random((64, 64, 3))
    narrow = impasto.stylize(BALL, image=image).colors
    monkeypatch.setattr(Sparse, "narrowed", lambda self: (self, torch.arange(self.width)))
    assert impasto.stylize(BALL, image=image).colors == pytest.approx(narrow, abs=0.01)
