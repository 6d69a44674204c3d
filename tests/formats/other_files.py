"""Small files of the formats beyond PLY and LAS, made from their specifications."""

import gzip
import io
import json
import struct

import lzf
import numpy as np
import zstandard
from formats.cloud_files import ply
from PIL import Image

RNG = np.random.default_rng(0)
COUNT = 300
PLACES = RNG.uniform(-1, 1, (COUNT, 3)).astype(np.float32)
BYTES = RNG.integers(30, 226, (COUNT, 3), np.uint8)


def pcd(encoding, kind="F", *, color=True):
    """Organised, with a NaN row and a field of two values."""
    packed = (BYTES.astype(np.uint32) << [16, 8, 0]).sum(axis=1).astype("<u4")
    places = np.where(np.arange(COUNT)[:, None] == 7, np.float32("nan"), PLACES)
    columns = [*places.T, np.arange(2 * COUNT, dtype="<u2").reshape(-1, 2)]
    columns += [packed.view("<f4" if kind == "F" else "<u4")] * color
    table = dict(
        FIELDS="x y z pair rgb", SIZE="4 4 4 2 4", TYPE=f"F F F U {kind}", COUNT="1 1 1 2 1"
    )
    head = "".join(f"{k} {' '.join(v.split()[: 4 + color])}\n" for k, v in table.items())
    head = f"VERSION 0.7\n{head}WIDTH 30\nHEIGHT 10\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {COUNT}\n"
    columns = [np.ascontiguousarray(column).reshape(COUNT, -1) for column in columns]
    if encoding == "ascii":
        rows = np.hstack([column.astype(str) for column in columns])
        body = "".join(" ".join(row) + "\n" for row in rows).encode()
    elif encoding == "binary":
        body = np.hstack([column.view(np.uint8) for column in columns]).tobytes()
    else:
        data = b"".join(column.tobytes() for column in columns)
        body = lzf.compress(data, 2 * len(data))
        body = struct.pack("<II", len(body), len(data)) + body
    return f"{head}DATA {encoding}\n".encode() + body


def text(row="{x} {y} {z} {r} {g} {b}\n", header=""):
    rows = (
        row.format(**dict(zip("xyzrgb", [*map(str, p), *c], strict=True)), n=n % 13, i=9 * n - 900)
        for n, (p, c) in enumerate(zip(PLACES, BYTES.tolist(), strict=True))
    )
    return (header + "".join(rows)).encode()


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def splat_ply(degree=1):
    names = ["x", "y", "z", *(f"f_dc_{n}" for n in range(3))]
    names += [f"f_rest_{n}" for n in range(3 * ((degree + 1) ** 2 - 1))]
    names += ["opacity", *(f"scale_{n}" for n in range(3)), *(f"rot_{n}" for n in range(4))]
    rows = np.random.default_rng(1).normal(0, 0.5, (COUNT, len(names)))
    rows[:, -7:-4] -= 3
    rows[0, -8] = np.inf
    return ply("binary_little_endian", ("vertex", [f"float {n}" for n in names], rows.tolist()))


def splat():
    turns = np.random.default_rng(2).normal(size=(COUNT, 4))
    turns = 128 + 127 * turns / np.linalg.norm(turns, axis=1, keepdims=True)
    floats = np.hstack([PLACES, BYTES / 2000], dtype="<f4").view(np.uint8)
    return np.hstack([floats, BYTES, BYTES[:, :1], turns.astype(np.uint8)]).tobytes()


def spz(version, count=COUNT):
    rng = np.random.default_rng(3)
    places = np.rint(PLACES * 4096).astype("<i4").view(np.uint8).reshape(-1, 4)[:, :3]
    turns = rng.integers(80, 176, (COUNT, 3), np.uint8)
    if version > 2:
        parts = rng.integers(0, 300, (COUNT, 3)) + 512 * rng.integers(0, 2, (COUNT, 3))
        turns = ((parts << [20, 10, 0]).sum(axis=1) + (rng.integers(0, 4, COUNT) << 30)).astype(
            "<u4"
        )
    arrays = places, BYTES[:, 0], BYTES // 2 + 64, BYTES // 8 + 90, turns, np.tile(BYTES, 3)
    data = [array.tobytes() for array in arrays]
    head = struct.pack("<4sIIBBBB", b"NGSP", version, count, 1, 12, 0, 6 * (version == 4))
    if version < 4:
        return gzip.compress(head + b"".join(data), mtime=0)
    packed = [zstandard.compress(part) for part in data]
    sizes = [struct.pack("<QQ", len(a), len(b)) for a, b in zip(packed, data, strict=True)]
    return b"".join([head, struct.pack("<I12x", 32), *sizes, *packed])


