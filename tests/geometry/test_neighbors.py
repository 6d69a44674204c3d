import numpy as np
import shapes

from impasto.geometry import neighbors

SPHERE = shapes.sphere().positions.astype(np.float32)


def test_thinning_keeps_one_point_of_each_occupied_cell():
    cells = np.floor(SPHERE * 8)
    kept = cells[neighbors.thin(SPHERE, 1 / 8)]
    assert len(kept) == len(np.unique(kept, axis=0)) == len(np.unique(cells, axis=0))


def test_radii_follow_density():
    ratio = np.median(neighbors.radii(SPHERE[:5000])) / np.median(neighbors.radii(SPHERE))
    assert 1.9 < ratio < 2.1


def test_strays_stay_small_and_are_not_inliers():
    strays = np.random.default_rng(0).uniform(3, 30, (50, 3)).astype(np.float32)
    cloud = np.vstack([SPHERE, strays])
    radii = neighbors.radii(cloud)
    inliers = neighbors.inliers(cloud, neighbors.nearest(cloud, 8)[0][:, -1])
    assert radii[-50:].max() <= 1.6 * np.median(radii)
    assert inliers[:-50].mean() > 0.99 and not inliers[-50:].any()


def test_normals_of_a_sphere_are_radial():
    normals, flatness = neighbors.normals(SPHERE)
    assert np.abs((normals * SPHERE).sum(axis=1)).min() > 0.99
    assert flatness.min() > 0.9
