import csv
from dataclasses import replace

import numpy as np
import pye57
import pypcd4
import pytest
from formats.cloud_files import fill, invert, refusal, same, scan, shift, written
from formats.other_files import BYTES, COUNT, PLACES, npy, pcd, text

import impasto
from impasto.api.inputs import default_output

PLAIN = "{x} {y} {z} {r} {g} {b}"
SAVED = {
    "plain.xyz": text(),
    "no last newline.txt": text()[:-1],
    "blank lines.txt": text(PLAIN + "\n\n", "\n") + b"\n" * 500,
    "title.txt": text(header="My scan of 3 4 5 things\n"),
    "mac.asc": text(PLAIN + "\r"),
    "tabs.txt": text(PLAIN.replace(" ", "\t") + "\r\n", "X\tY\tZ\tRed\tGreen\tBlue\r\n"),
    "excel.csv": text(PLAIN.replace(" ", ",") + ",\r\n", "\ufeffx [m],y [m],z [m],R,G,B,\r\n"),
    "mark.csv": text(PLAIN.replace(" ", ", ") + "\n", "\ufeff"),
    "quoted.csv": text('"' + PLAIN.replace(" ", '","') + '"\n', '"x","y","z","r","g","b"\n'),
    "german.csv": text(PLAIN.replace(" ", ";") + "\n").replace(b".", b","),
    "german.txt": text(PLAIN.replace(" ", "\t") + "\n").replace(b".", b","),
    "cloudcompare.txt": text(
        "{x},{y},{z},{n},{b},{g},{r}\n", f"//X,Y,Z,Scalar field,B,G,R\n{COUNT}\n"
    ),
    "survey.csv": text("{n},{x},{y},{z},{r},{g},{b}\n", "id,Easting,Northing,Elevation,r,g,b\n"),
    "leica.pts": text("{x} {y} {z} {g} {r} {g} {b}\n", f"{COUNT}\n"),
    "two scans.pts": text("{x} {y} {z} {g} {r} {g} {b}\r\n", "1\r\n")
    .replace(b"\r\n", b"\r\n#", 2)
    .replace(b"#", b"", 1)
    .replace(b"#", b"%d\r\n" % (COUNT - 1)),
    "quoted.txt": text('"' + PLAIN.replace(" ", '" "') + '"\n'),
    "intensity.txt": text("{x} {y} {z} {i} {r} {g} {b}\n"),
    "labels.txt": text(PLAIN + " {n}\n"),
    "normals.xyz": text("{x} {y} {z} 0 0.6 0.8 {r} {g} {b}\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_text_as_people_save_it(tmp_path, small_blocks, name):
    source, once, twice = (
        scan(tmp_path / name, SAVED[name]),
        tmp_path / f"1{name}",
        tmp_path / f"2{name}",
    )
    np.testing.assert_allclose(source.sample.positions, PLACES, atol=1e-7)
    assert (np.rint(255 * source.sample.colors) == BYTES).all()
    assert written(source, once, invert) != SAVED[name]
    assert written(scan(once), twice, invert) == SAVED[name]
    source.write(once, shift(0.125, 0, 0), moves=True)
    np.testing.assert_allclose(
        scan(once).sample.positions, PLACES + np.array([0.125, 0, 0]), atol=1e-7
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text(PLAIN + " {g}\n"), "whether columns 4 to 6 or 5 to 7 are colours"),
        (text("{x} {y} {z} {r} 1 2 1\n"), "unclear whether columns"),
        (text("{x},{y},{z},,{r}\n", "x,y,z,gap,r\n"), "5 names do not match its 4 columns"),
        (text(header="lon lat h r g b\n"), "names no x, y and z"),
        (text() + b"1 2 3\n", "row 301 has too few values"),
        (text().decode().encode("utf-16"), "UTF-16"),
        (b'"1,5","2,5","3,5"\n', "both in and between"),
        (b"n/a 2 3 4 5 6\n" + text(), "'n/a' where a number should be"),
        (text(PLAIN + " kerb\n"), "remove any columns of words"),
        (b"just words\n", "no line of three or more numbers"),
    ],
)
def test_unclear_text_is_refused_with_the_cause(tmp_path, content, cause):
    assert cause in refusal(tmp_path / "a.txt", content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", text("{x};{y};{z};{i}\r\n", "x;y;z;intensity\r\n")),
        ("a.xyz", text("{x} {y} {z} 0 0.6 0.8\n")),
        ("a.npy", npy(PLACES)),
        *(("a.pcd", pcd(kind, color=False)) for kind in ("ascii", "binary", "binary_compressed")),
    ],
    ids=range(6),
)
def test_a_cloud_without_colour_gains_it(tmp_path, name, content):
    source = scan(tmp_path / name, content)
    assert not source.summary.has_color
    source.write(tmp_path / f"b{name}", fill(1, 0.2, 0.4))
    result = scan(tmp_path / f"b{name}")
    assert (result.sample.positions == source.sample.positions).all()
    np.testing.assert_allclose(result.sample.colors - [1, 0.2, 0.4], 0, atol=1e-6)


