import struct
from dataclasses import replace

import laspy
import numpy as np
import pytest
from formats.cloud_files import UTM, fill, invert, las, refusal, same, scan, shift, written
from laspy.vlrs.vlrlist import VLRList

from impasto.errors import InputError

pytestmark = [pytest.mark.usefixtures("small_blocks"), pytest.mark.filterwarnings("error")]
both_suffixes = pytest.mark.parametrize("suffix", [".las", ".laz"])

COLOR = ("red", "green", "blue")
EXTRA = [
    laspy.ExtraBytesParams("echo", "3i2"),
    laspy.ExtraBytesParams("height", "u2", scales=[0.5], offsets=[10.0]),
]
WKT = b'PROJCS["WGS 84 / UTM zone 15N",GEOGCS["WGS 84"]]\0'


def colors_of(cloud):
    return np.stack([cloud[name] for name in COLOR], axis=1)


def assert_same_fields(old, new, but=COLOR):
    for name in set(old.points.array.dtype.names) - set(but):
        assert old.points.array[name].tobytes() == new.points.array[name].tobytes(), name


def overwrite(path, offset, layout, *values):
    data = bytearray(path.read_bytes())
    struct.pack_into(layout, data, offset, *values)
    path.write_bytes(data)


def test_reading_agrees_with_laspy(tmp_path):
    cloud = las(7, extra=EXTRA)
    source = scan(tmp_path / "a.LAZ", cloud)
    assert source.summary.format == "LAZ (LAS 1.4, point format 7)"
    np.testing.assert_array_equal(source.sample.positions, cloud.xyz)
    np.testing.assert_array_equal(source.sample.fields["intensity"], cloud.intensity)
    assert {"return_number", "gps_time", "echo", "height"} < set(source.summary.fields)
    chunks = list(source.chunks())
    for name in source.summary.fields:
        streamed = np.concatenate([chunk.fields[name] for chunk in chunks])
        np.testing.assert_array_equal(streamed, np.asarray(cloud[name]))


@both_suffixes
@pytest.mark.parametrize("white", [255, 65535])
def test_the_colour_scale_is_decided_once_and_kept(tmp_path, suffix, white):
    cloud = las(white=white)
    for name in COLOR:
        cloud.points.array[name][:-1] %= 200  # Only the last chunk shows the scale.
    source = scan(tmp_path / f"a{suffix}", cloud)
    np.testing.assert_allclose(source.sample.colors, colors_of(cloud) / white, rtol=1e-6)
    source.write(tmp_path / "b.laz", invert)
    result = laspy.read(tmp_path / "b.laz")
    np.testing.assert_array_equal(colors_of(result), white - colors_of(cloud))


@pytest.mark.parametrize(("point_format", "white"), [(3, 65535), (3, 255), (3, 0), (1, 0)])
@pytest.mark.parametrize("level", [0, 0.003])
def test_a_very_dark_result_is_still_dark_when_read_again(tmp_path, point_format, white, level):
    source = scan(tmp_path / "a.las", las(point_format, white=white))
    assert source.summary.has_color == (white > 0)
    source.write(tmp_path / "b.las", fill(level, level, level))
    again = scan(tmp_path / "b.las")
    if level or white:
        np.testing.assert_allclose(again.sample.colors, level, atol=0.004)
    else:
        assert again.sample.colors is None


@both_suffixes
@pytest.mark.parametrize("point_format", range(11))
def test_every_point_format_takes_colour_and_keeps_the_rest(tmp_path, suffix, point_format):
    cloud = las(point_format, extra=EXTRA)
    if point_format >= 9 and suffix == ".laz":
        cloud.scanner_channel[:] = 0
    target = tmp_path / f"b{suffix}"
    notes = scan(tmp_path / "a.las", cloud).write(target, fill(1, 0, 0.2))
    result = laspy.read(target)
    sibling = {0: 2, 1: 3, 4: 5, 6: 7, 9: 10}.get(point_format, point_format)
    assert result.point_format.id == sibling
    assert [f"format {sibling}" in note for note in notes] == [True] * (sibling != point_format)
    assert result.header.are_points_compressed == (suffix == ".laz")
    assert colors_of(result).tolist() == [[65535, 0, 13107]] * 50
    assert_same_fields(cloud, result)
    np.testing.assert_array_equal(scan(target).sample.positions, cloud.xyz)


