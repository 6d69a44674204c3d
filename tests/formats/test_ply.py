import codecs
from dataclasses import replace

import numpy as np
import pytest
from formats.cloud_files import (
    ENCODINGS,
    FACES,
    RGB,
    XYZ,
    fill,
    invert,
    ply,
    refusal,
    same,
    scan,
    shift,
    written,
)

from impasto.errors import InputError

pytestmark = [pytest.mark.usefixtures("small_blocks"), pytest.mark.filterwarnings("error")]
every_encoding = pytest.mark.parametrize("encoding", ENCODINGS)

NAN = float("nan")
ROWS = [[i + 0.5, -i * 0.25, 2.0, 10 * i, 255 - i, 7] for i in range(20)]
POSITIONS = np.array(ROWS)[:, :3]
COLORS = np.array(ROWS)[:, 3:] / 255
INVERTED = [[*row[:3], *(255 - value for value in row[3:])] for row in ROWS]


def cloud(encoding, rows=ROWS, properties=XYZ + RGB, *others, comments=()):
    return ply(encoding, ("vertex", properties, rows), *others, comments=comments)


@every_encoding
def test_summary_and_sample(tmp_path, encoding):
    properties = [*RGB, "float scalar_Intensity", *XYZ, "float nx", "float ny", "float nz"]
    rows = [[*row[3:], i, *row[:3], 0, 0, 1] for i, row in enumerate(ROWS)]
    source = scan(tmp_path / "a.PLY", cloud(encoding, rows, properties))
    summary, sample = source.summary, source.sample
    assert (summary.count, summary.finite_count, summary.has_color) == (20, 20, True)
    assert (summary.fields, summary.crs) == (("scalar_Intensity",), None)
    assert (summary.low.tolist(), summary.high.tolist()) == ([0.5, -4.75, 2], [19.5, 0, 2])
    dtypes = sample.positions.dtype, sample.colors.dtype, sample.normals.dtype
    assert dtypes == (np.float64, np.float32, np.float32)
    np.testing.assert_array_equal(sample.positions, POSITIONS)
    np.testing.assert_allclose(sample.colors, COLORS, atol=1e-7)
    assert sample.normals.tolist() == [[0, 0, 1]] * 20
    assert sample.fields["scalar_Intensity"].tolist() == list(range(20))
    streamed = [chunk.fields["scalar_Intensity"] for chunk in source.chunks()]
    assert len(streamed) > 1
    assert np.concatenate(streamed).tolist() == list(range(20))


@every_encoding
@pytest.mark.parametrize(
    ("kind", "prefix", "white"),
    [
        ("uint8", "diffuse_", 255),
        ("ushort", "", 65535),
        ("ushort", "", 255),
        ("int", "", 255),
        ("float", "", 1),
        ("float32", "", 255),
        ("double", "", 1),
    ],
)
def test_colours_come_back_on_the_scale_they_came_in(tmp_path, encoding, kind, prefix, white):
    def file(color, last):
        properties = XYZ + [f"{kind} {prefix}{name}" for name in ("blue", "red", "green")]
        return cloud(encoding, [[0, 0, 0, *color]] * 30 + [[0, 0, 0, *last]], properties)

    # Only the last chunk shows the scale.
    dim = 1 if white > 1 else 0.25
    source = scan(tmp_path / "a.ply", file([0, dim, 0], [white, 0, 0]))
    expected = [[dim / white, 0, 0], [0, 0, 1]]
    np.testing.assert_allclose(source.sample.colors[[0, -1]], expected, rtol=1e-6)
    full = float(white) if kind.startswith(("float", "double")) else white
    zero = 0 * full
    result = written(source, tmp_path / "b.ply", fill(0, 1, 0))
    assert result == file([0, zero, full], [zero, 0, full])


@pytest.mark.parametrize("encoding", ENCODINGS[1:])
def test_colours_declared_signed_are_read_unsigned(tmp_path, encoding):
    content = cloud(encoding).replace(b"uchar", b"char")
    np.testing.assert_allclose(scan(tmp_path / "a.ply", content).sample.colors, COLORS, atol=1e-7)


@every_encoding
def test_colours_out_of_range_are_clipped_but_kept_if_unchanged(tmp_path, encoding):
    properties = [*XYZ, "float r", "float g", "float b"]
    content = cloud(encoding, [[0, 0, 0, 1.125, -0.5, NAN], [1, 1, 1, 0.5, 0.1, 0]], properties)
    source = scan(tmp_path / "a.ply", content)
    np.testing.assert_allclose(source.sample.colors, [[1, 0, 0], [0.5, 0.1, 0]])
    assert written(source, tmp_path / "b.ply", same) == content


@every_encoding
@pytest.mark.parametrize("kind", ["ushort", "float"])
def test_a_very_dark_result_is_still_dark_when_read_again(tmp_path, encoding, kind):
    properties = XYZ + [f"{kind} {name}" for name in ("red", "green", "blue")]
    white = 65535 if kind == "ushort" else 255
    source = scan(tmp_path / "a.ply", cloud(encoding, [[0, 0, 0, white, 0, 9]] * 9, properties))
    source.write(tmp_path / "b.ply", fill(0.002, 0.001, 0))
    assert scan(tmp_path / "b.ply").sample.colors.max() < 0.01


