import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from impasto.geometry.camera import Camera

eyes = st.tuples(st.floats(1, 9), st.floats(-9, 9), st.floats(-9, 9))


@given(eyes)
def test_unprojecting_then_projecting_gives_pixel_centres(eye):
    camera = Camera.from_look_at(eye, (0, 0, 0), (0, 0, 1), fov=50, size=(6, 4))
    depth = np.arange(1.0, 25.0).reshape(4, 6)
    pixels, again = camera.project(camera.unproject(depth))
    np.testing.assert_allclose(again, depth)
    np.testing.assert_allclose(pixels, np.stack(np.meshgrid(range(6), range(4)), axis=-1) + 0.5)
    np.testing.assert_allclose(camera.translated(np.ones(3)).eye, np.add(eye, 1), atol=1e-9)


def test_up_is_at_the_top_and_the_picture_is_not_mirrored():
    camera = Camera.from_look_at((0, -5, 0), (0, 0, 0), (0, 0, 1), fov=90, size=(100, 100))
    np.testing.assert_allclose(camera.project(np.array([1.0, 0, 2]))[0], (60, 30))


def test_looking_straight_down_gives_a_rotation():
    camera = Camera.from_look_at((0, 0, 5), (0, 0, 0), (0, 0, 1), fov=50, size=(8, 8))
    assert np.isclose(np.linalg.det(camera.rotation), 1)
