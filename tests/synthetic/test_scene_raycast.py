import numpy as np
import pytest

from impasto.synthetic.raycast import RayCaster
from impasto.synthetic.solids import area_vectors, beam, box, revolved


def brute_force(triangles, origins, directions):
    """Solve for the distance and two barycentric weights of every ray and triangle."""
    a, b, c = triangles.transpose(1, 0, 2)
    matrices = np.stack(np.broadcast_arrays(-directions[:, None], b - a, c - a), axis=-1)
    t, u, v = np.linalg.solve(matrices, (origins[:, None] - a)[..., None])[..., 0].T
    t = np.where((t > 0) & (u >= 0) & (v >= 0) & (u + v <= 1), t, np.inf)
    return t.min(axis=0), np.where(np.isinf(t).all(axis=0), -1, t.argmin(axis=0))


@pytest.mark.parametrize("count", [1, 4, 5, 300])
def test_first_hits_match_brute_force(count):
    rng = np.random.default_rng(count)
    triangles = rng.normal(size=(count, 1, 3)) + rng.normal(size=(count, 3, 3))
    origins, directions = rng.normal(size=(2, 600, 3))
    directions[::2] += 4 * (triangles[0].mean(axis=0) - origins[::2])
    distances, faces = RayCaster(triangles).cast(origins, directions)
    expected_distances, expected_faces = brute_force(triangles, origins, directions)
    assert 0 < (faces >= 0).mean() < 1
    np.testing.assert_array_equal(faces, expected_faces)
    np.testing.assert_allclose(distances, expected_distances)


def test_no_ray_slips_through_an_edge_or_a_corner():
    directions = np.delete(np.indices((3, 3, 3)).reshape(3, -1).T - 1.0, 13, axis=0)
    distances, _ = RayCaster(box((0, 0, 0), (2, 2, 2))).cast(np.zeros(3), directions)
    np.testing.assert_allclose(distances, 1)


@pytest.mark.parametrize(
    ("solid", "volume"),
    [
        (box((5, 0, 1), (1, 2, 3)), 6),
        (beam((1, 1, 1), (1, 4, 5), 0.5), 1.25),
        (revolved((0, 0), (1, 0), (0, 3), sides=400), np.pi),
    ],
)
def test_solids_face_outwards_and_enclose_their_volume(solid, volume):
    assert (area_vectors(solid) * solid[:, 0]).sum() / 3 == pytest.approx(volume, rel=1e-3)
