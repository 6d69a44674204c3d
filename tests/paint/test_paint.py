from dataclasses import replace

import numpy as np
import pytest
import restylings
import shapes
import tiny_models
import torch

import impasto
from impasto.devices import choose_device
from impasto.evaluation.style import mean_embedding
from impasto.evaluation.views import CropPairs
from impasto.methods.paint import recipe
from impasto.methods.paint.canvas import Canvas
from impasto.methods.paint.restraints import glare
from impasto.options import DEFAULT_GUIDE, Viewing
from impasto.perception.content import luminance_correlation
from impasto.perception.guide import load_guide

CPU = torch.device("cpu")
POINTS = shapes.sphere(8000)
BALL = impasto.load(POINTS)
STRIPES = np.where(np.arange(96)[:, None, None] // 8 % 2, (0.9, 0.6, 0.1), (0.5, 0.1, 0.0))
STRIPES = np.repeat(STRIPES, 96, axis=1)


@pytest.fixture
def steps(monkeypatch):
    def shorten(count):
        for recipes in recipe.TEXT, recipe.PICTURE:
            monkeypatch.setitem(recipes, "normal", replace(recipes["normal"], steps=count))

    shorten(4)
    return shorten


def test_the_real_guide_scores_the_result_higher_and_content_stays(steps):
    steps(40)
    prompt = "molten lava and glowing embers"
    result = impasto.stylize(BALL, text=prompt)
    guide = load_guide(DEFAULT_GUIDE, choose_device(None))
    crops = CropPairs.from_captures(BALL, result, BALL.layout(Viewing()), 4)
    words = guide.embed_texts([prompt])[0]
    before, after = (mean_embedding(c, guide) @ words for c in (crops.original, crops.styled))
    assert after > before + 0.03
    assert luminance_correlation(crops.styled, crops.original) > 0.75


@pytest.mark.parametrize(
    ("prompt", "grey", "least", "most"),
    [
        ("white marble", 0.3, 0.55, 1),
        ("black obsidian", 0.65, 0, 0.45),
        ("a quilt", 0.3, 0.2, 0.45),
    ],
)
def test_words_set_how_light_the_result_is(steps, prompt, grey, least, most):
    capture = replace(POINTS, colors=grey + 0.2 * (POINTS.colors - POINTS.colors.mean()))
    assert least < impasto.stylize(capture, text=prompt).colors.mean() < most


def test_a_picture_gives_its_colours_to_hidden_points_too(steps):
    steps(30)
    nested = impasto.Points.concatenate(
        [POINTS, replace(POINTS, positions=POINTS.positions / 2)[:150]]
    )
    colors = impasto.stylize(nested, image=STRIPES).points().colors
    for part in colors[:-150], colors[-150:]:
        np.testing.assert_allclose(part.mean(axis=0), STRIPES.mean(axis=(0, 1)), atol=0.17)


def test_vgg19_can_be_the_encoder(steps, tmp_path):
    steps(10)
    tiny_models.vgg19(tmp_path)
    colors = impasto.stylize(BALL, image=STRIPES, encoder=str(tmp_path)).points().colors
    assert colors[:, 0].mean() > colors[:, 2].mean() + 0.3


def test_the_seed_decides_the_file(steps, tiny_guide, tmp_path):
    def run(name, seed):
        impasto.stylize(POINTS, text="moss", guide=tiny_guide, seed=seed, output=tmp_path / name)
        return (tmp_path / name).read_bytes()

    assert run("a.ply", 1) == run("b.ply", 1) != run("c.ply", 2)


def test_survey_coordinates_leave_the_colours_all_but_the_same(steps, tiny_guide):
    moved = replace(POINTS, positions=POINTS.positions + np.array([576_714.0, 5_188_161.0, 162.0]))
    here, there = (
        impasto.stylize(p, text="moss", guide=tiny_guide).points() for p in (POINTS, moved)
    )
    assert (
        np.abs(here.colors - there.colors).mean() < 0.1 * np.abs(here.colors - POINTS.colors).mean()
    )


def test_the_restyling_gives_the_colours_that_were_optimised():
    rng = np.random.default_rng(0)
    canvas = Canvas(BALL.positions, BALL.colors, 0.02, recipe.TEXT["normal"], rng, CPU)
    with torch.no_grad():
        for parameter in canvas.parameters():
            parameter += 0.1 * torch.from_numpy(rng.normal(size=parameter.shape))
        optimised = canvas(torch.arange(len(POINTS))).numpy()
    applied = canvas.as_restyling(BALL.origin, torch.zeros(())).apply(POINTS).colors
    assert np.abs(applied - optimised).max() < 2 / 255


def test_stroke_size_scales_the_field_and_has_limits(steps, tiny_guide):
    usual = BALL.layout(Viewing()).stroke_size

    def cells_a_unit(size):
        result = impasto.stylize(BALL, text="moss", guide=tiny_guide, stroke_size=size)
        return np.linalg.norm(result.restyling.field.grids[-1].grid_from_world)

    assert cells_a_unit(usual) == pytest.approx(2 * cells_a_unit(2 * usual))
    for size in usual / 50, usual * 50:
        with pytest.raises(impasto.InputError, match=r"--stroke-size .* between"):
            cells_a_unit(size)


def test_snapshots_follow_the_fit_and_cancelling_writes_nothing(steps, tiny_guide, tmp_path):
    snapshots = []

    def watch(progress):
        if progress.snapshot:
            snapshots.append(progress.snapshot().apply(POINTS).colors)
        if len(snapshots) == 2:
            raise impasto.Cancelled

    with pytest.raises(impasto.Cancelled):
        impasto.stylize(
            BALL, text="moss", guide=tiny_guide, on_progress=watch, output=tmp_path / "a.ply"
        )
    assert np.abs(snapshots[0] - snapshots[1]).max() > 1e-3
    assert not list(tmp_path.iterdir())


def test_a_warm_start_begins_near_the_earlier_result(steps, tiny_guide, monkeypatch):
    steps(1)
    # A random guide leans anywhere, and the result would be lightened or darkened to suit.
    monkeypatch.setattr("impasto.methods.paint.guide_critic.leaning", lambda *_: 0)
    start = restylings.restyling(POINTS.positions)
    wanted = start.apply(POINTS).colors
    result = impasto.stylize(BALL, text="moss", guide=tiny_guide, start=start).points().colors
    assert np.abs(result - wanted).mean() < 0.25 * np.abs(POINTS.colors - wanted).mean()


@pytest.mark.parametrize(
    "points",
    [
        impasto.Points(POINTS.positions),
        replace(POINTS, colors=np.ones_like(POINTS.colors)),
        POINTS[:3],
    ],
    ids=["colourless", "white", "three points"],
)
def test_plain_captures_take_a_style(steps, tiny_guide, points):
    for style in {"text": "moss", "guide": tiny_guide}, {"image": STRIPES}:
        colors = impasto.stylize(points, **style).points().colors
        assert np.isfinite(colors).all() and np.ptp(colors.mean(axis=0)) > 0.005


def test_fine_strokes_are_fitted_in_tiles_that_join(steps, monkeypatch):
    steps(6)
    monkeypatch.setattr("impasto.capture.SAMPLE_SIZE", 60_000)
    xy = np.random.default_rng(0).uniform(0, (8, 1), (150_000, 2))
    grey = np.repeat(0.5 + 0.1 * np.sin(9 * xy[:, 1:]), 3, axis=1)
    site = impasto.load(np.c_[xy, 0.02 * np.sin(xy[:, 0])], grey)
    stages, size = set(), 0.3 * site.layout(Viewing()).stroke_size
    result = impasto.stylize(
        site, image=STRIPES, stroke_size=size, on_progress=lambda p: stages.add(p.stage)
    )
    assert "Painting tiles" in stages
    x, y = np.meshgrid(np.linspace(0.1, 7.9, 2000), np.linspace(0.2, 0.8, 60))
    spots = np.stack([x, y, 0.02 * np.sin(x)], axis=2).reshape(-1, 3) - result.restyling.origin
    field = result.restyling.field(spots.astype(np.float32)).reshape(60, 2000, 3)
    changes = abs(np.diff(field, axis=1)).mean(axis=(0, 2))
    assert np.median(changes) > 1e-4 and changes.max() < 3 * np.median(changes)


def test_a_draft_from_a_picture_does_without_the_guide():
    colors = impasto.stylize(BALL, image=STRIPES, quality="draft", guide="absent/").colors
    np.testing.assert_allclose(colors.mean(axis=0), STRIPES.mean(axis=(0, 1)), atol=0.17)


def test_glare_costs_only_where_pure_colour_fills_the_picture():
    accents = torch.full((1, 3, 10, 10), 0.5)
    accents[0, :, :2] = magenta = torch.tensor([1.0, 0, 1])[:, None, None]
    assert glare(accents) == 0 and glare(magenta.expand(1, 3, 10, 10)) > 0.5