@pytest.mark.parametrize("kind", "FU")
@pytest.mark.parametrize("encoding", ["ascii", "binary", "binary_compressed"])
def test_pcd_changes_only_in_colour(tmp_path, small_blocks, encoding, kind):
    source = scan(tmp_path / "a.pcd", pcd(encoding, kind))
    assert (np.rint(255 * source.sample.colors) == np.delete(BYTES, 7, axis=0)).all()
    source.write(tmp_path / "b.pcd", invert)
    before, after = (pypcd4.PointCloud.from_path(tmp_path / n) for n in ("a.pcd", "b.pcd"))
    assert before.metadata == after.metadata
    for name in before.fields[:-1]:
        np.testing.assert_array_equal(before.pc_data[name], after.pc_data[name])
    old, new = (np.ascontiguousarray(c.pc_data["rgb"]).view("u4") for c in (before, after))
    assert (np.delete(old + new, 7) == 0xFFFFFF).all() and old[7] == new[7]


RECORDS = np.rec.fromarrays([*PLACES.T, *BYTES.T, np.arange(COUNT)], names="x,y,z,r,g,b,label")


@pytest.mark.parametrize(
    "array",
    [
        np.hstack([PLACES, BYTES]),
        np.asfortranarray(np.c_[PLACES, BYTES / 255, -PLACES[:, 0]]),
        RECORDS,
    ],
    ids=["float32", "Fortran", "records"],
)
def test_numpy_arrays_keep_their_type_and_shape(tmp_path, small_blocks, array):
    source = scan(tmp_path / "a.npy", npy(array))
    source.write(tmp_path / "b.npy", same)
    assert (np.load(tmp_path / "b.npy") == array).all()
    source.write(tmp_path / "b.npy", invert)
    assert np.load(tmp_path / "b.npy").dtype == array.dtype
    np.testing.assert_allclose(scan(tmp_path / "b.npy").sample.colors, 1 - BYTES / 255, atol=1e-6)


def test_a_pickled_array_is_not_opened(tmp_path):
    assert "not an array of numbers" in refusal(tmp_path / "a.npy", npy(np.array([{}, {}, {}])))