def test_waveforms_that_compression_would_garble_are_refused(tmp_path):
    with pytest.raises(InputError, match="several scanner channels"):
        scan(tmp_path / "a.las", las(10)).write(tmp_path / "b.laz", invert)


def test_wave_packets_are_labelled_with_the_version_that_laszip_knows(tmp_path):
    scan(tmp_path / "a.las", las(5)).write(tmp_path / "b.laz", invert)
    with laspy.open(tmp_path / "b.laz") as reader:
        (settings,) = reader.header.vlrs
    assert struct.unpack("<3H", settings.record_data[-6:]) == (9, 29, 1)


@pytest.mark.parametrize("minor", [0, 1])
def test_colour_raises_an_early_version(tmp_path, minor):
    las(1, version="1.1").write(tmp_path / "a.las")
    overwrite(tmp_path / "a.las", 25, "B", minor)
    notes = scan(tmp_path / "a.las").write(tmp_path / "b.las", fill(1, 1, 1))
    assert laspy.read(tmp_path / "b.las").header.version == "1.2"
    assert "LAS 1.2" in notes[-1]


def test_header_and_records_survive_compression_byte_for_byte(tmp_path):
    cloud = las(3, version="1.4", extra=EXTRA)
    cloud.vlrs.append(laspy.VLR("survey", 7, "d" * 31, b"\0\1\2"))
    cloud.evlrs = VLRList([laspy.VLR("notes", 1, "", b"x" * 70_000)])
    cloud.evlrs.append(laspy.VLR("LASF_Projection", 2112, "", WKT + b"\0\0"))
    cloud.header.extra_header_bytes, cloud.header.extra_vlr_bytes = b"head", b"gap"
    path = tmp_path / "a.las"
    cloud.write(path)
    overwrite(path, 26, "32s", "Vermessung Köln".encode("latin-1"))
    overwrite(path, 90, "<HH", 0, 0)  # Undated.
    overwrite(path, 107, "<I", 50)  # The legacy count.
    source = scan(path)
    assert source.summary.crs == "WGS 84 / UTM zone 15N"
    assert source.write(tmp_path / "b.laz", same) == []
    assert [record.user_id for record in laspy.read(tmp_path / "b.laz").evlrs] == [
        "notes",
        "LASF_Projection",
    ]
    assert written(scan(tmp_path / "b.laz"), tmp_path / "c.las", same) == path.read_bytes()


def test_undescribed_extra_bytes_survive(tmp_path):
    path = tmp_path / "a.las"
    las(3, extra=EXTRA).write(path)
    path.write_bytes(path.read_bytes().replace(b"LASF_Spec", b"someone's"))
    source = scan(path)
    assert "echo" not in source.summary.fields
    source.write(tmp_path / "b.laz", invert)
    assert written(scan(tmp_path / "b.laz"), tmp_path / "c.las", invert) == path.read_bytes()


def test_waveforms_are_found_after_the_points_have_grown(tmp_path):
    path = tmp_path / "a.las"
    las(4, version="1.3").write(path)
    waves = struct.pack("<H16sHQ32s", 0, b"LASF_Spec", 65535, 5, b"") + b"waves"
    overwrite(path, 227, "<Q", path.stat().st_size)
    path.write_bytes(path.read_bytes() + waves)
    result = written(scan(path), tmp_path / "b.las", fill(1, 1, 1))
    start = laspy.read(tmp_path / "b.las").header.start_of_waveform_data_packet_record
    assert result[start:] == waves


@pytest.mark.parametrize(("code", "name"), [(32615, "EPSG:32615"), (32767, "Site grid")])
def test_the_crs_is_named_from_geotiff_keys(tmp_path, code, name):
    cloud = las()
    keys = struct.pack("<12H", 1, 1, 0, 2, 2048, 0, 1, 4326, 3072, 0, 1, code)
    cloud.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", keys))
    cloud.vlrs.append(laspy.VLR("LASF_Projection", 34737, "", b"Site grid|WGS 84|\0"))
    assert scan(tmp_path / "a.las", cloud).summary.crs == name


