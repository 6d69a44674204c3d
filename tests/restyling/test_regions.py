"""Regions, and keeping the original colours."""

import colorsys
from dataclasses import replace

import laspy
import numpy as np
import pytest
import restylings
import shapes
from formats import other_files
from hypothesis import given
from hypothesis import strategies as st

import impasto
from impasto.cli import main
from impasto.geometry.region import Region
from impasto.restyling.restyling import Restyling

POINTS = shapes.sphere(4000)
X, Y, Z = POINTS.positions.T
LABELLED = replace(POINTS, fields={"scalar_Label": np.digitize(Z, (-0.3, 0.3)).astype("f4") / 10})
BLACK, WHITE = (
    Restyling(np.zeros(3), restylings.lattice(lambda colors, v=value: 0 * colors + v))
    for value in (0, 1)
)


def shares(capture=POINTS, **finish):
    """How far each point has gone to black."""
    return 1 - impasto.apply(BLACK, capture, **finish).points().colors[:, 0] / POINTS.colors[:, 0]


@pytest.mark.parametrize(
    ("region", "inside"),
    [
        ("box:0,-2,2,2,0.5,-2", (X > 0) & (Y < 0.5)),
        (" sphere: 0, 0, 1, 0.8", np.hypot(np.hypot(X, Y), Z - 1) < 0.8),
        ("label=0.1,0.2", Z > -0.3),
    ],
)
def test_a_region_and_its_opposite_share_out_the_points(region, inside):
    for text, wanted in (region, inside), (f"not:{region}", ~inside):
        np.testing.assert_allclose(shares(LABELLED, region=text, region_edge=0), wanted)
        soft = shares(LABELLED, region=text, region_edge=0.2)
        assert not soft[~wanted].any() and soft.max() == 1
        assert ((soft > 0.1) & (soft < 0.9)).sum() > 50


def test_the_default_edge_is_a_smooth_step_over_a_tenth_of_the_shape():
    part = (X / 0.4).clip(0, 1)
    wanted = 0.5 * part**2 * (3 - 2 * part)
    np.testing.assert_allclose(shares(region="box:0,-2,-2,4,2,2", strength=0.5), wanted, atol=1e-6)


@given(st.lists(st.floats(-1e7, 1e7).map(lambda n: round(n, 4)), min_size=3, max_size=3))
def test_a_region_reads_back_as_it_is_written(center):
    for region in Region("sphere", (*center, 2.5), inverted=True), Region("field", (2,), "a:b=c"):
        assert Region.parse(str(region)) == region


@pytest.mark.parametrize(
    ("region", "message"),
    [
        *((text, "not understood") for text in ("", "box:1,2,3", "ball:0,0,0,1", "=2", "label=a")),
        ("sphere:0,0,nan,1", "not understood"),
        ("sphere:0,0,0,-1", "no volume"),
        ("box:0,0,0,1,0,1", "no volume"),
        ("sphere:9,9,9,1", "holds no point"),
        ("label=7", "holds no point"),
        ("class=2", "no field 'class'. Choose from scalar_Label"),
    ],
)
def test_a_useless_region_is_refused_before_any_fit(region, message):
    with pytest.raises(impasto.InputError, match=message):
        impasto.stylize(LABELLED, text="moss", guide="absent/", region=region)


def test_a_sample_gets_the_same_fields_as_its_file(monkeypatch):
    monkeypatch.setattr("impasto.api.inputs.SAMPLE_SIZE", 300)
    positions = np.where(np.arange(len(X))[:, None] % 7, POINTS.positions, np.nan)
    capture = impasto.load(replace(LABELLED, positions=positions))
    sample = impasto.apply(BLACK, capture, region="label=0.2").sample
    assert len(sample) == 300
    assert ((sample.colors[:, 0] == 0) == (sample.positions[:, 2] > 0.3)).all()
    missed = next(n for n in range(1, 7) if X[n] not in sample.positions[:, 0])
    tiny = f"sphere:{X[missed]},{Y[missed]},{Z[missed]},1e-4"
    assert np.flatnonzero(shares(capture, region=tiny)).tolist() == [missed]


def test_two_runs_give_two_classes_two_styles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    classes = np.digitize(Z, (-0.3, 0.3)).astype(np.uint8)
    impasto.load(replace(POINTS, fields={"classification": classes})).save("0.laz")
    for n, restyling in enumerate([BLACK, WHITE]):
        restyling.save(f"{n}.style")
        main(f"apply {n}.style {n}.laz -o {n + 1}.laz --region classification={n}".split())
    before, after = laspy.read("0.laz"), laspy.read("2.laz")
    assert (after.red[classes == 0] == 0).all() and (after.red[classes == 1] == 65535).all()
    assert after.points.array[classes == 2].tobytes() == before.points.array[classes == 2].tobytes()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.ply", other_files.splat_ply()), ("a.splat", other_files.splat())],
    ids=["ply", "splat"],
)
def test_splats_outside_keep_their_bytes_even_under_a_warp(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    positions = impasto.load(path).points().positions
    restyling = restylings.restyling(positions, warp=True)
    output = tmp_path / f"new-{name}"
    impasto.apply(restyling, path, region="box:0,-9,-9,9,9,9", region_edge=0.001, output=output)
    old, new = (
        np.frombuffer(file.read_bytes().split(b"end_header\n")[-1], "u1").reshape(
            len(positions), -1
        )
        for file in (path, output)
    )
    assert ((old != new).any(axis=1) == (positions[:, 0] > 0)).all()


def test_kept_colours_keep_their_hue_and_tone_and_gain_the_strokes():
    def strokes(x):
        return np.repeat(0.08 * np.sin(9 * x[:, :1]), 3, axis=1)

    field = restylings.field(POINTS.positions.astype(np.float32), strokes, cells=(0.03, 0.1))
    dark_red = restylings.lattice(lambda colors: colors * np.float32([0.8, 0.5, 0.2]))
    new = impasto.apply(Restyling(np.zeros(3), dark_red, field), POINTS, keep_colors=True).colors
    hues = [np.array([colorsys.rgb_to_hsv(*c)[0] for c in cs]) for cs in (POINTS.colors, new)]
    assert np.percentile(np.abs(hues[0] - hues[1]), 99) < 1e-3
    change = (new - POINTS.colors) @ (0.299, 0.587, 0.114)
    assert abs(change.mean()) < 0.002 and np.corrcoef(change, np.sin(9 * X))[0, 1] > 0.95
    with pytest.raises(impasto.InputError, match="no texture"):
        impasto.apply(BLACK, POINTS, keep_colors=True)
