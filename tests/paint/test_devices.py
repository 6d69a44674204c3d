"""The path that a GPU takes: on one if there is one, and always on PyTorch's meta device.

Meta tensors have no values, so a step that reads one back, or mixes devices, raises.
"""

from dataclasses import replace

import numpy as np
import pytest
import shapes
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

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
from impasto.sparse import summed_in_any_order
from impasto.style import Style

META, BALL = torch.device("meta"), impasto.load(shapes.sphere(3000))
PICTURE = np.random.default_rng(0).random((64, 64, 3), np.float32)


def fit(guide, device, dtype, steps):
    rng = np.random.default_rng(0)
    short = replace(recipe.TEXT["normal"], steps=steps, patches=(7,)).on(device)
    stage = choose_stage(BALL, impasto.Options(), rng)
    colors = BALL.colors[stage.surface.rows]
    canvas = Canvas(stage.surface.positions, colors, stage.pixel, short, rng, device)
    style = Style(texts=[("moss", 1)], images=[(PICTURE, 1)])
    random = None if device == META else torch.Generator().manual_seed(0)
    words = GuideCritic(Guide(guide, device, dtype), style, "red", random)
    pictures = EncoderCritic(Encoder("resnet18", device, dtype), style.images, random)
    assert list(paint(canvas, stage, MixedCritic(words, pictures, 1), short, rng))[-1] == steps
    return canvas


class Tape(TorchDispatchMode):
    """Stands in for a CUDA graph: it plays the same operations again, with no Python between."""

    def __init__(self, function, inputs):
        super().__init__()
        self.calls, self.inputs = [], inputs
        with self:
            self.result = function(*inputs)

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.calls.append((operation, (args, kwargs or {}), operation(*args, **kwargs or {})))
        return self.calls[-1][2]

    @torch.no_grad()
    def replay(self, inputs):
        now = {id(old): new for old, new in zip(self.inputs, inputs, strict=True)}

        def current(x):
            return now.get(id(x), x)

        for operation, given, made in self.calls:
            args, kwargs = tree_map_only(torch.Tensor, current, given)
            results = tree_leaves(operation(*args, **kwargs))
            now |= zip(map(id, tree_leaves(made)), results, strict=True)
        return now[id(self.result)]


def test_no_step_copies_to_or_from_the_host(tiny_guide, monkeypatch):
    gradients, tapes = [], []
    monkeypatch.setattr(adam, "adam", lambda _, given, *__, **___: gradients.extend(given))

    def record(self, *inputs):
        tapes.append(Tape(self.function, inputs))
        return tapes[-1].result

    monkeypatch.setattr(Replay, "__call__", record)
    canvas = fit(tiny_guide, META, torch.bfloat16, 2)
    assert len(gradients) == 2 * len(list(canvas.parameters()))
    used = [x for x in tree_leaves(tapes[1].calls) if isinstance(x, torch.Tensor)]
    assert len(used) > 500 and all(x.is_meta for x in used + gradients)


def test_the_losses_can_be_recorded_once_and_replayed(tiny_guide, monkeypatch):
    monkeypatch.setattr("impasto.perception.rounded.is_native", lambda _: False)
    cpu, tapes = torch.device("cpu"), []
    plain = fit(tiny_guide, cpu, torch.float32, 4)()

    def replay(self, *inputs):
        if tapes:
            return tapes[0].replay(inputs)
        tapes.append(Tape(self.function, inputs))
        return tapes[0].result

    monkeypatch.setattr(Replay, "__call__", replay)
    torch.testing.assert_close(fit(tiny_guide, cpu, torch.float32, 4)(), plain)


def test_evaluating_every_node_gives_the_gradients_of_only_the_needed_ones():
    rng, cpu = np.random.default_rng(0), torch.device("cpu")
    canvas = Canvas(BALL.positions, BALL.colors, 0.01, recipe.TEXT["normal"], rng, cpu)
    rows = torch.arange(0, 3000, 7)
    narrow, whole = (
        torch.autograd.grad(colors.square().sum(), list(canvas.details))
        for colors in (canvas(rows), canvas()[rows])
    )
    torch.testing.assert_close(whole, narrow)


@pytest.mark.parametrize("size", [1e-12, 0, 1e6])
def test_sums_do_not_depend_on_their_order(size):
    torch.manual_seed(0)
    values, columns = (
        size * torch.randn(3, 5000) * torch.randn(5000).relu(),
        torch.arange(5000) % 70,
    )
    sums = summed_in_any_order(values, columns, 80)
    assert torch.equal(sums, summed_in_any_order(values.flip(1), columns.flip(0), 80))
    wanted = torch.zeros(3, 80).index_add_(1, columns, values)
    torch.testing.assert_close(sums, wanted, atol=1e-4 * size, rtol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_replayed_steps_give_the_same_colours_as_plain_ones(tiny_guide, monkeypatch):
    monkeypatch.setitem(recipe.TEXT, "normal", replace(recipe.TEXT["normal"], steps=12))

    def colors():
        return impasto.stylize(BALL, text="moss", image=PICTURE, guide=tiny_guide).colors

    replayed = colors()
    assert (replayed == colors()).all()
    monkeypatch.setattr(Replay, "__call__", lambda self, *inputs: self.function(*inputs))
    assert abs(replayed - colors()).mean() < 0.02 * abs(replayed - BALL.colors).mean()
