import laspy
import numpy as np
import pytest
from formats.cloud_files import FACES, UTM, XYZ, fill, invert, las, ply, same, scan, shift

from impasto.errors import InputError
from impasto.formats import from_points
from impasto.geometry.points import Points

pytestmark = [pytest.mark.usefixtures("small_blocks"), pytest.mark.filterwarnings("error")]
every_suffix = pytest.mark.parametrize("suffix", [".ply", ".las", ".laz"])


def survey_points(**fields):
    random = np.random.default_rng(0)
    return Points(
        UTM + random.random((10, 3)) * 100,
        np.float32(random.integers(0, 256, (10, 3)) / 255),
        random.random((10, 3), np.float32),
        fields,
    )


def save(points, target, edit=same, **options):
    return from_points(points, sample_size=100).write(target, edit, **options)


def fields_of(path):
    chunks = list(scan(path).chunks())
    return {name: np.concatenate([c.fields[name] for c in chunks]) for name in chunks[0].fields}


@every_suffix
def test_arrays_are_saved_without_damage(tmp_path, suffix):
    label, intensity = np.arange(10, dtype=np.int32) - 5, np.arange(10, dtype=np.uint16)
    points, target = survey_points(label=label, intensity=intensity), tmp_path / f"a{suffix}"
    save(points, target)
    result = scan(target).sample
    tolerance = 0 if suffix == ".ply" else 1e-7
    np.testing.assert_allclose(result.positions, points.positions, rtol=0, atol=tolerance)
    np.testing.assert_allclose(result.colors, points.colors, atol=1e-7)
    np.testing.assert_array_equal(result.normals, points.normals)
    np.testing.assert_array_equal(result.fields["intensity"], intensity)
    np.testing.assert_array_equal(fields_of(target)["label"], label, strict=True)


@every_suffix
def test_edits_apply_when_converting(tmp_path, suffix):
    points, target = Points(survey_points().positions), tmp_path / f"a{suffix}"
    save(points, target, shift(9, 9, 9))
    result = scan(target).sample
    assert result.colors is None
    np.testing.assert_allclose(result.positions, points.positions, rtol=0, atol=1e-7)
    save(points, target, lambda chunk: fill(0.002, 0, 0.2)(shift(9, 9, 9)(chunk)), moves=True)
    result = scan(target).sample
    np.testing.assert_allclose(result.positions, points.positions + 9, rtol=0, atol=1e-7)
    np.testing.assert_allclose(result.colors, [[0.002, 0, 0.2]] * 10, atol=0.002)


@every_suffix
def test_awkward_fields_are_carried_or_noted(tmp_path, suffix):
    rows = np.arange(10)
    fields = {"two words": rows, "uv": np.c_[rows, -rows], "flag": rows > 4, "X": rows}
    target = tmp_path / f"a{suffix}"
    notes = " ".join(save(survey_points(**fields, tag=rows.astype(str)), target))
    result = fields_of(target)
    for name, values in {"two_words": rows, "uv_1": -rows, "flag": rows > 4, "X_2": rows}.items():
        np.testing.assert_array_equal(result[name], values)
    assert "'uv' is stored as uv_0, uv_1" in notes
    assert "'tag' is left out" in notes


def test_a_value_that_a_standard_las_field_cannot_hold_goes_to_extra_bytes(tmp_path):
    intensity, returns = np.r_[np.ones(9), 0.5], np.r_[np.ones(9, np.uint8), 16]
    points = survey_points(
        intensity=intensity, return_number=returns, scalar_Classification=np.full(10, 6.0)
    )
    save(points, tmp_path / "a.laz")
    result = laspy.read(tmp_path / "a.laz")
    np.testing.assert_array_equal(result.intensity_2, intensity)
    np.testing.assert_array_equal(result.return_number_2, returns)
    assert list(result.classification) == [6] * 10
    assert result.header.creation_date.year == 1970


def test_nan_rows_stay_in_ply_and_are_noted_for_las(tmp_path):
    points = survey_points()
    points.positions[:4] = np.nan
    save(points, tmp_path / "a.ply")
    assert scan(tmp_path / "a.ply").summary.count == 10
    assert "4 are left out" in save(points, tmp_path / "a.las")[-1]
    assert laspy.read(tmp_path / "a.las").header.point_count == 6


def test_las_to_ply_and_back_keeps_every_field(tmp_path):
    cloud = las(7)
    cloud.vlrs.append(laspy.VLR("LASF_Projection", 2112, "", b'PROJCS["Site grid"]\0'))
    notes = " ".join(scan(tmp_path / "a.laz", cloud).write(tmp_path / "b.ply", invert))
    assert "Site grid" in notes
    assert "8-bit colour" in notes
    scan(tmp_path / "b.ply").write(tmp_path / "c.laz", invert)
    result = laspy.read(tmp_path / "c.laz")
    np.testing.assert_allclose(result.xyz, cloud.xyz, rtol=0, atol=2e-9)
    np.testing.assert_allclose(result.red, cloud.red, atol=129)
    for name in list(cloud.point_format.dimension_names)[3:-3]:
        np.testing.assert_array_equal(result[name], cloud[name])


def test_faces_lost_to_las_are_noted(tmp_path):
    content = ply("ascii", ("vertex", XYZ, np.eye(3).tolist()), FACES)
    assert "'face'" in scan(tmp_path / "a.ply", content).write(tmp_path / "b.laz", same)[-1]


def test_a_far_stray_may_not_coarsen_the_rest(tmp_path):
    points = survey_points()
    points.positions[0] = 1e30
    with pytest.raises(InputError, match="too far from the rest"):
        save(points, tmp_path / "a.laz")


@every_suffix
def test_a_single_point_can_be_saved(tmp_path, suffix):
    save(Points(UTM[None]), tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(scan(tmp_path / f"a{suffix}").sample.positions, [UTM])
