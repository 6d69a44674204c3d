"""Each equation and each kernel, against a closed form or a slow twin."""

from dataclasses import replace

import numpy as np
import pytest
import shapes
import torch
import torch.nn.functional as F

import impasto
from impasto.geometry import neighbors
from impasto.geometry.camera import Camera
from impasto.methods.clip3dstyler.architecture import Architecture
from impasto.methods.clip3dstyler.baking import Baker
from impasto.methods.clip3dstyler.charts import Charts
from impasto.methods.clip3dstyler.cloud import FeatureCloud, View, as_tones
from impasto.methods.clip3dstyler.lifting import Projector
from impasto.methods.clip3dstyler.network import Network, Prompts
from impasto.methods.clip3dstyler.patterns import read_pattern
from impasto.methods.clip3dstyler.templates import TEMPLATES
from impasto.methods.clip3dstyler.transform import GlobalBranch, StyleModule, transfer
from impasto.methods.clip3dstyler.zbuffer import project_nearest
from impasto.methods.stage import choose_stage
from impasto.options import Options
from impasto.sparse import Sparse
from impasto.training.clip3dstyler import losses
from impasto.training.clip3dstyler.patches import draw_patches, homographies
from impasto.training.clip3dstyler.recipe import Patches

SMALL = Architecture(compressed=4, global_widths=(8,), widths=(4, 4, 4), pattern=32)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_equation_1_gives_the_style_mean_and_a_transformed_covariance():
    features, matrix, mean = torch.randn(500, 4) + 3, torch.randn(4, 4), torch.randn(4)
    result = transfer(features, matrix, features.mean(dim=0), mean)
    assert torch.allclose(result.mean(dim=0), mean, atol=1e-4)
    assert torch.allclose(result.T.cov(), matrix @ features.T.cov() @ matrix.T, atol=1e-3)


def test_the_global_feature_ignores_order_and_repeats():
    branch, points = GlobalBranch(6, (16,)), torch.randn(1, 30, 6)
    again = torch.cat([points.flip(1), points[:, :9]], dim=1)
    assert torch.allclose(branch(points), branch(again), atol=1e-6)
    assert not torch.allclose(branch(points), branch(points[:, :3]))


@pytest.mark.parametrize("widths", [(8,), ()])
def test_every_part_of_the_style_module_takes_part(widths):
    module = StyleModule(replace(SMALL, global_widths=widths), 32, 5)
    clouds = module([torch.randn(9, 32)], torch.randn(1, 20, 32), torch.randn(1, 7, 5))
    clouds[0].square().sum().backward()
    weights = {name: p for name, p in module.named_parameters() if name.endswith("weight")}
    assert all(p.grad.any() for p in weights.values())
    assert any(name.startswith("whole") for name in weights) == bool(widths)


def test_the_z_buffer_composites_the_nearest_points_front_to_back():
    positions = np.random.default_rng(0).uniform((-1, -1, -0.5), (1, 1, 4), (400, 3))
    positions = positions.astype(np.float32)
    camera = Camera(np.eye(3, 4), 9.0, 9.0, 6.0, 5.0, 12, 10)
    matrix = project_nearest(positions, np.zeros(400, np.float32), camera, 3, near=0.8)
    pixels, depths = camera.project(positions)
    expected = np.zeros((10, 12, 400))
    for y, x in np.ndindex(10, 12):
        alphas, clear = 1 - np.linalg.norm(pixels - (x + 0.5, y + 0.5), axis=1) / 1.5, 1.0
        for n in [n for n in depths.argsort() if depths[n] > 0.8 and alphas[n] > 0][:3]:
            expected[y, x, n], clear = clear * alphas[n], clear * (1 - alphas[n])
    expected /= expected.sum(axis=2, keepdims=True).clip(1e-12)
    assert np.allclose(matrix @ torch.eye(400), expected.reshape(-1, 400), atol=1e-4)


def test_transforming_only_the_visible_points_changes_nothing():
    network = Network(SMALL, 2, 6, 5)
    for level in network.patterns.parameters():
        torch.nn.init.normal_(level)
    charts = Charts(100 * torch.rand(5000, 2, 2), F.normalize(torch.rand(5000, 2)))
    cloud = FeatureCloud(torch.randn(900, 6), torch.randn(50, 6), torch.randn(5000, 3), charts)
    coarse, fine = (
        Sparse(torch.randint(count, (rows, 2)).int(), torch.full((rows, 2), 0.5), count)
        for rows, count in ((64, 900), (1024, 5000))
    )
    view = View(coarse, fine, torch.ones(32, 32)).window(8, 12, 16)
    part, narrowed = cloud.visible(view)
    prompts = Prompts(torch.randn(1, 7, 5), torch.tensor([[0.0, 1.0]]))
    assert len(part.features) <= 32 and len(part.tones) <= 512
    assert torch.equal(view.fine.columns[17], fine.columns[9 * 32 + 13])
    whole = network([cloud], [view], prompts)
    assert torch.allclose(network([part], [narrowed], prompts), whole, atol=1e-5)


