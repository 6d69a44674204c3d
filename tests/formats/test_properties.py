"""Laws that hold for generated files, whole or spoiled."""

import functools
import io

import laspy
import numpy as np
import pytest
from formats.cloud_files import (
    ENCODINGS,
    FACES,
    RGB,
    XYZ,
    fill,
    invert,
    las,
    ply,
    refusal,
    same,
    scan,
    written,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from impasto.errors import InputError

pytestmark = pytest.mark.filterwarnings("error")

VALUES = {
    "char": st.integers(-128, 127),
    "uchar": st.integers(0, 255),
    "ushort": st.integers(0, 65535),
    "int": st.integers(-(2**31), 2**31 - 1),
    "float": st.floats(width=32),
    "double": st.floats(),
    "list uchar short": st.lists(st.integers(-9, 9), max_size=3),
}
KINDS = [*(f"{encoding}.ply" for encoding in ENCODINGS), "3.las", "7.las", "3.laz", "7.laz"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("generated")


@st.composite
def vertex_elements(draw):
    extras = draw(st.lists(st.sampled_from(list(VALUES)), max_size=3))
    properties = XYZ + RGB + [f"{kind} extra{i}" for i, kind in enumerate(extras)]
    properties = draw(st.permutations(properties))
    row = st.tuples(*(VALUES[p.rsplit(" ", 1)[0]] for p in properties))
    grey = [[] if p.startswith("list") else 100 for p in properties]
    return "vertex", properties, [*draw(st.lists(row, max_size=6)), grey]


@functools.cache
def whole_file(kind):
    stem, suffix = kind.split(".")
    if suffix == "ply":
        rows = [[i, 0.5, -2.25, [i] * (i % 3), 9 * i, 200, 3] for i in range(12)]
        return ply(stem, ("vertex", [*XYZ, "list uchar int views", *RGB], rows), FACES)
    stream = io.BytesIO()
    cloud = las(int(stem), count=12, extra=[laspy.ExtraBytesParams("echo", "u2")])
    cloud.write(stream, do_compress=suffix == "laz")
    return stream.getvalue()


@pytest.mark.parametrize("encoding", ENCODINGS)
@given(vertices=vertex_elements())
def test_inverting_a_ply_twice_restores_every_byte(folder, encoding, vertices):
    content = ply(encoding, vertices, FACES)
    source = scan(folder / "a.ply", content)
    assert written(source, folder / "b.ply", same, moves=True) == content
    assert written(source, folder / "b.ply", invert) != content
    assert written(scan(folder / "b.ply"), folder / "c.ply", invert) == content


@given(point_format=st.sampled_from([2, 3, 5, 7, 8]), count=st.integers(2, 60))
def test_inverting_a_las_twice_through_laz_restores_every_byte(folder, point_format, count):
    scan(folder / "a.las", las(point_format, count=count)).write(folder / "b.laz", invert)
    result = written(scan(folder / "b.laz"), folder / "c.las", invert)
    assert result == (folder / "a.las").read_bytes()


@pytest.mark.parametrize("kind", KINDS)
@given(data=st.data())
def test_a_truncated_file_is_refused(folder, kind, data):
    content = whole_file(kind)
    # Text is whole without its last newline, and a LAZ table ends in bytes that are not read.
    length = data.draw(st.integers(0, len(content) - 5))
    assert refusal(folder / kind, content[:length]).endswith(".")


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(data=st.data())
def test_a_garbled_file_is_refused_or_can_be_rewritten(folder, kind, data):
    content = bytearray(whole_file(kind))
    spots = st.tuples(st.integers(0, len(content) - 1), st.integers(0, 255))
    for offset, value in data.draw(st.lists(spots, min_size=1, max_size=3)):
        content[offset] = value
    path = folder / kind
    try:
        source = scan(path, bytes(content))
    except InputError:
        assert refusal(path).endswith(".")
        return
    target = path.with_stem("result")
    source.write(target, fill(1, 0, 0))
    result = scan(target)
    np.testing.assert_array_equal(result.sample.positions, source.sample.positions)
    assert (result.sample.colors == [1, 0, 0]).all()