def test_copc_comes_back_without_its_index(tmp_path):
    cloud = las(7)
    cloud.vlrs.append(laspy.VLR("copc", 1, "", bytes(160)))
    cloud.evlrs = VLRList([laspy.VLR("copc", 1000, "", bytes(32)), laspy.VLR("notes", 1, "", b"x")])
    source = scan(tmp_path / "a.copc.laz", cloud)
    assert source.summary.format.startswith("COPC")
    (note,) = source.write(tmp_path / "b.laz", invert)
    assert "not COPC" in note
    result = laspy.read(tmp_path / "b.laz")
    assert [record.user_id for record in [*result.vlrs, *result.evlrs]] == ["notes"]
    assert_same_fields(cloud, result)


@both_suffixes
def test_moving_keeps_the_grid_and_updates_bounds_and_normals(tmp_path, suffix):
    def edit(chunk):
        return replace(shift(1.5, 0, -0.25)(chunk), normals=-chunk.normals)

    normals = [laspy.ExtraBytesParams(f"normal {axis}", "f4") for axis in "xyz"]
    cloud, target = las(extra=normals), tmp_path / f"b{suffix}"
    source = scan(tmp_path / f"a{suffix}", cloud)
    source.write(target, edit)
    assert_same_fields(cloud, laspy.read(target), but=())

    source.write(target, edit, moves=True)
    result = laspy.read(target)
    np.testing.assert_array_equal(result.X, cloud.X + 1500)
    np.testing.assert_array_equal(result.Z, cloud.Z - 250)
    np.testing.assert_array_equal(result["normal y"], -cloud["normal y"])
    np.testing.assert_array_equal(result.header.offsets, UTM)
    np.testing.assert_array_equal(result.header.mins, result.xyz.min(axis=0))
    np.testing.assert_array_equal(result.header.maxs, result.xyz.max(axis=0))
    assert_same_fields(cloud, result, but=["X", "Z", *(normal.name for normal in normals)])


@both_suffixes
def test_moving_off_the_grid_is_refused_and_leaves_no_file(tmp_path, suffix):
    source = scan(tmp_path / "a.las", las())
    with pytest.raises(InputError, match="beyond the range"):
        source.write(tmp_path / f"b{suffix}", shift(3e6, 0, 0), moves=True)
    assert [path.name for path in tmp_path.iterdir()] == ["a.las"]


@both_suffixes
@pytest.mark.parametrize(
    ("offset", "layout", "value", "cause"),
    [
        (0, "4s", b"ply\n", "not a LAS or LAZ file"),
        (24, "B", 2, "unknown LAS 2.4"),
        (96, "<I", 2**32 - 1, "cut short"),
        (100, "<I", 2**32 - 1, "records run into its points"),
        (104, "B", 42, "no point format 42"),
        (105, "<H", 4, "too short"),
        (131, "<d", 0, "scale or offset"),
        (243, "<I", 2**32 - 1, "cut short"),
        (247, "<Q", 2**60, "cut short"),
        (247, "<Q", 51, "promises 51 points"),
        (247, "<Q", 0, "holds no points"),
    ],
)
def test_a_false_header_is_refused(tmp_path, suffix, offset, layout, value, cause):
    path = tmp_path / f"a{suffix}"
    las(7).write(path)
    overwrite(path, offset, layout, value)
    assert cause in refusal(path)


def test_false_sizes_in_compressed_data_are_refused(tmp_path):
    path = tmp_path / "a.laz"
    las(7).write(path)
    content = path.read_bytes()
    (points,) = struct.unpack_from("<I", content, 96)
    (table,) = struct.unpack_from("<Q", content, points)
    for offset in (table + 4, points + 8 + 36 + 4):  # How many chunks; the size of a layer.
        path.write_bytes(content)
        overwrite(path, offset, "<I", 2**32 - 1)
        assert "cannot be decompressed" in refusal(path)
