from dataclasses import replace

import numpy as np
import pytest
import shapes
import torch

import impasto
from impasto.evaluation import consistency, style
from impasto.evaluation.views import CropPairs
from impasto.geometry.camera import Camera
from impasto.options import Viewing
from impasto.perception.content import Windows, luminance_correlation
from impasto.rendering.surface import Frame


def wall_from(x, distance=5.0, brightness=0.0):
    """An exact picture of a wall at z = `distance`, coloured by position."""
    camera = Camera.from_look_at((x, 0, 0), (x, 0, 1), (0, -1, 0), fov=40, size=(40, 40))
    depth = np.full((40, 40), distance, np.float32)
    colors = 0.1 * camera.unproject(depth) + brightness
    return Frame(colors, np.ones((40, 40)), depth), camera


def test_reprojection_finds_the_true_colour_difference():
    assert consistency.reprojection_error(*wall_from(0), *wall_from(0.37)) < 1e-3
    brighter = wall_from(0.37, brightness=0.1)
    assert consistency.reprojection_error(*wall_from(0), *brighter) == pytest.approx(0.1, abs=1e-3)


def test_pixels_at_another_depth_are_masked():
    assert consistency.reprojection_error(*wall_from(0), *wall_from(0, distance=5.1)) is None


def test_the_camera_moves_three_degrees_a_frame():
    layout = impasto.load(shapes.monument()).layout(Viewing())
    eyes = np.array([camera.eye - layout.pivot for camera in consistency.path(layout)])
    steps = np.diff(np.unwrap(np.arctan2(eyes[:, 1], eyes[:, 0])))
    np.testing.assert_allclose(np.degrees(steps), 3)


def test_crops_lie_on_the_surface():
    points = shapes.sphere()
    white = impasto.load(replace(points, colors=np.ones_like(points.colors)))
    crops = CropPairs.from_captures(white, white, white.layout(Viewing())).styled
    assert crops.shape == (64, 3, 128, 128)
    assert crops.mean(dim=(1, 2, 3)).min() >= 0.974  # 95% white, on mid grey.


def test_a_report_tells_a_copy_from_noise(tiny_guide, monkeypatch):
    monkeypatch.setattr(style, "RIVALS", ("red", "blue", "moss"))
    points = shapes.sphere()
    noise = replace(points, colors=np.random.default_rng(0).random((len(points), 3), np.float32))
    same, noisy = (
        impasto.evaluate(points, p, text="moss", guide=tiny_guide) for p in (points, noise)
    )
    assert same.content == pytest.approx(1, abs=1e-3) and same.self_similarity > 0.999
    assert same.style_score == same.original_style_score and same.style_rank in (1, 2, 3)
    assert same.consistency == same.original_consistency == noisy.original_consistency
    assert noisy.content < 0.5 and noisy.self_similarity < 0.9
    assert noisy.consistency.long > 2 * same.consistency.long


def test_captures_of_different_places_are_refused():
    points = shapes.sphere(500)
    with pytest.raises(impasto.InputError, match="not in the same place"):
        impasto.evaluate(points, replace(points, positions=points.positions + 9), text="moss")


def test_fading_sees_the_lost_contrast_that_correlation_misses():
    original = torch.rand(1, 1, 16, 16, generator=torch.Generator().manual_seed(0))
    original = torch.nn.functional.interpolate(original, scale_factor=4).repeat(2, 3, 1, 1)
    pictures = torch.stack([original[0], 0.5 + 0.01 * original[1]])
    assert luminance_correlation(pictures, original) > 0.99
    whole, faint = Windows.compare(pictures, original, shrink=4).fading(each=True)
    assert whole == 0 and faint > 0.25
