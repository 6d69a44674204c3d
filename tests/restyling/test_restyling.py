from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import restylings
import shapes
from hypothesis import given
from hypothesis import strategies as st

from impasto import InputError, Points, Restyling, checkpoints

POINTS = shapes.sphere(2000)
POINTS = replace(POINTS, normals=POINTS.positions.astype(np.float32))
RESTYLING = restylings.restyling(POINTS.positions, warp=True)
RESULT = RESTYLING.apply(POINTS)


def assert_same(a, b, atol=0):
    for part in "positions", "colors", "normals":
        np.testing.assert_allclose(getattr(a, part), getattr(b, part), atol=atol, rtol=0)


def test_strength_0_changes_nothing():
    assert_same(RESTYLING.apply(POINTS, 0), POINTS)


@given(st.floats(0, 1))
def test_strength_blends(strength):
    part = RESTYLING.apply(POINTS, strength)
    for name in "positions", "colors":
        before, after = getattr(POINTS, name), getattr(RESULT, name)
        np.testing.assert_allclose(
            getattr(part, name), before + strength * (after - before), atol=1e-6
        )


@given(st.integers(0, 2**32), st.integers(0, 2000))
def test_order_and_chunking_do_not_matter(seed, cut):
    order = np.random.default_rng(seed).permutation(len(POINTS))
    chunks = [RESTYLING.apply(POINTS[rows]) for rows in (order[:cut], order[cut:])]
    assert_same(Points.concatenate(chunks), RESULT[order], atol=1e-6)


def test_survey_coordinates_give_the_same_colours():
    shift = np.array([576_714.97, 5_188_161.59, 162.28])
    moved = replace(RESTYLING, origin=shift).apply(
        replace(POINTS, positions=POINTS.positions + shift)
    )
    assert_same(replace(moved, positions=moved.positions - shift), RESULT, atol=1e-5)


def test_normals_follow_the_warp():
    expected = POINTS.normals @ np.linalg.inv(np.eye(3) + restylings.STRETCH)
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    np.testing.assert_allclose(RESULT.normals, expected, atol=1e-4)


def test_placeholder_rows_stay_as_they_are():
    positions = POINTS.positions.copy()
    positions[::2, 1] = np.nan
    holed = replace(POINTS, positions=positions)
    result = RESTYLING.apply(holed)
    assert_same(result[::2], holed[::2])
    assert_same(result[1::2], RESULT[1::2], atol=1e-6)


def test_saving_loses_nothing_and_overwrites_only_when_told(tmp_path):
    path = tmp_path / "style.safetensors"
    RESTYLING.save(path)
    assert_same(Restyling.load(path).apply(POINTS), RESULT)
    with pytest.raises(InputError, match="already exists"):
        RESTYLING.save(path)


def test_a_file_of_format_version_1_still_means_the_same():
    stored = Restyling.load(Path(__file__).with_name("version-1.safetensors"))
    positions = np.eye(3)
    result = stored.apply(Points(positions, np.full((3, 3), 0.25, np.float32)))
    # It holds the field x / 10, the colour map 1 - reversed(c) and the warp STRETCH x.
    np.testing.assert_allclose(result.colors, 0.75 - positions[:, ::-1] / 10, atol=1e-5)
    np.testing.assert_allclose(result.positions, positions + restylings.STRETCH.T, atol=1e-5)


def test_foreign_newer_and_damaged_files_are_refused(tmp_path):
    path = tmp_path / "style.safetensors"
    RESTYLING.save(path)
    arrays, config = checkpoints.read(path, kind="restyling", version=1)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        Restyling.load(path)
    short = arrays | {"field.0.values": arrays["field.0.values"][:-1]}
    for stored, kind, version, cause in [
        (arrays, "model", 1, "holds a model"),
        (arrays, "restyling", 2, "newer Impasto"),
        (short, "restyling", 1, "damaged"),
    ]:
        checkpoints.write(path, stored, kind=kind, version=version, config=config)
        with pytest.raises(InputError, match=cause):
            Restyling.load(path)