@every_encoding
def test_only_colours_change(tmp_path, encoding):
    def file(rows):
        camera = ("camera", ["double k", "list uchar short tags"], [[1.5, [1, 2]], [2.5, []]])
        properties = ["list uchar uint views", *XYZ, "list int float weights", *RGB, "int label"]
        rows = [[[i] * (i % 3), *r[:3], [0.5] * (i % 4), *r[3:], -i] for i, r in enumerate(rows)]
        elements = camera, ("unused", [], []), ("vertex", properties, rows), FACES
        return ply(encoding, *elements, comments=["Ångström end_header", ""])

    source = scan(tmp_path / "a.ply", file(ROWS))
    assert written(source, tmp_path / "b.ply", invert) == file(INVERTED)


@every_encoding
@pytest.mark.parametrize("lengths", [None, [2] * 20, range(20)])
def test_colour_is_added_to_a_cloud_without_any(tmp_path, encoding, lengths):
    properties, rows = XYZ, [row[:3] for row in ROWS]
    if lengths:
        properties = [*XYZ, "list uchar int views"]
        rows = [[*row, [5] * length] for row, length in zip(rows, lengths, strict=True)]
    content = cloud(encoding, rows, properties, FACES)
    source = scan(tmp_path / "a.ply", content)
    assert source.sample.colors is None
    assert written(source, tmp_path / "b.ply", same) == content
    expected = cloud(encoding, [[*row, 255, 0, 51] for row in rows], properties + RGB, FACES)
    assert written(source, tmp_path / "b.ply", fill(1, 0, 0.2)) == expected


@every_encoding
def test_all_zero_colour_is_no_colour_and_its_columns_are_reused(tmp_path, encoding):
    source = scan(tmp_path / "a.ply", cloud(encoding, [[1, 2, 3, 0, 0, 0]]))
    assert not source.summary.has_color
    assert next(source.chunks()).colors is None
    expected = cloud(encoding, [[1, 2, 3, 255, 0, 51]])
    assert written(source, tmp_path / "b.ply", fill(1, 0, 0.2)) == expected


@every_encoding
def test_nan_rows_keep_their_place_and_their_bytes(tmp_path, encoding):
    holes = [[NAN, NAN, NAN, 1, 2, 3]] * 12 + [[0.5, float("inf"), 0.5, 4, 5, 6]]
    source = scan(tmp_path / "a.ply", cloud(encoding, holes + ROWS + holes))
    assert (source.summary.count, source.summary.finite_count) == (46, 20)
    assert sum(map(len, source.chunks())) == 46
    np.testing.assert_array_equal(source.sample.positions, POSITIONS)
    moved = [[row[0] + 1, *row[1:]] for row in INVERTED]
    result = written(source, tmp_path / "b.ply", lambda c: shift(1, 0, 0)(invert(c)), moves=True)
    assert result == cloud(encoding, holes + moved + holes)


@every_encoding
def test_positions_and_normals_are_written_only_on_request(tmp_path, encoding):
    def edit(chunk):
        return replace(shift(0.5, 0, 0)(chunk), normals=chunk.normals[:, ::-1])

    properties = ["double x", "double y", "int z", "float nx", "float ny", "float nz"]
    content = cloud(encoding, [[512345.125, 5188000.001, 3, 1.0, 0.0, 0.0]], properties)
    source = scan(tmp_path / "a.ply", content)
    assert written(source, tmp_path / "b.ply", edit) == content
    expected = cloud(encoding, [[512345.625, 5188000.001, 3, 0.0, 0.0, 1.0]], properties)
    assert written(source, tmp_path / "b.ply", edit, moves=True) == expected
    with pytest.raises(InputError, match="beyond the range"):
        source.write(tmp_path / "c.ply", shift(0, 0, 3e9), moves=True)


def test_text_keeps_its_digits_and_spacing(tmp_path):
    header = cloud("ascii", [ROWS[0]] * 2).split(b"end_header")[0] + b"end_header\n"
    body = b"  512345.1230\t5188000.0010 +1E+02  %b 007\t%b \r\n\r\n-.5 -1.#IND00 0 1 2 3"
    source = scan(tmp_path / "a.ply", header + body % (b"000", b"255.0"))
    assert source.sample.positions.tolist() == [[512345.123, 5188000.001, 100]]
    result = written(source, tmp_path / "b.ply", fill(1, 7 / 255, 0))
    assert result == header + body % (b"255", b"0")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b"\r\r\n"),
        lambda text: codecs.BOM_UTF8 + text,
        lambda text: text.replace(b" ", b"\t"),
        lambda text: text.replace(b"\n", b"  \n"),
        lambda text: text + b"\n \n\x1a",
        lambda text: text.rstrip(),
    ],
    ids=["crlf", "cr", "crcrlf", "bom", "tabs", "spaces", "blank-end", "no-last-newline"],
)
def test_text_as_people_save_it(tmp_path, save):
    source = scan(tmp_path / "a.ply", save(cloud("ascii")))
    np.testing.assert_array_equal(source.sample.positions, POSITIONS)
    assert written(source, tmp_path / "b.ply", invert) == save(cloud("ascii", INVERTED))