def compressed_ply():
    rng = np.random.default_rng(4)
    groups = "x y z", "scale_x scale_y scale_z", "r g b"
    bounds = [f"float {end}_{n}" for g in groups for end in ("min", "max") for n in g.split()]
    chunk = np.repeat([-1, 1, -5, -2, 0.1, 0.9], 3).tolist()
    words = rng.integers(0, 2**32, (COUNT, 4))
    words[:, 1] = (rng.integers(300, 700, (COUNT, 3)) << [20, 10, 0]).sum(axis=1) + (
        words[:, 1] >> 30 << 30
    )
    names = [f"uint packed_{name}" for name in ("position", "rotation", "scale", "color")]
    harmonics = "sh", [f"uchar f_rest_{n}" for n in range(9)], np.tile(BYTES, 3).tolist()
    elements = ("chunk", bounds, [chunk] * 2), ("vertex", names, words.tolist()), harmonics
    return ply("binary_little_endian", *elements)


SQUARE = np.float32([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]])
UVS = np.float32([[0.25, 0.75], [0.75, 0.75], [0.75, 0.25], [0.25, 0.25]])
"""From the top left."""


def png():
    """Red above blue."""
    picture = Image.new("RGBA", (32, 32), (0, 0, 255, 200))
    picture.paste((255, 0, 0, 200), (0, 0, 32, 16))
    picture.save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def glb(change=lambda tree: None):
    """A textured square, doubled and moved by its node. `change` edits the JSON."""
    colors = np.full((4, 4), 55, np.uint8)
    parts = [
        SQUARE.tobytes(),
        UVS.tobytes(),
        colors.tobytes(),
        bytes([0, 1, 2, 0, 2, 3, 0, 0]),
        png(),
    ]
    starts = np.cumsum([0, *map(len, parts)]).tolist()
    kinds = (5126, "VEC3", 4), (5126, "VEC2", 4), (5121, "VEC4", 4), (5121, "SCALAR", 6)
    primitive = dict(attributes=dict(POSITION=0, TEXCOORD_0=1), indices=3, material=0)
    tree = dict(
        asset=dict(version="2.0"),
        scenes=[dict(nodes=[0])],
        nodes=[dict(children=[1], translation=[10, 0, 0]), dict(mesh=0, scale=[2, 2, 2])],
        meshes=[dict(primitives=[primitive])],
        materials=[dict(pbrMetallicRoughness=dict(baseColorTexture=dict(index=0)), name="own")],
        textures=[dict(source=0, sampler=0)],
        samplers=[dict(magFilter=9728)],
        images=[dict(bufferView=4, mimeType="image/png")],
        accessors=[
            dict(bufferView=n, componentType=code, type=kind, count=count, normalized=n == 2)
            for n, (code, kind, count) in enumerate(kinds)
        ],
        bufferViews=[
            dict(buffer=0, byteOffset=start, byteLength=len(part))
            for start, part in zip(starts, parts, strict=False)
        ],
        buffers=[dict(byteLength=starts[-1])],
    )
    change(tree)
    head, body = json.dumps(tree).encode(), b"".join(parts)
    head += b" " * (-len(head) % 4)
    start = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(head) + len(body), len(head), b"JSON")
    return start + head + struct.pack("<I4s", len(body), b"BIN") + body


def obj(folder):
    (folder / "my skin.png").write_bytes(png())
    (folder / "my.mtl").write_text(
        "newmtl skin\nNs 7\nmap_Kd -s 1 1 1 C:\\work\\my skin.png\nbump my skin.png\n"
    )
    lines = ["# mine", "mtllib my.mtl", *(f"v {x} {y} {z}" for x, y, z in SQUARE)]
    lines += [*(f"vt {u} {1 - v}" for u, v in UVS), "vn 0 0 1", "usemtl skin"]
    return "\r\n".join([*lines, "f 1/1/1 2/2/1 -2/-2/-1 4/4/1", ""]).encode()


def textured_ply(folder, encoding):
    (folder / "my skin.png").write_bytes(png())
    rows = [[f, (UVS[f] * (1, -1) + (0, 1)).ravel().tolist()] for f in ([0, 1, 2], [0, 2, 3])]
    faces = (
        "face",
        ["list uchar int vertex_indices", "list uchar float texcoord"],
        rows,
    )
    vertices = "vertex", ["float x", "float y", "float z"], SQUARE.tolist()
    return ply(encoding, vertices, faces, comments=["TextureFile my skin.png"])
