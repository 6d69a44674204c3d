import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import impasto
from impasto.methods.clip3dstyler.weights import Model
from impasto.training.clip3dstyler import Recipe, train
from impasto.training.recipes import read_recipe

RECIPES = Path(__file__).parents[2] / "recipes"


def tensors(folder):
    return Model.load(folder / "weights.safetensors").network.state_dict()


def changed(before, after):
    """The top-level parts of the network that differ."""
    return {n.split(".")[0] for n in before if not torch.equal(before[n], after[n])}


def test_training_raises_the_score_and_shows_its_work(trained):
    recipe, report = trained
    decoder, first, *_, last = report["log"]
    assert [entry["step"] for entry in report["log"]] == [2, 20, 40, 60]
    assert "patch" not in decoder and last["score"] > first["score"] + 0.01
    assert last["divergence"] < first["divergence"]
    curves = EventAccumulator(str(recipe.output / "curves")).Reload()
    assert curves.Scalars("style/score")[-1].value == pytest.approx(last["score"])
    assert len(list((recipe.output / "sheets").iterdir())) == 4 and curves.Images("samples")


def test_the_paper_recipe_has_the_published_settings():
    recipe = read_recipe(RECIPES / "clip3dstyler-paper.toml", Recipe)
    model, weights, patches = recipe.model, recipe.losses, recipe.patches
    assert [path.name for path in recipe.data.held_out] == ["M60", "Truck", "Train", "Playground"]
    assert len(set(recipe.data.scenes)) == 16 and len(recipe.styles) == 21
    assert (model.guide, model.encoder) == ("openai/clip-vit-base-patch32", "vgg19")
    assert (model.templates, model.compressed, model.global_widths[-1]) == (79, 64, 1024)
    assert (weights.rgb, weights.feature, weights.style, weights.variation) == (5e-3, 1, 15, 1.3e-6)
    assert (patches.count, patches.sizes, weights.threshold) == (64, (96, 96), 0.7)
    assert (recipe.batch, recipe.rates.style, recipe.rates.betas) == (4, 1e-4, (0.9, 0.9999))


def test_the_paper_recipe_trains_the_decoder_and_then_the_style_module(shrunk, small, tmp_path):
    recipe = shrunk("clip3dstyler-paper", tmp_path, decoder_steps=8, style_steps=0, save_every=4)
    recipe = replace(recipe, data=replace(recipe.data, photos=None, scenes=(small / "scan.ply",)))
    recipe = replace(recipe, rates=replace(recipe.rates, decoder=1e-2))
    early, late = train(recipe, impasto.load)["log"]
    assert late["loss"] < early["loss"]
    before = tensors(tmp_path)
    last = train(replace(recipe, style_steps=3), impasto.load)["log"][-1]
    assert changed(before, tensors(tmp_path)) == {"style"}
    style = last["patch"] + last["whole"] / 18 + last["divergence"] - last["disparity"]
    rest = last["feature"] + 5e-3 * last["rgb"] + 1.3e-6 * last["variation"]
    assert last["loss"] == pytest.approx(15 * style + rest, rel=1e-4)

    options = dict(method="clip3dstyler", weights=tmp_path / "weights.safetensors", quality="draft")
    scan = impasto.load(small / "scan.ply")
    assert abs(impasto.stylize(scan, text="red", **options).colors - scan.colors).mean() > 0.01


def test_a_stopped_run_ends_with_the_same_bytes(shrunk, tmp_path):
    def stop(progress):
        if progress.stage == "Training" and progress.done == 5:
            raise impasto.Cancelled

    whole, parts = (
        shrunk("clip3dstyler", tmp_path / name, save_every=4, precision="mixed") for name in "ab"
    )
    train(whole, impasto.load)
    with pytest.raises(impasto.Cancelled):
        train(parts, impasto.load, on_progress=stop)
    train(parts, impasto.load)
    assert len({(r.output / "weights.safetensors").read_bytes() for r in (whole, parts)}) == 1
    with pytest.raises(impasto.InputError, match="another setting of styles"):
        train(replace(parts, styles=(("blue",), ("red",))), impasto.load)


def test_teaching_a_style_leaves_the_others_alone(trained, shrunk, tmp_path):
    start = trained[0].output / "weights.safetensors"
    recipe = shrunk("clip3dstyler-teach", tmp_path, decoder_steps=0, styles=(("ice",),))
    recipe = replace(recipe, start=start, start_from_shipped=False)
    assert train(recipe, impasto.load)["styles"] == ["red", "blue", "ice"]
    before, after = tensors(start.parent), tensors(tmp_path)
    assert changed(before, after) == {"patterns", "settings"}
    for name in "settings", "patterns.levels.0":
        assert torch.equal(after[name][:2], before[name]) and after[name][2].any()
    with pytest.raises(impasto.InputError, match="already knows 'Red moss'"):
        train(replace(recipe, styles=(("Red moss",),)), impasto.load)


def as_toml(recipe):
    def lines(table, prefix):
        for name, value in table.items():
            if isinstance(value, dict):
                yield from lines(value, f"{name}.")
            elif value is not None:
                yield f"{prefix}{name} = {json.dumps(value, default=str)}\n"

    return "".join(lines(asdict(recipe), ""))


def test_two_processes_train_one_model(shrunk, tmp_path):
    """Each sees one style in the one step, so both patterns move only if gradients are shared."""
    recipe = shrunk("clip3dstyler", tmp_path / "run", batch=1, style_steps=1)
    (tmp_path / "recipe.toml").write_text(as_toml(recipe))
    command = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--standalone"]
    command += ["--local-addr=127.0.0.1", "-m", "impasto", "train", "clip3dstyler"]
    command += [tmp_path / "recipe.toml", "--json", "--device=cpu"]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    run = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout)["step"] == 3  # Printed once.
    assert tensors(recipe.output)["patterns.levels.0"].flatten(1).any(dim=1).sum() == 2
    shutil.rmtree(recipe.output)
    train(recipe, impasto.load)
    assert tensors(recipe.output)["patterns.levels.0"].flatten(1).any(dim=1).sum() == 1


BAD = {
    "styles = [[]]": "styles must be lists",
    'styles = [["red"], ["Red"]]': "must not repeat",
    "window = 100": "multiple of 8",
    "window = 104": "multiple of 16 for this decoder",
    "patches.sizes = [96]": "patches.sizes",
    "model.pattern = 50": "model.pattern",
    "losses.style = -1": "must not be negative",
    'losses.disparity = "none"': "losses.disparity",
    'data.scenes = ["nowhere"]': "nowhere: no such file",
    'data.photos = "."': "holds no pictures",
    "data.islands = 0": "must name scenes",
    'start = "nothing"': "nothing: no such file",
}


@pytest.mark.parametrize("line", BAD)
def test_bad_recipes_are_refused_before_any_model_loads(line, tmp_path):
    table = {"output": '"run"', "styles": '[["red"]]', "decoder_steps": 1, "style_steps": 1}
    table |= {"data.islands": 1, "model.guide": '"not a model"'} | dict([line.split(" = ")])
    (tmp_path / "r.toml").write_text("".join(f"{k} = {v}\n" for k, v in table.items()))
    with pytest.raises(impasto.InputError, match=BAD[line]):
        train(read_recipe(tmp_path / "r.toml", Recipe), impasto.load)
