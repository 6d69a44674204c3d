import numpy as np
import pytest
import shapes
from scipy.spatial.transform import Rotation

import impasto
from impasto.geometry.points import Points
from impasto.options import Viewing
from impasto.rendering.viewpoints import choose_views

SUBJECTS = {"object": shapes.monument, "room": shapes.room, "terrain": shapes.terrain}
TURNS = {
    "z": Rotation.identity(),
    "y": Rotation.from_euler("x", -90, degrees=True),
    "-y": Rotation.from_euler("x", 90, degrees=True),
    "x": Rotation.from_euler("y", 90, degrees=True),
    "tilted": Rotation.from_euler("zx", (20, 125), degrees=True),
}


def with_strays(points):
    size = np.ptp(points.positions)
    strays = np.random.default_rng(0).normal(size=(100, 3)) * size * np.logspace(0, 4, 100)[:, None]
    return Points(
        np.vstack([points.positions, strays]), np.vstack([points.colors, points.colors[:100]])
    )


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("subject", SUBJECTS)
def test_subject_and_up_are_found_whichever_way_it_lies_and_despite_strays(subject, turn):
    points = with_strays(SUBJECTS[subject]())
    layout = impasto.load(TURNS[turn].apply(points.positions), points.colors).layout(Viewing())
    assert layout.subject == subject
    assert layout.up @ TURNS[turn].apply((0, 0, 1)) > 0.99


def test_the_user_overrides_both():
    layout = impasto.load(shapes.room()).layout(Viewing(up="-x", subject="object"))
    assert layout.subject == "object" and layout.up.tolist() == [-1, 0, 0]


def test_a_room_is_toured_from_inside():
    capture = impasto.load(shapes.room())
    eyes = [camera.eye + capture.origin for camera in capture.layout(Viewing()).tour(24, (8, 8))]
    assert (np.min(eyes, axis=0) > (0, 0, 1)).all() and (np.max(eyes, axis=0) < (5, 4, 2.6)).all()


def test_an_object_fills_the_frame_and_stays_in_it():
    capture = impasto.load(with_strays(shapes.monument()))
    for camera in capture.layout(Viewing()).tour(8, (100, 100)):
        pixels = camera.project(capture.positions[:-100])[0]
        assert (np.abs(pixels - 50) < 50).all(axis=1).mean() > 0.95
        assert np.ptp(pixels, axis=0).max() > 75


@pytest.mark.parametrize("subject", SUBJECTS)
def test_fitting_views_see_nearly_every_point(subject):
    capture = impasto.load(SUBJECTS[subject]())
    layout = capture.layout(Viewing())
    views = choose_views(capture.surface, layout, layout.pixel, np.random.default_rng(0), most=32)
    assert views.seen.mean() >= 0.95


@pytest.mark.parametrize(
    "positions",
    [
        [[0, 0, 0], [1, 0, 0]],
        [[0, 0, 0], [1, 0, 0], [0, 1, 0]],
        np.linspace(0, 1, 500)[:, None] * (1, 2, 3),
        np.random.default_rng(0).random((500, 3)) * (1, 1, 0),
        np.vstack([np.zeros((5000, 3)), np.ones((1, 3))]),
        shapes.sphere(500).positions * 1e-9,
        shapes.sphere(500).positions * 1e9,
    ],
    ids=["two", "three", "line", "plane", "duplicates", "minute", "vast"],
)
@pytest.mark.parametrize("subject", [None, "room"])
def test_degenerate_clouds_can_still_be_looked_at(positions, subject):
    capture = impasto.load(np.array(positions, float))
    layout = capture.layout(Viewing(subject=subject))
    frame = next(capture.frames(layout.tour(1, (64, 64))))
    assert layout.pixel > 0 and np.isfinite(frame.colors).all()
    assert subject or frame.coverage.any()


@pytest.mark.parametrize(
    ("name", "subject"), [("lion_takanawa.copc.laz", "object"), ("brighton_beach.laz", "terrain")]
)
@pytest.mark.parametrize("turn", ["z", "-y"])
def test_real_scans(data, name, subject, turn):
    sample = impasto.load(data / "clouds" / name).sample
    layout = impasto.load(TURNS[turn].apply(sample.positions), sample.colors).layout(Viewing())
    assert layout.subject == subject and layout.up @ TURNS[turn].apply((0, 0, 1)) > 0.99


def test_a_real_room_that_lies_askew(data):
    table = np.loadtxt(data / "clouds/converted/redkitchen_xyzrgb.txt")
    layout = impasto.load(table).layout(Viewing())
    assert layout.subject == "room" and layout.up @ (0, -0.89, -0.46) > 0.99
