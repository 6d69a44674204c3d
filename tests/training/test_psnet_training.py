import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import impasto
from impasto.cli.train import train as train_command
from impasto.methods.psnet.architecture import Architecture
from impasto.methods.psnet.branch import load_branches
from impasto.synthetic import objects
from impasto.training.psnet import Recipe, train
from impasto.training.psnet.dataset import Split
from impasto.training.psnet.folder import read_dataset
from impasto.training.psnet.metrics import accuracy, multiclass_auc
from impasto.training.psnet.recipe import Data
from impasto.training.recipes import read_recipe

RECIPES = Path(__file__).parents[2] / "recipes"
KINDS = ("knife", "mug", "table")


@pytest.fixture
def folder(tmp_path):
    """Six clouds of each of three classes, named like mug/mug4.ply."""
    rng = np.random.default_rng(0)
    for kind in KINDS:
        for number in range(6):
            path = tmp_path / "clouds" / kind / f"{kind}{number}.ply"
            impasto.load(objects.generate(kind, 80, rng)).save(path)
    return tmp_path / "clouds"


def tiny(output, **changes):
    model = Architecture(widths=(16, 32), head=(32,))
    data = Data(generated=(8, 1, 4), kept_points=48)
    return replace(Recipe(output, data, model, epochs=2, per_class=4, points=32), **changes)


def test_training_learns_far_above_chance(tmp_path):
    report = train(tiny(tmp_path, epochs=6, per_class=48), device="cpu")
    assert report["test"]["accuracy"] > 4 / 16
    assert report["test"]["auc"] > 0.8
    assert report["epochs"][-1]["loss"] < report["epochs"][0]["loss"] / 2
    assert json.loads((tmp_path / "report.json").read_text())["test"] == report["test"]


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path):
    def stop(progress):
        if progress.stage == "Training" and progress.done == progress.total - 1:
            raise impasto.Cancelled

    train(tiny(tmp_path / "whole"), device="cpu")
    with pytest.raises(impasto.Cancelled):
        train(tiny(tmp_path / "parts"), device="cpu", on_progress=stop)
    with pytest.raises(impasto.InputError, match="another setting of learning_rate"):
        train(tiny(tmp_path / "parts", learning_rate=0.1), device="cpu")
    seen = []
    train(tiny(tmp_path / "parts"), device="cpu", on_progress=seen.append)
    assert [step.done for step in seen if step.stage == "Training"] == [3, 4]
    whole, parts = (tmp_path / name / "branches.safetensors" for name in ("whole", "parts"))
    assert whole.read_bytes() == parts.read_bytes()


def test_the_command_trains_on_a_folder(folder, capsys):
    recipe = folder.parent / "recipe.toml"
    recipe.write_text(
        'output = "run"\nepochs = 1\nper_class = 4\npoints = 16\n'
        '[data]\nfolder = "clouds"\nkept_points = 100\n'
        '[model]\nfusion = "early"\nwidths = [4, 8]\nhead = [8]\n'
    )
    train_command("psnet", recipe, device="cpu", json=True)
    result = json.loads(capsys.readouterr().out)
    assert 0 <= result["auc"] <= 1
    assert list(load_branches(Path(result["branches"]))) == ["both"]


def test_a_folder_without_lists_is_split_within_each_class(folder):
    dataset = read_dataset(folder, 64, seed=0)
    assert dataset.classes == KINDS
    for split, count in (dataset.train, 4), (dataset.validation, 1), (dataset.test, 1):
        assert np.bincount(split.labels).tolist() == [count] * 3
        assert split.clouds.shape == (3 * count, 64, 6)
        assert np.abs(split.clouds).max() < 1.1


def test_lists_decide_the_splits(folder):
    (folder / "train.txt").write_text("knife/knife0.ply\nmug0\ntable/table0\ntable1\n\n")
    (folder / "validation.json").write_text('["data/mug/mug1", "data/knife/knife1", "data/x/y"]')
    with pytest.raises(impasto.InputError, match=r"no test\.txt"):
        read_dataset(folder, 16, seed=0)
    (folder / "test.txt").write_text("table2\nmug0\n")
    with pytest.raises(impasto.InputError, match="mug0 is listed twice"):
        read_dataset(folder, 16, seed=0)
    (folder / "test.txt").write_text("table2\nmug2\n")
    dataset = read_dataset(folder, 16, seed=0)
    labels = [split.labels.tolist() for split in (dataset.train, dataset.validation, dataset.test)]
    assert labels == [[0, 1, 2, 2], [1, 0], [2, 1]]


def test_unusable_folders_are_refused(folder):
    impasto.load(np.eye(3)).save(folder / "mug/bare.ply")
    for path, message in (folder, "no colours"), (folder / "mug", "two classes"):
        with pytest.raises(impasto.InputError, match=message):
            read_dataset(path, 16, seed=0)


def test_balancing_undersamples_large_classes_and_repeats_small_ones():
    labels = np.repeat([0, 1], [1000, 100])
    rows = Split(np.zeros((1100, 1, 6), np.float16), labels).balanced(320, np.random.default_rng(0))
    times = np.bincount(rows, minlength=1100)
    assert np.bincount(labels[rows]).tolist() == [320, 320]
    assert set(times[:1000]) == {0, 1}
    assert set(times[1000:]) == {3, 4}


def test_metrics_match_counting():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=60)
    scores = (rng.normal(size=(60, 3)) + np.eye(3)[labels]).round(1)
    areas = [
        (np.sign(scores[labels == c, c, None] - scores[labels != c, c]).mean() + 1) / 2
        for c in range(3)
    ]
    assert multiclass_auc(scores, labels) == pytest.approx(np.mean(areas))
    assert accuracy(np.eye(3)[[0, 1, 2, 2]], np.array([0, 1, 2, 0])) == 0.75


@pytest.mark.parametrize("kind", objects.KINDS)
def test_objects_of_a_kind_vary_in_proportions_and_colour(kind):
    rng = np.random.default_rng(0)
    clouds = [objects.generate(kind, 200, rng) for _ in range(10)]
    sides = np.array([np.sort(cloud.positions.std(axis=0)) for cloud in clouds])
    assert np.ptp(np.log(sides / sides[:, 2:]), axis=0).max() > 0.2
    assert np.ptp([cloud.colors.mean(axis=0) for cloud in clouds], axis=0).max() > 0.2


def test_table_1s_recipes_differ_only_in_the_model():
    names = "psnet", "psnet-early-fusion", "psnet-shared-layers"
    recipes = [read_recipe(RECIPES / f"{name}.toml", Recipe) for name in names]
    assert len({recipe.model for recipe in recipes}) == 3
    assert len({replace(recipe, output=Path(), model=Architecture()) for recipe in recipes}) == 1
    paper = read_recipe(RECIPES / "psnet-paper.toml", Recipe)
    assert (paper.epochs, paper.per_class, paper.batch, paper.learning_rate) == (50, 320, 32, 0.01)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("epochs = 3", "output is missing"),
        ("output = ", "not valid TOML"),
        ('output = "a"\nepoch = 3', "epoch is not a setting"),
        ('output = "a"\nepochs = true', "a whole number"),
        ('output = "a"\nbatch = 1', "at least 2"),
        ('output = "a"\nmodel = 1', "a table"),
        ('output = "a"\nmodel.fusion = "mid"', "'late' or 'early'"),
        ('output = "a"\nmodel.widths = 3', r"model\.widths is 3"),
    ],
)
def test_bad_recipes_are_refused_by_name(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(impasto.InputError, match=rf"bad\.toml: .*{message}"):
        read_recipe(tmp_path / "bad.toml", Recipe)
