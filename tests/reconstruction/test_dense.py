import numpy as np
import pytest
import yard
from PIL import Image

import impasto
from impasto.formats.photos import Photo
from impasto.reconstruction.checks import cross_check
from impasto.reconstruction.filling import spread, spread_depth, without_ramps
from impasto.reconstruction.pairs import witnesses
from impasto.reconstruction.project import Landmarks
from impasto.reconstruction.rectify import Rectifier
from impasto.reconstruction.stereo import estimate_depth


@pytest.mark.parametrize(
    "other",
    [yard.camera(8), yard.camera(-8), yard.camera(0, distance=5.7), yard.camera(0, distance=4.4)],
    ids=["right", "left", "back", "forward"],
)
def test_stereo_finds_true_depth_whichever_way_the_camera_moves(other):
    camera, _, true = first = yard.shoot(yard.camera(0))
    folder = yard.save([first, yard.shoot(other)], "pair")
    ground = np.isfinite(true)
    landmarks = camera.unproject(np.where(ground, true, 1))[ground][::300]
    depth = estimate_depth(
        Photo(folder / "0.png", camera), [Photo(folder / "1.png", other)], landmarks
    )
    found = ground & (depth > 0)
    assert found.sum() > 0.55 * ground.sum()
    assert np.median(np.abs(depth[found] / true[found] - 1)) < 0.015


def test_a_points_disparity_gives_back_its_depth():
    first, second = yard.camera(0), yard.camera(12, distance=4)
    rectifier = Rectifier.from_cameras(first, second)
    point = first.unproject(np.full((240, 320), 6.0))[50, 70]
    shape = len(rectifier.latitudes), len(rectifier.longitudes)
    disparities = np.full(shape, rectifier.disparities(first, point[None])[0], np.float32)
    assert rectifier.nearness(first, disparities)[0][50, 70] == pytest.approx(1 / 6, rel=1e-4)


def test_other_photos_confirm_a_surface_and_see_through_a_floater(shots):
    camera, _, true = shots[2]
    depth = true.copy()
    depth[150:160, 40:50] *= 0.8
    verdict = cross_check(depth, camera, [(shots[n][2], shots[n][0]) for n in (1, 3)], 0.01)
    assert (verdict.object[150:160, 40:50] == 2).all() and not verdict.agree[150:160, 40:50].any()
    assert (verdict.agree[np.isfinite(true)] > 0).mean() > 0.95


def test_a_hole_in_a_slope_is_filled_with_the_slope():
    slope = np.tile(np.linspace(1, 2, 100, dtype=np.float32), (80, 1))
    known = np.ones_like(slope, bool)
    known[30:50, 40:60] = False
    np.testing.assert_allclose(spread(slope, known), slope, atol=0.04)


def test_a_hole_beside_an_edge_is_filled_with_what_lies_behind():
    depth = np.tile(np.where(np.arange(100) < 40, 1, 2).astype(np.float32), (80, 1))
    known = np.ones_like(depth, bool)
    known[:, 40:50] = False
    assert without_ramps(spread_depth(depth, known), 500)[:, 42:50].min() > 1.9


def test_witnesses_come_from_all_around():
    cameras = [yard.camera(angle) for angle in range(0, 360, 10)]
    landmarks = Landmarks(np.array([[0, 0, 1.0]]), [np.array([0])] * 36)
    assert sorted(witnesses(cameras, landmarks, 3)[0]) == [9, 18, 27]


def test_a_scene_shows_a_view_that_it_was_not_given_sky_and_all(shots):
    capture = impasto.reconstruct(yard.save_transforms(shots), "scene")
    assert np.percentile(yard.distance(yard.measured(capture)), 99) < 0.12
    camera, picture, depth = yard.shoot(yard.camera(1))
    frame = next(capture.frames([camera.translated(-capture.origin)]))
    assert frame.coverage.mean() > 0.995
    assert -10 * np.log10(((frame.colors - picture / 255) ** 2).mean()) > 25
    assert np.percentile(frame.depth[np.isinf(depth)], 5) > np.percentile(depth[depth < 99], 95)


def test_exposure_leaves_no_seams(shots):
    uneven = [(c, np.uint8(p * (0.7, 1)[n % 2]), d) for n, (c, p, d) in enumerate(shots)]
    capture = impasto.reconstruct(yard.save_transforms(uneven), "scene")
    camera, picture, depth = shots[2]
    frame = next(capture.frames([camera.translated(-capture.origin)]))
    ours, true = (
        p[120:, :, 0].reshape(6, 20, 16, 20).mean((1, 3)) for p in (frame.colors, picture)
    )
    assert np.isfinite(depth[120:]).all() and (ours / true).std() < 0.02 * (ours / true).mean()


def test_what_is_transparent_is_left_out(shots):
    project = yard.save_transforms(shots)
    for n, (camera, picture, depth) in enumerate(shots):
        heights = camera.unproject(np.minimum(depth, 99))[..., 2]
        alpha = np.uint8(255 * ((heights > 0.1) & np.isfinite(depth)))
        Image.fromarray(np.dstack([picture, alpha])).save(project / f"images/{n}.png")
    heights = impasto.reconstruct(project, "scene").points().positions[:, 2]
    assert np.percentile(heights, 0.5) > 0.05 and np.percentile(heights, 99.5) < 2.1
