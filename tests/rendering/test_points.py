import numpy as np
import pytest
import shapes
import torch

from impasto.geometry.camera import Camera
from impasto.rendering.points import PointSurface
from impasto.sparse import Sparse

BLACK = (0.0, 0.0, 0.0)


@pytest.fixture(scope="module")
def ball():
    points = shapes.sphere()
    surface = PointSurface.from_positions(points.positions.astype(np.float32))
    return surface, points.colors[surface.rows]


def looking(size=(150, 110), distance=4):
    return Camera.from_look_at((0.3, -distance, 0.5), (0, 0, 0), (0, 0, 1), fov=35, size=size)


def slow_render(surface, camera, colors):
    """The rasteriser's rule, for every pixel against every point."""
    centers, z = camera.project(surface.positions)
    outer = (surface.radii * camera.fy / z + 0.5).clip(1, 0.08 * camera.height)
    grid = np.stack(np.meshgrid(range(camera.width), range(camera.height)), axis=-1) + 0.5
    offsets = grid[:, :, None] - centers
    d = np.linalg.norm(offsets, axis=3)
    core = np.where(outer < 1.71, np.abs(offsets).max(axis=3) <= 0.5, d <= outer - 1)
    front = np.where(core, z, np.inf).min(axis=2, keepdims=True)
    front[:, 1:-1] = np.minimum(front[:, 1:-1], np.maximum(front[:, :-2], front[:, 2:]))
    slack = 3 * outer * z / camera.fy
    rim = np.where(z - front <= -slack, (outer - d).clip(0, 1), 0)
    weights = np.where(
        abs(z - front) < slack, (1 - (d / outer) ** 2).clip(0) ** 4, rim / (1.1 - rim)
    )
    cover = np.where(np.isfinite(front[..., 0]) & weights.any(axis=2), 1, rim.max(axis=2))
    return weights @ colors / weights.sum(axis=2, keepdims=True).clip(1e-12) * cover[..., None]


@pytest.mark.parametrize("distance", [2.5, 12])
def test_matches_its_slow_twin(distance):
    points = shapes.sphere(1500)
    surface = PointSurface.from_positions(points.positions.astype(np.float32))
    colors, camera = points.colors[surface.rows], looking((41, 53), distance)
    fast = surface.render(camera, colors, backdrop=BLACK).colors
    np.testing.assert_allclose(fast, slow_render(surface, camera, colors), atol=2e-3)


@pytest.mark.parametrize("side", [64, 200, 500])
def test_a_sphere_has_no_holes_and_true_depth(ball, side):
    camera = looking((side, side))
    frame = ball[0].render(camera, ball[1])
    rays = camera.unproject(np.ones((side, side))) - camera.eye
    a, b = (rays**2).sum(axis=2), rays @ camera.eye
    reach = b**2 - a * (camera.eye @ camera.eye - 1)
    inside = reach > 0.2
    error = np.abs(frame.depth - (-b - np.sqrt(reach.clip(0))) / a)[inside]
    assert frame.coverage[inside].min() > 0.9
    assert (error < 0.05 + 2 / side).mean() > 0.997
    assert not frame.coverage[reach < -0.25].any()


def test_edges_are_anti_aliased(ball):
    coverage = ball[0].render(looking(), ball[1]).coverage
    rows = coverage[coverage.max(axis=1) == 1]
    assert ((rows > 0.02) & (rows < 0.98)).any(axis=1).mean() > 0.9


def test_a_projection_draws_what_the_renderer_draws(ball):
    surface, colors = ball
    view, frame = surface.project(looking()), surface.render(looking(), colors, backdrop=BLACK)
    picture = (colors[view.samples] * view.weights[..., None]).sum(axis=2) * view.coverage[
        ..., None
    ]
    assert np.abs(picture - frame.colors).mean() < 0.004
    np.testing.assert_allclose(view.weights.sum(axis=2), view.coverage > 0, atol=1e-5)


def test_projecting_and_lifting_are_adjoint(ball):
    view, count = ball[0].project(looking()), len(ball[1])
    matrix = Sparse(
        *(torch.from_numpy(a).flatten(0, 1) for a in (view.samples, view.weights)), count
    )
    x, y = torch.rand(count, 2), torch.rand(150 * 110, 2)
    torch.testing.assert_close(
        ((matrix @ x) * y).sum(), (x * matrix.transposed(y)).sum(), rtol=1e-4, atol=0
    )


def test_the_far_side_is_hidden_until_the_near_side_is_cut_away(ball):
    surface, camera = ball[0], looking()
    facing = surface.positions @ camera.eye / np.linalg.norm(camera.eye)
    seen = surface.visible(camera, surface.project(camera).depth)
    assert seen[facing > 0.5].mean() > 0.99 and not seen[facing < -0.2].any()
    cut = surface.visible(camera, surface.project(camera, near=4.2).depth, near=4.2)
    assert cut[facing < -0.5].mean() > 0.99 and not cut[facing > 0].any()


def test_points_behind_and_at_the_lens_are_harmless():
    positions = np.array(
        [[0, 0, 0], [0, 0, -1], [0, 0, 1e-30], [1e30, 0, 1], [0, 0, 2]], np.float32
    )
    surface = PointSurface(np.vstack([positions.T, np.full(5, 0.1, np.float32)]), np.arange(5))
    camera = Camera(np.eye(4)[:3], 50, 50, 20, 20, 40, 40)
    frame = surface.render(camera, np.ones((5, 3), np.float32))
    assert np.isfinite(frame.colors).all() and 0 < frame.coverage.mean() < 0.1


def test_cracks_between_scan_lines_close_but_a_real_gap_stays():
    x, y = np.meshgrid(np.arange(-50, 50) * 0.02, np.arange(-500, 500) * 0.002)
    positions = np.column_stack([x.ravel(), y.ravel(), 0 * x.ravel()]).astype(np.float32)
    surface = PointSurface.from_positions(positions[np.abs(positions[:, 0]) > 0.05])
    camera = Camera.from_look_at((0, 0, -1), (0, 0, 0), (0, -1, 0), fov=80, size=(400, 400))
    coverage = surface.render(camera, np.ones((len(surface.rows), 3), np.float32)).coverage
    assert coverage[:, 10:180].min() == 1 and not coverage[:, 195:205].any()