@every_encoding
def test_a_row_may_be_longer_than_a_block(tmp_path, encoding):
    strips = ("tristrips", ["list int int vertex_indices"], [[list(range(20)) * 30]])
    source = scan(tmp_path / "a.ply", cloud(encoding, ROWS, XYZ + RGB, strips))
    expected = cloud(encoding, INVERTED, XYZ + RGB, strips)
    assert written(source, tmp_path / "b.ply", invert) == expected


def test_added_colour_follows_the_line_endings(tmp_path):
    def file(row, properties):
        return cloud("ascii", [row] * 2, properties).replace(b"\n", b"\r\n").rstrip()

    source = scan(tmp_path / "a.ply", file([1, 2, 3], XYZ))
    expected = file([1, 2, 3, 255, 0, 0], XYZ + RGB)
    assert written(source, tmp_path / "b.ply", fill(1, 0, 0)) == expected


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
def test_binary_data_may_start_with_a_line_feed(tmp_path, newline):
    content = cloud("binary_little_endian", [[10, 13, 10, 1, 2, 3]], RGB + XYZ)
    content = content[:-15].replace(b"\n", newline) + content[-15:]
    assert scan(tmp_path / "a.ply", content).sample.positions.tolist() == [[1, 2, 3]]


@pytest.mark.parametrize(
    ("names", "faces", "comments", "cause"),
    [
        ("x y z f_dc_0 f_dc_1 f_dc_2 opacity", [], [], "Gaussian splats"),
        ("x y z red green blue opacity scale_0 rot_0", [], [], "Gaussian splats"),
        ("packed_position packed_rotation packed_color", [], [], "Gaussian splats"),
        ("x y z red green blue", [FACES], ["TextureFile a b.png"], "no coordinates for it"),
        ("x y z red green", [], [], "only some of red, green and blue"),
        ("x y", [], [], "no vertices with x, y and z"),
    ],
)
def test_other_things_in_ply_files_are_refused(tmp_path, names, faces, comments, cause):
    properties = [f"float {name}" for name in names.split()]
    content = cloud("ascii", [[1] * len(properties)], properties, *faces, comments=comments)
    assert cause in refusal(tmp_path / "a.ply", content)


def test_unused_uvs_pass_and_face_colours_are_noted(tmp_path):
    faces = ("face", FACES[1] + RGB, [[[0, 1, 2], 9, 9, 9]])
    rows = [[*row, 0.5, 0.5] for row in ROWS]
    content = cloud("ascii", rows, [*XYZ, *RGB, "float s", "float t"], faces)
    (note,) = scan(tmp_path / "a.ply", content).write(tmp_path / "b.ply", invert)
    assert "faces keep their own colours" in note


@every_encoding
@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: data[:60], "cut short"),
        (lambda data: data.replace(b"vertex 20", b"vertex 99999999999999999999"), "cut short"),
        (lambda data: data.replace(b"face 2", b"face 3"), "cut short"),
        (lambda data: data + b"1 2 3 4 5 6\n", "more data than its header"),
        (lambda data: data.replace(b"vertex 20", b"vertex -1"), "'element vertex -1'"),
        (lambda data: data.replace(b"float y", b"real y"), "'property real y'"),
        (lambda data: data.replace(b"float y", b"float x"), "'property float x'"),
        (lambda data: b"<html>" + data, "not a PLY file"),
    ],
)
def test_damage_is_found_by_the_scan(tmp_path, encoding, spoil, cause):
    assert cause in refusal(tmp_path / "a.ply", spoil(cloud(encoding, ROWS, XYZ + RGB, FACES)))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"17,5 0 0 1 2 3", "has '17,5' where a number should be"),
        (b"1 2 \xff 1 2 3", "where a number should be"),
        (b"1 2 3 4 5", "has too few values"),
        (b"1 2 3 4 5 6 7", "has more values"),
        (b"1 2 3 0.5 0 0", "has a value of 'red' that is no uint8"),
        (b"1 2 3 256 0 0", "has a value of 'red' that is no uint8"),
    ],
)
def test_a_bad_line_is_named(tmp_path, row, cause):
    content = cloud("ascii").replace(b"17.5 -4.25 2.0 170 238 7", row)
    message = refusal(tmp_path / "a.ply", content)
    assert "row 18 of 'vertex'" in message
    assert cause in message


@every_encoding
def test_clouds_without_usable_points_are_refused(tmp_path, encoding):
    assert "holds no points" in refusal(tmp_path / "a.ply", cloud(encoding, []))
    assert "NaN" in refusal(tmp_path / "a.ply", cloud(encoding, [[NAN, 0, 0, 1, 1, 1]]))