def test_the_pattern_has_no_seam_and_repeats_along_no_row():
    angles = torch.arange(32) * 2 * torch.pi / 32
    tile = (angles.sin() + angles.cos()[:, None])[None]
    picture = read_pattern(tile, Charts.flat(200, 500)).view(200, 500)
    assert max(picture.diff(dim=axis).abs().max() for axis in (0, 1)) < 0.25
    assert min((picture[:, n:] - picture[:, :-n]).std() for n in range(20, 300)) > 0.3


def test_charts_stretch_the_pattern_little_on_any_face():
    capture = impasto.load(shapes.sphere())
    layout = capture.layout(Options())
    charts = Charts.on_surface(capture.positions, layout, 0.005, np.random.default_rng(0))
    assert torch.allclose(charts.weights.norm(dim=1), torch.ones(()), atol=1e-5)
    distances, rows = neighbors.nearest(capture.positions, 2)
    on_chart = (charts.places[:, 0] - charts.places[rows[:, -1], 0]).norm(dim=1).numpy()
    low, high = np.percentile(on_chart * 0.005 / distances[:, -1], (3, 95))
    assert low > 0.5 and high < 1.01


def test_tones_do_not_depend_on_exposure():
    greys = torch.rand(300, 1).expand(-1, 3)
    assert torch.allclose(as_tones(greys, greys), as_tones(greys / 2, greys / 2), atol=1e-4)


def test_baking_keeps_strokes_sharp_and_fills_what_no_view_shows():
    capture, rng = impasto.load(shapes.sphere(120_000)), np.random.default_rng(0)
    stage = choose_stage(capture, Options(stroke_size=0.08), rng, views=1)
    views, positions = Projector.from_stage(stage, 1).stage_views()[:3], stage.surface.positions
    colors = capture.colors[stage.surface.rows]
    stripes = 0.15 * np.sin(positions @ np.float32([[60], [45], [30]]))  # Eight pixels apart.
    wanted = torch.from_numpy(np.float32([0.7, 0.3, 0.4]) + stripes)
    pictures = [(view.fine @ wanted).T.unflatten(1, view.coverage.shape) for view in views]
    baker = Baker(positions, colors, stage.pixel, views, rng)
    baked = torch.from_numpy(baker(pictures, capture.origin).colors(positions, colors))
    lack = (views[1].fine @ (baked - wanted))[views[1].coverage.flatten() == 1]
    assert lack.square().mean().sqrt() < 0.08 * stripes.std()
    unseen = baker.attention[:, 0] == 0
    assert unseen.sum() > 1000
    assert (baked[unseen].mean(dim=0) - wanted.mean(dim=0)).abs().max() < 0.03


def test_there_are_79_distinct_templates():
    assert len({template.format("moss") for template in TEMPLATES}) == 79


def test_equations_3_and_4():
    text = torch.tensor([[2.0, 0.0]])
    changes = torch.tensor([[[3.0, 0.0], [1.0, 1.0], [0.0, 5.0], [-1.0, 0.0]]])
    expected = torch.tensor([0, 1 - 0.5**0.5, 1, 2])
    assert torch.allclose(losses.directional(changes[0], text), expected)
    # The two easy patches count as zero, and the mean is still over four.
    assert losses.patch_directional(changes, text, 0.7) == pytest.approx(3 / 4)


def test_equations_5_and_6():
    texts, contents, pairs = torch.randn(3, 8), torch.randn(3, 8), torch.tensor([[0, 1], [1, 2]])
    assert losses.divergence(2 * texts + contents[0], texts, pairs) == pytest.approx(0, abs=1e-6)
    assert losses.divergence(-texts, texts, pairs) == pytest.approx(2)
    assert losses.content_disparity(torch.eye(3)[[0, 0, 1]], pairs) == pytest.approx(0.5)


def test_style_pairs_are_a_share_of_those_that_differ():
    rng, styles = np.random.default_rng(0), [4, 4, 1, 2, 3, 5]
    pairs = losses.style_pairs(styles, 0.5, rng).T.tolist()
    assert len({*map(tuple, pairs)}) == 7 and all(styles[i] != styles[j] for i, j in pairs)
    assert losses.style_pairs([1, 1], 0.8, rng).shape == (2, 0)


def test_content_losses():
    step = torch.zeros(2, 3, 4, 4)
    step[..., 2:] = 0.5
    assert losses.total_variation(step) == 3 * 4 * 0.5
    assert losses.rgb_loss(step, 0 * step) == 0.25
    assert losses.feature_loss([step, step], [0 * step, step]) == 0.125 / 2


def test_patches_are_crops_in_perspective():
    rng, square = np.random.default_rng(0), np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]])
    corners = square * rng.uniform(0.5, 1, (4, 2))
    mapped = np.column_stack([square, np.ones(4)]) @ homographies(corners).T
    assert np.allclose(mapped[:, :2] / mapped[:, 2:], corners)

    places = Charts.flat(64, 64).places.view(1, 64, 64, 2).permute(0, 3, 1, 2)
    pictures = torch.cat([places, places + 100])
    plain = draw_patches(pictures, Patches(count=3, sizes=(16, 16), distortion=0), 16, rng)
    assert torch.allclose(plain[:, 0].diff(dim=2), torch.ones(()), atol=1e-3)
    assert plain[:3].max() < 64 and plain[3:].min() >= 100
    warped = draw_patches(pictures, Patches(count=3, sizes=(16, 16)), 16, rng)
    assert warped[:, 0].diff(dim=2).std() > 0.02
