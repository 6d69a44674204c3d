"""PSNet as its users call it."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

import impasto
from impasto.api.mixtures import load_style
from impasto.geometry.points import LUMA, Points
from impasto.methods import psnet
from impasto.methods.psnet import tasks
from impasto.methods.psnet.branch import load_branches, save_branches
from impasto.methods.psnet.frame import Frame
from impasto.methods.psnet.optimizers import RULES
from impasto.psnet_settings import PSNetSettings


def transfer(content, cloud, change="both", *, up="y", warm=None, **settings):
    options = impasto.Options(change=change, up=up, psnet=PSNetSettings(style_up="y", **settings))
    return psnet.transfer(content, load_style(cloud=cloud), options, start=warm)


def restyled(content, cloud, change="both", **more):
    return transfer(content, cloud, change, **more).restyling.apply(content.sample)


def palette_distance(colors, palette):
    directions = np.random.default_rng(0).normal(size=(3, 32))
    a, b = (np.quantile(x @ directions, np.linspace(0.01, 0.99, 50), 0) for x in (colors, palette))
    return np.abs(a - b).mean()


def test_a_picture_gives_its_palette_and_leaves_light_and_dark_apart(chair, sunset):
    before = chair.sample
    after = impasto.stylize(chair, image=sunset, method="psnet").points()
    distances = [palette_distance(p.colors, sunset.reshape(-1, 3)) for p in (after, before)]
    assert distances[0] < distances[1] / 3
    assert np.corrcoef(before.colors @ LUMA, after.colors @ LUMA)[0, 1] > 0.7
    np.testing.assert_array_equal(after.positions, before.positions)


def test_geometry_and_colour_change_independently(chair, car):
    shaped, colored, both = (
        restyled(chair, car, change) for change in ("geometry", "color", "both")
    )
    np.testing.assert_array_equal(shaped.colors, chair.sample.colors)
    np.testing.assert_array_equal(colored.positions, chair.sample.positions)
    np.testing.assert_array_equal(both.positions, shaped.positions)
    np.testing.assert_array_equal(both.colors, colored.colors)


def test_more_weight_brings_the_proportions_nearer_the_styles(chair, car):
    def tallness(points):
        return points.positions[:, 1].std() / np.linalg.norm(points.positions.std(axis=0))

    results = [restyled(chair, car, "geometry", geometry_weight=w) for w in (0, 1, 100)]
    np.testing.assert_allclose(results[0].positions, chair.sample.positions, atol=1e-6)
    gaps = [abs(tallness(points) - tallness(car.sample)) for points in results]
    assert gaps[0] > gaps[1] > gaps[2] < gaps[0] / 4


@pytest.mark.parametrize(("up", "degrees"), [("y", 0), ("z", 90), ("-y", 180)])
def test_the_result_follows_the_inputs_units_offset_and_up_axis(chair, car, up, degrees):
    turn = Rotation.from_euler("x", degrees, degrees=True).as_matrix()

    def surveyed(points):
        return replace(points, positions=points.positions @ turn.T * 250 + (5e5, 5.2e6, 300))

    result = restyled(impasto.load(surveyed(chair.sample)), car, "geometry", up=up)
    expected = surveyed(restyled(chair, car, "geometry"))
    np.testing.assert_allclose(result.positions, expected.positions, rtol=0, atol=2.5)


@pytest.mark.parametrize("up", [(0, 1, 0), (0, -1, 0), (0.6, 0, 0.8), (0.001, -0.9999995, 0)])
def test_the_frame_is_a_rotation_that_stands_the_cloud_up(chair, up):
    frame = Frame.around(chair.sample.positions, up)
    np.testing.assert_allclose(frame.network_from_file @ up, (0, 1, 0), atol=1e-6)
    assert np.linalg.det(frame.network_from_file) == pytest.approx(1)
    assert np.abs(frame.to_network(chair.sample.positions)).max() == pytest.approx(1, abs=0.05)


def test_a_far_stray_hardly_changes_the_result(chair, car):
    stray = Points(np.array([[1e4, 0, 0]]), np.zeros((1, 3), np.float32))
    content = impasto.load(Points.concatenate([chair.sample, stray]))
    result, expected = (restyled(c, car, "geometry").positions for c in (content, chair))
    np.testing.assert_allclose(result[:-1], expected, atol=0.03)


@pytest.mark.parametrize("layers", [(1,), (2,)])
def test_flat_single_coloured_content_works(car, layers):
    positions = np.random.default_rng(0).uniform(-1, 1, (500, 3)) * (1, 0, 1)
    content = impasto.load(positions, np.full((500, 3), 0.5))
    result = transfer(content, car, up=None, style_layers=layers)
    points = result.restyling.apply(content.sample)
    assert np.abs(points.positions).max() < 3
    assert np.ptp(points.colors, axis=0).max() == 0
    assert all(losses[-1].total <= losses[0].total for losses in result.history.values())


def test_two_points_can_be_content_or_style(chair):
    pair = impasto.load(np.array([[0.0, 0, 0, 1, 0, 0], [1, 2, 3, 0, 0, 1]]))
    for content, style in (pair, chair), (chair, pair):
        points = impasto.stylize(content, cloud=style, change="both").points()
        assert np.isfinite(points.positions).all()
        assert not np.allclose(points.colors, content.sample.colors, atol=0.05)


def test_a_warm_start_begins_near_the_end(chair, car):
    first = transfer(chair, car, "geometry")
    cold, warm = first.history, transfer(chair, car, "geometry", warm=first.restyling).history
    assert warm["geometry"][0].total < 1.02 * cold["geometry"][-1].total < cold["geometry"][0].total


@pytest.mark.parametrize("optimizer", RULES)
def test_each_optimiser_lowers_the_loss(chair, car, optimizer):
    settings = {"solver": "points", "optimizer": optimizer, "steps": 5, "learning_rate": 0.05}
    losses = transfer(chair, car, "color", **settings).history["color"]
    assert len(losses) == 6
    assert losses[0].content == 0 < losses[-1].content
    assert losses[-1].total < losses[0].total


def test_both_starts_and_both_solvers_find_the_same_shape(chair, car):
    smooth = restyled(chair, car, "geometry", geometry_weight=1).positions
    distance = np.linalg.norm(smooth - chair.sample.positions, axis=1).mean()
    for start in "content", "random":
        settings = {"solver": "points", "start": start, "steps": 300, "learning_rate": 0.03}
        result = transfer(chair, car, "geometry", geometry_weight=1, **settings)
        assert (result.history["geometry"][0].content > 0) == (start == "random")
        for points in result.points, result.restyling.apply(chair.sample):
            assert np.linalg.norm(points.positions - smooth, axis=1).mean() < distance / 5


def test_progress_offers_snapshots_and_can_cancel(chair, car):
    snapshots = []

    def watch(progress):
        assert 0 <= progress.done <= progress.total
        if "palette" in progress.stage:
            snapshots.append(progress.snapshot())
            raise impasto.Cancelled

    with pytest.raises(impasto.Cancelled):
        impasto.stylize(chair, cloud=car, change="both", on_progress=watch)
    assert snapshots[0].warp and snapshots[0].color_map


def test_styles_with_nothing_to_give_are_refused_before_the_weights_load(
    chair, sunset, monkeypatch
):
    monkeypatch.delattr(tasks, "load_branches")
    colorless = impasto.load(chair.sample.positions)
    for style, change, message in (
        (load_style(image=sunset), "geometry", "no shape"),
        (load_style(image=sunset[:1, :1]), "color", "single pixel"),
        (load_style(cloud=colorless), "both", "no colours"),
        (load_style(text="moss"), "color", "--method paint"),
    ):
        with pytest.raises(impasto.InputError, match=message):
            psnet.fit(chair, style, impasto.Options(change=change))
    with pytest.raises(impasto.InputError, match="one place"):
        impasto.stylize(chair, cloud=chair.sample[:1])


def test_a_colourless_cloud_can_give_its_shape_and_take_colours(chair, car):
    colorless = impasto.load(car.sample.positions)
    expected = restyled(chair, car, "geometry").positions
    np.testing.assert_array_equal(restyled(chair, colorless, "geometry").positions, expected)
    colors = impasto.stylize(colorless, cloud=chair).points().colors
    np.testing.assert_allclose(colors.mean(axis=0), chair.colors.mean(axis=0), atol=0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"color_weight": float("nan")}, "color-weight"),
        ({"style_layers": ()}, "style-layers"),
        ({"content_layers": (0,)}, "content-layers"),
        ({"style_layers": (5,)}, "no layer 5"),
        ({"optimizer": "lion", "solver": "points"}, "choose from"),
        ({"start": "random"}, "solver points"),
        ({"solver": "points", "optimizer": "sgd", "learning_rate": 1e9}, "diverged"),
        ({"branches": "missing.safetensors"}, "no such file"),
    ],
)
def test_bad_settings_are_refused(chair, car, settings, message):
    with pytest.raises(impasto.InputError, match=message):
        transfer(chair, car, "color", **settings)


def test_other_branches_can_be_named(chair, car, tmp_path):
    path = tmp_path / "branches.safetensors"
    save_branches(path, {"color": load_branches()["geometry"]})
    ours, theirs = (restyled(chair, car, "color", branches=b).colors for b in (None, path))
    assert not np.allclose(ours, theirs, atol=0.01)
    with pytest.raises(impasto.InputError, match="no separate geometry branch"):
        transfer(chair, car, "geometry", branches=path)


def test_the_command_runs_without_pytorch(chair, sunset, tmp_path):
    chair.save(tmp_path / "chair.ply")
    Image.fromarray((sunset * 255).astype(np.uint8)).save(tmp_path / "sunset.png")
    arguments = "stylize chair.ply --image sunset.png --method psnet --psnet.style-layers 2"
    command = [sys.executable, "-X", "importtime", "-m", "impasto", *arguments.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not any(line.endswith(" torch") for line in run.stderr.splitlines())
    colors = impasto.load(tmp_path / run.stdout.strip()).colors
    np.testing.assert_allclose(colors.mean(axis=0), sunset.mean(axis=(0, 1)), atol=0.05)
