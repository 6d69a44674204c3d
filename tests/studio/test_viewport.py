import numpy as np
import pytest
import restylings
import shapes
from scipy.spatial import KDTree

import impasto
from impasto.options import Viewing
from impasto.studio import viewport
from impasto.studio.server import Server


def test_a_large_capture_is_shown_as_a_sample_in_the_colours_that_apply_gives(monkeypatch):
    monkeypatch.setattr(viewport, "MOST_POINTS", 2000)
    points, server = shapes.sphere(), Server("127.0.0.1", 0)
    restyling = restylings.restyling(points.positions)
    try:
        view = viewport.Viewport(server, impasto.load(points), Viewing())
        view.show(restyling, 0.6, region="box:0,-2,-2,2,2,2")
        places, colors = (
            np.vstack([getattr(node, name) for node, _ in view._nodes])
            for name in ("points", "colors")
        )
    finally:
        server.stop()
    assert 1000 < len(places) <= 2000
    wanted = impasto.apply(restyling, points, strength=0.6, region="box:0,-2,-2,2,2,2").sample
    rows = KDTree(wanted.positions).query(view.to_file(places))[1]
    assert view.to_file(places) == pytest.approx(wanted.positions[rows], abs=1e-5)
    assert np.abs(colors - 255 * wanted.colors[rows]).max() < 0.51
