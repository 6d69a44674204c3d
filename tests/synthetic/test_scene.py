import numpy as np
import pytest
from scipy.spatial import KDTree

from impasto.geometry.camera import Camera
from impasto.synthetic.island import island
from impasto.synthetic.materials import paint
from impasto.synthetic.scene import Scene
from impasto.synthetic.solids import box


@pytest.fixture(scope="module")
def scene():
    return island()


@pytest.fixture(scope="module")
def points(scene):
    return scene.points(20_000)


@pytest.fixture(scope="module")
def block():
    """A 2 m cube, sunk half way into a 10 m slab whose top is at z = 0."""
    grey = paint((0.6, 0.6, 0.6), 0)
    return Scene([(box((0, 0, -1), (10, 10, 2)), grey), (box((0, 0, 0), (2, 2, 2)), grey)])


def test_the_seed_fixes_the_island(scene):
    camera = scene.cameras(1, (48, 48))[0]
    picture, depth = scene.photograph(camera)
    again, same_depth = island().photograph(camera)
    np.testing.assert_array_equal(picture, again)
    np.testing.assert_array_equal(depth, same_depth)
    assert np.isclose(depth, island(1).photograph(camera)[1])[np.isfinite(depth)].mean() < 0.6


def test_points_repeat(block):
    first, second = block.points(500), block.points(500)
    np.testing.assert_array_equal(first.positions, second.positions)
    np.testing.assert_array_equal(first.colors, second.colors)


def test_points_come_in_the_number_asked_with_a_full_range_of_tones(points):
    assert len(points) == pytest.approx(20_000, rel=0.1)
    np.testing.assert_allclose(np.linalg.norm(points.normals, axis=1), 1, atol=1e-6)
    assert 0 <= points.colors.min() <= points.colors.max() <= 1
    dark, light = np.percentile(points.colors.mean(axis=1), [2, 98])
    assert dark < 0.2 and light > 0.75


def test_points_have_the_depth_and_colour_of_a_pixel_aimed_at_them(scene, points):
    view, chosen = scene.cameras(3, (64, 64))[1], points[::100]
    pixels, depths = view.project(chosen.positions)
    seen = 0
    for (x, y), expected, color in zip(pixels, depths, chosen.colors, strict=True):
        cx, cy = view.cx - x + 0.5, view.cy - y + 0.5
        picture, depth = scene.photograph(
            Camera(view.cam_from_world, view.fx, view.fy, cx, cy, 1, 1)
        )
        assert depth.item() < expected + 1e-4
        if depth.item() > expected - 1e-4:
            seen += 1
            np.testing.assert_allclose(picture[0, 0], color, atol=1e-3)
    assert seen > 0.3 * len(chosen)


@pytest.mark.parametrize("size", [(64, 36), (40, 60)])
def test_cameras_frame_the_whole_scene_closely(scene, points, size):
    pixels = np.array([camera.project(points.positions)[0] for camera in scene.cameras(8, size)])
    assert 0.9 < np.abs(2 * pixels / size - 1).max() < 1


def test_depth_is_along_the_camera_axis_and_infinite_off_the_scene(block):
    camera = Camera.from_look_at((0, 0, 10), (0, 0, 0), (0, 1, 0), fov=70, size=(40, 30))
    picture, depth = block.photograph(camera)
    assert picture.dtype == depth.dtype == np.float32
    assert set(np.unique(depth)) == {9, 10, np.inf}
    assert (picture[np.isinf(depth)] == 1).all()


def test_points_cover_what_is_in_sight_evenly_and_nothing_else(block):
    positions = block.points(5000).positions
    from_axis, z = np.abs(positions[:, :2]).max(axis=1), positions[:, 2]
    assert (z[from_axis < 0.999] > 0.999).all()
    assert (z[from_axis < 4.999] > -1e-9).all()
    assert (z > 1e-9).mean() == pytest.approx(12 / 188, rel=0.15)
    gaps = KDTree(positions).query(positions, k=2)[0][:, 1]
    assert gaps.min() > 0.6 * np.sqrt(188 / 5000)


def test_the_block_casts_a_cool_shadow(block):
    points = block.points(5000)
    _, nearest = KDTree(points.positions).query([(1.4, 1.0, 0), (-4, -4, 0)])
    shaded, sunny = points.colors[nearest]
    assert shaded.mean() < 0.8 * sunny.mean()
    assert shaded[2] > shaded[0] and sunny[0] > sunny[2]
