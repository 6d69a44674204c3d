"""The shipped model, as users meet it."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shapes
import torch
from PIL import Image

import impasto
from impasto.api.mixtures import load_style
from impasto.cli import main
from impasto.evaluation import consistency
from impasto.evaluation.style import RIVALS
from impasto.formats.photos import Photo
from impasto.methods.clip3dstyler import Decoded, weights
from impasto.methods.clip3dstyler.prepared import Prepared
from impasto.methods.clip3dstyler.weights import SHIPPED, Model
from impasto.options import Options
from impasto.perception.content import luminance_correlation
from impasto.progress import ignore
from impasto.training.clip3dstyler import Recipe
from impasto.training.recipes import read_recipe

LAVA, DELFT = "molten lava and glowing embers", "blue and white Delft porcelain"
QUICK = dict(method="clip3dstyler", quality="draft", device="cpu")
CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def ball():
    return impasto.load(shapes.sphere(60_000))


@pytest.fixture
def no_guide(monkeypatch):
    monkeypatch.setattr(weights, "load_guide", None)


def test_the_shipped_model_is_the_default_recipes(capsys):
    recipe = read_recipe(Path(__file__).parents[2] / "recipes/clip3dstyler.toml", Recipe)
    model = Model.load(SHIPPED)
    assert (model.network.model, model.repertoire.styles) == (recipe.model, recipe.styles)
    assert model.repertoire.reach == recipe.reach and SHIPPED.stat().st_size <= 20e6
    main(["styles", "--json"])
    listed = json.loads(capsys.readouterr().out)
    assert len(listed) >= 32 and set(RIVALS) <= set(listed) and all(listed.values())


def test_shipped_styles_differ_keep_content_and_need_no_guide(ball, no_guide):
    lava, delft = (impasto.stylize(ball, text=text, **QUICK) for text in (LAVA, DELFT.upper()))
    assert np.subtract(*lava.colors.mean(axis=0)[[0, 2]]) > 0.05
    assert np.percentile(delft.colors[:, 2] - delft.colors[:, 0], 98) > 0.1  # Blue on white.
    assert delft.colors[:, 2].mean() > lava.colors[:, 2].mean() + 0.2
    camera = ball.layout(Options()).camera(20, (256, 256))
    before, after = (
        torch.from_numpy(next(c.frames([camera])).colors[64:192, 64:192]).permute(2, 0, 1)[None]
        for c in (ball, delft)
    )
    assert luminance_correlation(after, before) > 0.5


def test_decoded_views_are_steady_and_the_baked_file_looks_like_them(ball):
    cameras = [ball.layout(Options()).camera(turn, (500, 490)) for turn in (20, 23)]
    one, other = Decoded(ball, load_style(LAVA), Options(**QUICK)).frames(cameras)
    baked = next(impasto.stylize(ball, text=LAVA, **QUICK).frames(cameras))
    solid = (one.coverage == 1) & (baked.coverage == 1)
    spread = one.colors[solid].std(axis=0).mean()
    assert consistency.reprojection_error(one, cameras[0], other, cameras[1]) < 0.3 * spread
    assert (baked.colors - one.colors)[solid].std() < 0.55 * spread


def test_a_result_is_the_same_at_map_coordinates_and_once_saved(tmp_path):
    points = shapes.terrain(5000)
    far = replace(points, positions=points.positions + np.array([5e5, 5e6, 100]))
    here, there = (impasto.stylize(cloud, text=DELFT, **QUICK) for cloud in (points, far))
    assert abs(here.colors - there.colors).mean() < 0.01
    here.restyling.save(tmp_path / "delft.safetensors")
    assert (impasto.apply(tmp_path / "delft.safetensors", points).colors == here.colors).all()


def test_features_come_from_photos_where_there_are_some(trained, tmp_path):
    sizes, options = trained[0].model, Options(**QUICK)
    capture = impasto.load(shapes.terrain(5000))
    camera = capture.layout(options).camera(0, (120, 90))
    Image.new("RGB", (120, 90), "red").save(tmp_path / "red.png")
    rendered = Prepared(capture, sizes, options, CPU, ignore).cloud.features.float()
    capture.photos = (Photo(tmp_path / "red.png", camera),)
    lifted = Prepared(capture, sizes, options, CPU, ignore).cloud.features.float()
    deviations = [(f - f.median(dim=0).values).abs().median() for f in (lifted, rendered)]
    assert deviations[0] < 0.05 * deviations[1] and lifted.any()


def test_an_untrained_prompt_is_blended_or_refused(trained):
    model = Model.load(trained[0].output / "weights.safetensors")
    lenient, strict = (
        Model(model.network, replace(model.repertoire, reach=reach)) for reach in (-1.0, 0.9999)
    )
    assert strict.read_prompt("red moss").mixtures.argmax() == 0  # A paraphrase.
    prompts = lenient.read_prompt("blue ice")
    assert prompts.mixtures.sum() == pytest.approx(1)
    assert not torch.allclose(prompts.texts, lenient.read_prompt("blue").texts, atol=1e-3)
    with pytest.raises(impasto.InputError, match=r'too far .* --method paint.*nearest: "'):
        strict.read_prompt("blue ice")


def test_the_shipped_model_takes_a_rewording_and_refuses_a_stranger():
    model = Model.load(SHIPPED)
    index = model.read_prompt("a watercolour illustration").mixtures.argmax()
    assert model.repertoire.names[index] == "a watercolor painting"
    with pytest.raises(impasto.InputError, match="--method paint"):
        model.read_prompt("zebra stripes")


def test_the_command_line_writes_a_file_and_decoded_views(small, tmp_path, no_guide):
    scan, out = str(small / "scan.ply"), tmp_path / "out.ply"
    main(["stylize", scan, "--text", LAVA, "--method", "clip3dstyler", "-o", str(out)])
    assert (impasto.load(out).positions == impasto.load(scan).positions).all()
    main(["render", scan, "--text", LAVA, "--frames=2", "--size=150x110", "-o", f"{tmp_path}/a/"])
    frames = [np.asarray(Image.open(path), float) for path in (tmp_path / "a").iterdir()]
    assert [frame.shape for frame in frames] == [(110, 150, 3)] * 2
    assert frames[0][..., 0].mean() > frames[0][..., 2].mean() + 5


def test_bad_input(ball, tmp_path):
    (tmp_path / "junk").write_text("junk")
    for match, arguments in {
        "takes --text": dict(image=np.ones((8, 8, 3)), **QUICK),
        "Add --method clip3dstyler": dict(text=LAVA, weights=SHIPPED),
        "no such file": dict(text=LAVA, weights=tmp_path / "nothing", **QUICK),
        "is not a saved CLIP3Dstyler model": dict(text=LAVA, weights=tmp_path / "junk", **QUICK),
    }.items():
        with pytest.raises(impasto.InputError, match=match):
            impasto.stylize(ball, **arguments)
    with pytest.raises(impasto.InputError, match="no words"):
        impasto.render(ball, tmp_path / "a.png", text=" ")
    with pytest.raises(impasto.InputError, match="Add --text"):
        impasto.render(ball, tmp_path / "a.png", weights=SHIPPED)
