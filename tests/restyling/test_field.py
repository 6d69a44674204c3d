import numpy as np
import restylings
import shapes
from scipy.interpolate import RegularGridInterpolator

from impasto.restyling.field import Grid

SPHERE = shapes.sphere(5000).positions.astype(np.float32)


def test_weights_are_barycentric():
    grid, nodes, weights = Grid.around(SPHERE, 0.1, np.eye(3))
    assert weights.min() >= -1e-6
    np.testing.assert_allclose(weights.sum(axis=1), 1, atol=1e-6)
    np.testing.assert_allclose(
        (grid.positions()[nodes] * weights[..., None]).sum(1), SPHERE, atol=1e-5
    )


def test_a_linear_function_is_reproduced():
    field = restylings.field(SPHERE, lambda x: x @ restylings.STRETCH)
    np.testing.assert_allclose(field(SPHERE), SPHERE @ restylings.STRETCH, atol=1e-5)


def test_gaps_take_the_coarser_level_and_the_field_fades_smoothly_far_away():
    field = restylings.field(SPHERE[::10], np.ones_like, cells=(0.02, 0.6))
    assert np.median(field(SPHERE)) > 0.999
    outwards = field(np.linspace(1, 4, 3000)[:, None] * SPHERE[0])[:, 0]
    assert outwards[0] > 0.999 and outwards[-1] == 0
    assert np.abs(np.diff(outwards)).max() < 0.05


def test_a_lattice_is_trilinear_and_holds_its_edge_values():
    lattice = restylings.lattice(lambda x: np.sin(3 * x[..., ::-1]))
    axes = [np.linspace(-2, 2, count) for count in lattice.values.shape[:3]]
    expected = RegularGridInterpolator(axes, lattice.values)((3 * SPHERE).clip(-2, 2))
    np.testing.assert_allclose(lattice(3 * SPHERE), expected, atol=1e-5)