def test_e57_scans_are_put_together_by_their_poses(tmp_path):
    names = [f"cartesian{n}" for n in "XYZ"] + [f"color{n}" for n in ("Red", "Green", "Blue")]
    data = dict(zip(names, [*PLACES.T.astype(float), *BYTES.T], strict=True))
    with pye57.E57(str(tmp_path / "a.e57"), mode="w") as file:
        file.write_scan_raw(data)
        file.write_scan_raw(
            data, rotation=np.array([0, 0, 0, 1.0]), translation=np.array([5e5, 0, 0])
        )
    assert default_output(tmp_path / "a.e57").name == "a-styled.laz"
    points = impasto.load(tmp_path / "a.e57").points()
    turned = PLACES * np.array([-1, -1, 1]) + (5e5, 0, 0)
    np.testing.assert_allclose(points.positions, np.vstack([PLACES, turned]), atol=1e-6)
    assert (np.rint(255 * points.colors[COUNT:]) == BYTES).all() and points.fields[
        "scan"
    ].sum() == COUNT
    assert "cut short" in refusal(tmp_path / "b.e57", (tmp_path / "a.e57").read_bytes()[:3000])


def test_e57_ranges_and_angles_become_positions(tmp_path):
    e57 = pye57.libe57
    columns = {
        "sphericalRange": np.array([2.0, 3, 4, 0]),
        "sphericalAzimuth": np.array([0, np.pi / 2, np.pi, 0]),
        "sphericalElevation": np.array([0, 0, np.pi / 6, 0]),
        "sphericalInvalidState": np.array([0.0, 0, 0, 2]),
    }
    with pye57.E57(str(tmp_path / "a.e57"), mode="w") as file:
        image, buffers = file.image_file, e57.VectorSourceDestBuffer()
        scan, row = e57.StructureNode(image), e57.StructureNode(image)
        for name, values in columns.items():
            row.set(name, e57.FloatNode(image))
            buffers.append(e57.SourceDestBuffer(image, name, values, 4, True, True))
        points = e57.CompressedVectorNode(image, row, e57.VectorNode(image, True))
        scan.set("points", points)
        file.data3d.append(scan)
        (writer := points.writer(buffers)).write(4)
        writer.close()
    wanted = [(2, 0, 0), (0, 3, 0), (-(12**0.5), 0, 2), (np.nan,) * 3]
    np.testing.assert_allclose(
        impasto.load(tmp_path / "a.e57").points().positions, wanted, atol=1e-9
    )


def test_recentering_keeps_millimetres_in_float32(tmp_path):
    far = PLACES + np.array([500_123.4, 5_188_000.2, 90])
    impasto.load(far, BYTES).save(tmp_path / "a.laz")
    capture = impasto.load(tmp_path / "a.laz")
    assert "shifted by -500123 -5188000 -90." in capture.save(tmp_path / "b.ply", recenter=True)[-1]
    near = impasto.load(tmp_path / "b.ply").points().positions.astype(np.float32)
    np.testing.assert_allclose(near + np.array([500_123.0, 5_188_000, 90]), far, rtol=0, atol=1e-6)
    assert default_output(tmp_path / "a.laz", recenter=True).suffix == ".ply"
    with pytest.raises(impasto.InputError, match=r"Write a \.ply"):
        capture.save(tmp_path / "b.laz", recenter=True)


def tinted(chunk):
    return replace(chunk, colors=np.tile(np.float32([0.9, 0.5003, 0.2]), (len(chunk), 1)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("deep.npy", npy(np.c_[PLACES, 257.0 * BYTES])),
        ("deep.txt", text("{x} {y} {z} {r}00.0 {g}00.0 {b}00.0\n")),
        ("short.npy", npy(BYTES.astype(np.int16))),
        ("intensity.xyz", text("{x} {y} {z} {r}\n")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_new_colours_are_read_back(tmp_path, name, content):
    scan(tmp_path / name, content).write(tmp_path / f"new {name}", tinted)
    colors = scan(tmp_path / f"new {name}").sample.colors
    np.testing.assert_allclose(colors, [[0.9, 0.5, 0.2]] * COUNT, atol=0.01)


def test_colours_are_added_outside_quotes(tmp_path):
    source = scan(tmp_path / "a.csv", text('"{x}","{y}","{z}"\n', '"x","y","z"\n'))
    rows = csv.reader(written(source, tmp_path / "b.csv", tinted).decode().splitlines())
    assert {len(row) for row in rows} == {6}
