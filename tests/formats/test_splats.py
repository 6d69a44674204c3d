import gsply
import numpy as np
import pytest
import restylings
from formats.cloud_files import refusal, same, scan, written
from formats.other_files import compressed_ply, splat, splat_ply, spz

import impasto
from impasto.formats import default_target
from impasto.formats.ply.header import read_header
from impasto.formats.splats.compressed import CompressedTable
from impasto.geometry import gaussians

FILES = {
    "0.ply": splat_ply(0),
    "3.ply": splat_ply(3),
    "a.compressed.ply": compressed_ply(),
    "a.splat": splat(),
    **{f"{version}.spz": spz(version) for version in (2, 3, 4)},
}


def restyled(path, *, strength=1.0, warp=False):
    capture = impasto.load(path)
    restyling = restylings.restyling(capture.sample.positions, warp=warp)
    result = impasto.apply(restyling, capture, strength=strength, output=default_target(path))
    return capture, result, impasto.load(default_target(path))


def covariances(capture):
    axes = gaussians.axes(capture.sample.gaussians)
    return axes @ axes.transpose(0, 2, 1)


@pytest.mark.parametrize("name", FILES)
def test_only_colours_change(tmp_path, small_blocks, name):
    source = scan(tmp_path / name, FILES[name])
    assert written(source, tmp_path / f"b{name}", same, moves=True) == FILES[name] or "spz" in name
    before, wanted, after = restyled(tmp_path / name)
    assert (after.sample.positions == before.sample.positions).all()
    assert (after.sample.gaussians == before.sample.gaussians).all()
    np.testing.assert_allclose(after.colors, wanted.colors, atol=0.005)


@pytest.mark.parametrize("name", FILES)
def test_a_warp_carries_the_covariances(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    before, _, after = restyled(tmp_path / name, warp=True)
    jacobian, inside = (
        np.eye(3) + restylings.STRETCH,
        abs(before.sample.positions).max(axis=1) < 1.5,
    )
    places = before.sample.positions @ jacobian.T
    np.testing.assert_allclose(after.sample.positions[inside], places[inside], atol=0.003)
    wanted = jacobian @ covariances(before) @ jacobian.T
    errors = np.linalg.norm(covariances(after) - wanted, axis=(1, 2)) / np.linalg.norm(
        wanted, axis=(1, 2)
    )
    assert np.percentile(errors[inside], 95) < 0.08


@pytest.mark.parametrize("name", ["3.ply", "a.compressed.ply", "3.spz", "4.spz"])
def test_another_reader_agrees_and_finds_the_harmonics_faded(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    capture, wanted, _ = restyled(tmp_path / name, strength=0.75)
    read = gsply.read_spz if "spz" in name else gsply.plyread
    old, new = (read(path) for path in (tmp_path / name, default_target(tmp_path / name)))
    np.testing.assert_allclose(0.5 + 0.28209479 * new.sh0, wanted.colors, atol=0.005)
    np.testing.assert_allclose(new.shN, 0.25 * old.shN, atol=0.03)
    np.testing.assert_allclose(new.means, capture.sample.positions, atol=1e-5)
    np.testing.assert_allclose(np.exp(new.scales), capture.sample.gaussians[:, :3], rtol=1e-4)
    np.testing.assert_allclose(new.quats, capture.sample.gaussians[:, 3:7], atol=1e-4)


def test_a_header_that_promises_too_much_is_refused(tmp_path):
    assert "over 20,000,000 splats" in refusal(tmp_path / "a.spz", spz(3, count=2**31))
    assert "cut short" in refusal(tmp_path / "a.spz", spz(3, count=19_000_000))
    assert "does not hold splats" in refusal(tmp_path / "a.splat", b"some other words" * 8)


def test_splats_become_points_with_a_note(tmp_path):
    (tmp_path / "a.spz").write_bytes(spz(2))
    assert "sizes, turns" in impasto.load(tmp_path / "a.spz").save(tmp_path / "a.laz")[-1]
    with pytest.raises(impasto.InputError, match=r"one of \.spz, \.ply"):
        impasto.load(tmp_path / "a.spz").save(tmp_path / "a.splat")


def test_splats_outside_a_region_keep_colours_beyond_white(tmp_path):
    content = compressed_ply().replace(np.float32(0.9).tobytes(), np.float32(1.8).tobytes())
    (path := tmp_path / "a.ply").write_bytes(content)
    capture, output = impasto.load(path), tmp_path / "b.ply"
    restyling = restylings.restyling(capture.sample.positions)
    impasto.apply(restyling, capture, region="sphere:0,0,0,0.7", output=output)
    before, after = (next(CompressedTable(p, read_header(p)).blocks()) for p in (path, output))
    outside = np.linalg.norm(before.positions, axis=1) > 0.7
    assert before.colors[outside].max() > 1.5
    np.testing.assert_allclose(after.colors[outside], before.colors[outside], atol=0.01)
