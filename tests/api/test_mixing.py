"""Several styles at once, through each method."""

from dataclasses import replace

import numpy as np
import pytest
import shapes
import torch
from PIL import Image

import impasto
from impasto.api.mixtures import load_style
from impasto.cli import main
from impasto.methods.paint import recipe
from impasto.methods.paint.guide_critic import GuideCritic
from impasto.options import DEFAULT_GUIDE
from impasto.perception.guide import load_guide
from impasto.style import Style

BALL = impasto.load(shapes.sphere(8000))
GRAIN = np.random.default_rng(0).uniform(0, 0.2, (64, 64, 1))
RED, BLUE = GRAIN + np.array([0.75, 0.1, 0.1]), GRAIN + np.array([0.1, 0.1, 0.75])
LAVA, ICE = "molten lava and glowing embers", "frozen ice and frost crystals"


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    for recipes in recipe.TEXT, recipe.PICTURE:
        monkeypatch.setitem(recipes, "normal", replace(recipes["normal"], steps=12))


def warmth(**style):
    red, _, blue = impasto.stylize(BALL, **style).colors.mean(axis=0)
    return red - blue


@pytest.mark.parametrize(
    ("method", "kind", "warm", "cold"),
    [
        ("paint", "image", RED, BLUE),
        ("psnet", "image", RED, BLUE),
        ("clip3dstyler", "text", LAVA, ICE),
    ],
    ids=["paint", "psnet", "clip3dstyler"],
)
def test_weights_lean_the_result_each_way(method, kind, warm, cold):
    more, even, less = (
        warmth(method=method, **{kind: [(warm, share), (cold, 2)]}) for share in (6, 2, 0.6)
    )
    assert more > even + 0.02 > less + 0.04


@pytest.mark.parametrize("scale", [1e-60, 1e60])
def test_only_the_ratios_of_weights_count(scale):
    style = load_style({LAVA: 4 * scale}, [(RED, scale)])
    assert (style.texts[0][1], style.images[0][1]) == (1, 0.25)


def test_words_and_a_picture_both_count():
    assert warmth(text={LAVA: 5}, image=BLUE) > warmth(text={LAVA: 0.2}, image=BLUE) + 0.1


def test_the_target_follows_the_weights_and_leaves_what_is_avoided():
    guide = load_guide(DEFAULT_GUIDE, torch.device("cpu"))
    lava, ice = guide.embed_texts([LAVA, ICE])

    def lean(prompts, avoid=None):
        return GuideCritic(guide, Style(texts=prompts), avoid, torch.Generator()).target @ (
            lava - ice
        )

    even = [(LAVA, 1), (ICE, 1)]
    assert lean([(LAVA, 3), (ICE, 1)]) > lean(even) > lean([(LAVA, 1), (ICE, 3)])
    assert lean(even, ICE) > lean(even) > lean(even, LAVA)


def test_the_command_line_mixes_as_the_api_does(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    BALL.save("in.ply")
    Image.fromarray((255 * RED).astype(np.uint8)).save("red.png")
    impasto.stylize("in.ply", image={"red.png": 3}, cloud=["in.ply"], output="api.ply")
    command = "stylize in.ply --cloud in.ply --image red.png --image-weight 3 -o cli.ply"
    main(command.split())
    assert (tmp_path / "cli.ply").read_bytes() == (tmp_path / "api.ply").read_bytes()
    for extra, message in ("--image-weight 1", "one for each"), ("--preview red.png", "an input"):
        with pytest.raises(SystemExit, match="2"):
            main(f"{command} --overwrite {extra}".split())
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("style", "message"),
    [
        (dict(text={"moss": -1}), "weight -1"),
        (dict(text={"moss": float("nan")}), "weight nan"),
        (dict(text={"moss": 0}), "Give a style"),
        (dict(text=["moss"] * 17), "16 at most"),
        (dict(text=[3]), "give words"),
        (dict(text="moss", cloud=BALL), "no method takes both"),
        (dict(text="moss", image=RED, method="clip3dstyler"), "takes --text"),
        (dict(text=LAVA, avoid="red", method="clip3dstyler"), "cannot steer"),
        (dict(text="moss", avoid=" "), "--avoid: the prompt has no words"),
        (dict(cloud=BALL, keep_colors=True), "no texture"),
        (dict(text="moss", region_edge=1), "no region"),
    ],
)
def test_mixtures_that_make_no_sense_are_refused(style, message):
    with pytest.raises(impasto.InputError, match=message):
        impasto.stylize(BALL, **style)
