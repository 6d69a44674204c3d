import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapes
import tiny_models
import torch
from PIL import Image

import impasto
from impasto.methods.clip3dstyler.templates import TEMPLATES
from impasto.training.clip3dstyler import Recipe, train
from impasto.training.recipes import read_recipe

RECIPES = Path(__file__).parents[2] / "recipes"


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(1)


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A folder with a random CLIP and VGG-19, two photos and a scan."""
    folder = tmp_path_factory.mktemp("small")
    words = re.findall(r"\w+|-", " ".join([*TEMPLATES, tiny_models.WORDS, "ice"]))
    tiny_models.guide(folder / "clip", "clip", " ".join(sorted(set(words))))
    for name in "vgg", "photos":
        (folder / name).mkdir()
    tiny_models.vgg19(folder / "vgg")
    rng = np.random.default_rng(0)
    for name in "a.png", "b.png":
        blobs = Image.fromarray(rng.integers(40, 216, (24, 24, 3), np.uint8))
        blobs.resize((96, 96)).save(folder / "photos" / name)
    impasto.load(shapes.terrain(6000)).save(folder / "scan.ply")
    return folder


@pytest.fixture(scope="session")
def shrunk(small):
    """Reads a shipped recipe, and puts it on the small models and photos."""

    def read(name, output, **changes):
        recipe = read_recipe(RECIPES / f"{name}.toml", Recipe)
        model = replace(recipe.model, guide=str(small / "clip"), encoder=str(small / "vgg"))
        model = replace(model, compressed=8, widths=(8, 8, 8), summary=64)
        data = replace(recipe.data, scenes=(), islands=0, held_out=(), views=2)
        settings = dict(
            output=output,
            styles=(("red", "red moss"), ("blue",)),
            model=replace(model, global_widths=(16,), pattern=min(model.pattern, 32)),
            data=replace(data, photos=small / "photos", cache=small / "cache"),
            patches=replace(recipe.patches, count=min(recipe.patches.count, 4), sizes=(32, 40)),
            window=48,
            batch=2,
            decoder_steps=2,
            style_steps=4,
            save_every=100,
            precision="float32",
        )
        return replace(recipe, **settings | changes)

    return read


@pytest.fixture(scope="session")
def trained(shrunk, tmp_path_factory):
    """The default recipe in small, and its report."""
    recipe = shrunk("clip3dstyler", tmp_path_factory.mktemp("run"), style_steps=58, save_every=20)
    return recipe, train(recipe, impasto.load)
