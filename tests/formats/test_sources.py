import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from formats.cloud_files import fill, invert, las, refusal, same, scan, shift

from impasto.errors import Cancelled, InputError
from impasto.formats import check_target, default_target, from_points
from impasto.geometry.points import Points


def line(count):
    """Points whose x is their row."""
    return Points(np.arange(count)[:, None] * np.array([1.0, 0, 0]))


def test_the_sample_is_even_and_ignores_scan_lines_and_chunking(monkeypatch):
    rows = from_points(line(100_000), sample_size=5000).sample.positions[:, 0].astype(int)
    assert len(rows) == 5000
    assert (np.diff(rows) > 0).all()
    for bins in (rows // 5000, rows % 20):
        np.testing.assert_allclose(np.bincount(bins), 250, atol=60)
    monkeypatch.setattr("impasto.formats.table.BLOCK_ROWS", 777)
    again = from_points(line(100_000), sample_size=5000).sample.positions[:, 0]
    np.testing.assert_array_equal(again, rows)


def test_sampled_values_stay_with_their_rows():
    positions = line(200).positions
    points = Points(positions, positions.astype(np.uint8), positions, {"Intensity": np.arange(200)})
    source = from_points(points, sample_size=20)
    sample, rows = source.sample, source.sample.positions[:, 0]
    assert source.path is None
    np.testing.assert_allclose(sample.colors[:, 0] * 255, rows, rtol=1e-6)
    np.testing.assert_array_equal(sample.normals[:, 0], rows)
    np.testing.assert_array_equal(sample.fields["Intensity"], rows)


@pytest.mark.parametrize("suffix", [".ply", ".las"])
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, suffix):
    path = tmp_path / f"a{suffix}"
    from_points(line(400_000), sample_size=10).write(path, fill(1, 0, 0))
    monkeypatch.setattr("impasto.formats.table.BLOCK_ROWS", 4000)
    tracemalloc.start()
    try:
        scan(path).write(tmp_path / f"b{suffix}", invert)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (Points(np.zeros((4, 2))), "positions: has shape"),
        (Points(np.zeros((4, 3)), np.zeros((3, 3))), "colors: has shape"),
        (Points(np.zeros((4, 3)), fields={"a": np.zeros(3)}), "field 'a': has shape"),
        (Points(np.zeros((4, 3)), fields={"x": np.zeros(4)}), "already in use"),
        (Points(np.zeros((0, 3))), "no points"),
    ],
)
def test_bad_arrays_are_refused(points, cause):
    with pytest.raises(InputError, match=cause):
        from_points(points, sample_size=10)


def test_paths_that_hold_no_cloud_are_refused(tmp_path):
    assert "does not exist" in refusal(tmp_path / "missing.ply")
    assert "is a folder" in refusal(tmp_path)
    assert "is empty" in refusal(tmp_path / "a.laz", b"")
    assert "unknown extension" in refusal(tmp_path / "a.docx", b"words")
    assert "cannot be read" in refusal(tmp_path / ("a" * 300 + ".ply"))


def test_targets_are_checked_by_extension():
    check_target(Path("a.b.PLY"))
    with pytest.raises(InputError, match="cannot be written"):
        check_target(Path("a.obj"))
    with pytest.raises(InputError, match=r"Name it a\.laz"):
        check_target(Path("a.COPC.laz"))


@pytest.mark.parametrize(
    ("name", "expected"), [("lion.copc.laz", "lion-styled.laz"), ("v1.2.PLY", "v1.2-styled.PLY")]
)
def test_default_target(name, expected):
    assert default_target(Path("scans", name)) == Path("scans", expected)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("name", ["b.laz", "b.ply"])
def test_an_interrupted_write_leaves_the_old_target(tmp_path, name):
    def edit(chunk):
        seen.append(chunk)
        if len(seen) == 3:
            raise Cancelled
        return invert(chunk)

    seen = []
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(Cancelled):
        scan(tmp_path / "a.las", las()).write(tmp_path / name, edit)
    assert (tmp_path / name).read_bytes() == b"old"
    assert len(list(tmp_path.iterdir())) == 2


def test_the_input_is_never_the_target(tmp_path):
    with pytest.raises(InputError, match="is an input"):
        scan(tmp_path / "a.las", las()).write(tmp_path / "a.las", same)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda chunk: chunk[1:], "as many rows"),
        (shift(np.nan, 0, 0), "NaN"),
        (lambda c: replace(c, colors=c.positions if c.positions[0, 0] else None), "first chunk"),
    ],
)
def test_an_edit_that_breaks_the_contract_is_an_error(tmp_path, edit, cause):
    with pytest.raises(ValueError, match=cause):
        from_points(line(9), sample_size=9).write(tmp_path / "a.ply", edit, moves=True)


def test_ply_needs_no_slow_imports(tmp_path):
    from_points(line(9), sample_size=9).write(tmp_path / "a.ply", same)
    script = (
        "import pathlib, sys, impasto.formats as formats;"
        "source = formats.scan(pathlib.Path('a.ply'), sample_size=9);"
        "source.write(pathlib.Path('b.ply'), lambda chunk: chunk);"
        "print({'laspy', 'numba', 'scipy', 'torch'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.strip() == "set()"
