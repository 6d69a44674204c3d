"""Small files made without the code under test, and edits to put them through."""

import struct
from dataclasses import replace

import laspy
import numpy as np
import pytest

from impasto import formats
from impasto.errors import InputError

ENCODINGS = ["ascii", "binary_little_endian", "binary_big_endian"]
XYZ = ["float x", "float y", "float z"]
RGB = ["uchar red", "uchar green", "uchar blue"]
FACES = ("face", ["list uchar int vertex_indices"], [[[0, 1, 2]], [[2, 1, 0, 1]]])
UTM = np.array([512_345.0, 5_188_000.0, 200.0])
CODES = {
    **dict(zip(["char", "uchar", "short", "ushort", "int", "uint"], "bBhHiI", strict=True)),
    **dict(zip(["int8", "uint8", "int16", "uint16", "int32", "uint32"], "bBhHiI", strict=True)),
    **dict(zip(["float", "double", "float32", "float64"], "fdfd", strict=True)),
}


def ply(encoding, *elements, comments=()):
    """The bytes of a PLY file. Each element is (name, properties, rows)."""
    header = ["ply", f"format {encoding} 1.0", *(f"comment {text}" for text in comments)]
    body = []
    for name, properties, rows in elements:
        header += [f"element {name} {len(rows)}", *(f"property {p}" for p in properties)]
        body += [_row(encoding, properties, row) for row in rows]
    return "\n".join([*header, "end_header\n"]).encode() + b"".join(body)


def _row(encoding, properties, row):
    codes, values = "", []
    for declaration, value in zip(properties, row, strict=True):
        words = declaration.split()
        if words[0] == "list":
            codes += CODES[words[1]] + CODES[words[2]] * len(value)
            values += [len(value), *value]
        else:
            codes += CODES[words[0]]
            values.append(value)
    if encoding == "ascii":
        return " ".join(map(str, values)).encode() + b"\n"
    return struct.pack((">" if "big" in encoding else "<") + codes, *values)


def las(point_format=3, *, count=50, white=65535, version=None, extra=()):
    """A georeferenced cloud with random bytes in all its fields."""
    random = np.random.default_rng(point_format)
    header = laspy.LasHeader(point_format=point_format, version=version)
    header.scales, header.offsets = np.full(3, 0.001), UTM
    header.add_extra_dims(list(extra))
    dtype = header.point_format.dtype()
    array = np.frombuffer(bytearray(random.bytes(count * dtype.itemsize)), dtype)
    cloud = laspy.LasData(header, laspy.PackedPointRecord(array, header.point_format))
    for name in "XYZ":
        array[name] = random.integers(0, 100_000, count)
    for name in set(dtype.names) & {"red", "green", "blue"}:
        array[name] = random.integers(0, white, count, endpoint=True)
        array[name][-1:] = white
    for name in dtype.names:
        if dtype[name].base.kind == "f":
            array[name] = random.random(array[name].shape)
    return cloud


def scan(path, content=None, sample_size=1000):
    """Scan a file, after saving bytes or a laspy cloud to it."""
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif content is not None:
        content.write(path)
    return formats.scan(path, sample_size=sample_size)


def refusal(path, content=None):
    """The message that scanning gives, which must be one line that names the file."""
    with pytest.raises(InputError) as caught:
        scan(path, content)
    message = str(caught.value)
    assert message.startswith(f"{path}: ")
    assert len(message.splitlines()) == 1
    return message


def written(source, target, edit, **options):
    source.write(target, edit, **options)
    return target.read_bytes()


def same(chunk):
    """New arrays with the old values."""
    colors = None if chunk.colors is None else chunk.colors.copy()
    normals = None if chunk.normals is None else chunk.normals.copy()
    return replace(chunk, positions=chunk.positions.copy(), colors=colors, normals=normals)


def invert(chunk):
    return replace(chunk, colors=1 - chunk.colors)


def fill(*color):
    return lambda chunk: replace(chunk, colors=np.tile(np.float32(color), (len(chunk), 1)))


def shift(*offset):
    return lambda chunk: replace(chunk, positions=chunk.positions + offset)
