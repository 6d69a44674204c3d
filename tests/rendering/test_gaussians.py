import numpy as np

from impasto.geometry.camera import Camera
from impasto.rendering.gaussians import GaussianSurface

CAMERA = Camera(np.eye(3, 4), 100, 100, 32, 32, 64, 64)


def surface(*rows):
    """Each is a depth, three scales, a quaternion and an opacity."""
    rows = np.float32(rows)
    return GaussianSurface.from_gaussians(
        np.pad(rows[:, :1], ((0, 0), (2, 0))), np.c_[rows[:, 1:], rows[:, :1]]
    )


def test_a_splat_is_its_projected_gaussian():
    eighth = np.cos(np.pi / 8), 0, 0, np.sin(np.pi / 8)
    coverage = surface((2, 0.2, 0.05, 0.05, *eighth, 0.8)).project(CAMERA).coverage
    y, x = np.mgrid[:64, :64] - 31.5
    exact = 0.8 * np.exp(-((x + y) ** 2) / 4 / (10**2 + 0.3) - (x - y) ** 2 / 4 / (2.5**2 + 0.3))
    np.testing.assert_allclose(coverage, exact, atol=1 / 250)


def test_splats_blend_front_to_back_and_the_matrix_agrees():
    wide = 9, 9, 0.01, 1, 0, 0, 0
    splats = surface(
        (3, *wide, 0.5), (2, *wide, 0.6), (-1, *wide, 1), (1, *wide[:3], 0, 0, 0, 0, 1)
    )
    colors = np.eye(4, 3, dtype=np.float32)
    frame, view = splats.render(CAMERA, colors, backdrop=(0, 0, 1)), splats.project(CAMERA)
    np.testing.assert_allclose(frame.colors[32, 32], (0.2, 0.6, 0.2), atol=1e-3)
    mixed = (colors[view.samples] * view.weights[..., None]).sum(axis=2) * view.coverage[..., None]
    np.testing.assert_allclose(mixed[..., :2], frame.colors[..., :2], atol=1e-5)
    assert frame.depth[32, 32] == 2
