from dataclasses import replace

import numpy as np
import pytest
import trimesh
from formats.cloud_files import refusal, scan
from formats.other_files import SQUARE, glb, obj, png, textured_ply

import impasto
from impasto.formats.meshes.gltf_document import Document


@pytest.fixture(autouse=True)
def coarse(monkeypatch):
    monkeypatch.setattr("impasto.formats.meshes.source._TEXELS_ACROSS", 100)


def stripes(chunk):
    """Green follows x, more finely than the files' textures could."""
    colors = np.zeros((len(chunk), 3), np.float32) if chunk.colors is None else chunk.colors.copy()
    colors[:, 1] = 0.5 + 0.5 * np.sin(15 * chunk.positions[:, 0])
    return replace(chunk, colors=colors)


def primitive(tree):
    return tree["meshes"][0]["primitives"][0]


def base(tree):
    return tree["materials"][0]["pbrMetallicRoughness"]


def flipped(tree):
    change = dict(rotation=np.pi, offset=[3, -1])
    base(tree)["baseColorTexture"]["extensions"] = {"KHR_texture_transform": change}


FILES = {
    "plain.glb": lambda _: glb(),
    "tinted.glb": lambda _: glb(lambda t: base(t).update(baseColorFactor=[0.2, 1, 0.5, 1])),
    "shaded.glb": lambda _: glb(lambda t: primitive(t)["attributes"].update(COLOR_0=2)),
    "transformed.glb": lambda _: glb(flipped),
    "bare.glb": lambda _: glb(lambda t: primitive(t).pop("material")),
    "quad.obj": obj,
    "bare.obj": lambda _: b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n",
    "ascii.ply": lambda folder: textured_ply(folder, "ascii"),
    "binary.ply": lambda folder: textured_ply(folder, "binary_big_endian"),
}


@pytest.mark.parametrize("name", FILES)
def test_the_style_goes_into_the_texture_without_seams(tmp_path, name):
    source = scan(tmp_path / name, FILES[name](tmp_path), 5000)
    source.write(target := tmp_path / "elsewhere" / name, stripes)
    result, wanted = scan(target, sample_size=5000).sample, stripes(source.sample)
    np.testing.assert_allclose(result.positions, wanted.positions, atol=1e-6)
    assert abs(result.colors - wanted.colors)[:, 1].max() < 0.16
    assert abs(result.colors - wanted.colors).mean() < 0.015

    mesh = trimesh.load_scene(target, process=False).to_mesh()
    assert mesh.area == pytest.approx(4 if "glb" in name else 1) and mesh.visual.kind == "texture"


@pytest.mark.parametrize("name", ["plain.glb", "quad.obj", "binary.ply"])
def test_a_texture_is_the_right_way_up_and_vertices_move(tmp_path, name):
    source = scan(tmp_path / name, FILES[name](tmp_path))
    points = source.sample
    height = points.positions[:, 1] / points.positions[:, 1].max()
    assert (points.colors[height > 0.6] == (1, 0, 0)).all()
    source.write(
        tmp_path / f"b{name}", lambda c: replace(c, positions=c.positions + 0.5), moves=True
    )
    result = scan(tmp_path / f"b{name}").sample
    np.testing.assert_allclose(result.positions, points.positions + 0.5, atol=1e-6)
    np.testing.assert_allclose(result.colors, points.colors, atol=1e-5)


def test_the_rest_of_a_glb_passes_through(tmp_path):
    def furnish(tree):
        tree["materials"][0].update(
            occlusionTexture={"index": 0}, extensions={"KHR_materials_unlit": {}}
        )
        tree["animations"] = [{"name": "wave"}]

    scan(tmp_path / "a.glb", glb(furnish)).write(tmp_path / "b.glb", stripes)
    old, new = (Document.read(tmp_path / name) for name in ("a.glb", "b.glb"))
    assert new.views[:5] == old.views  # The occlusion map keeps the picture that it shared.
    assert all(new.tree[k] == old.tree[k] for k in ("nodes", "meshes", "animations", "accessors"))
    base(old.tree)["baseColorTexture"]["index"] = 1
    assert (
        new.tree["materials"] == old.tree["materials"] and new.tree["textures"][1]["sampler"] == 0
    )

    scan(tmp_path / "a.glb", glb()).write(tmp_path / "b.glb", stripes)
    (mesh,) = trimesh.load_scene(tmp_path / "b.glb").geometry.values()
    assert len(Document.read(tmp_path / "b.glb").views) == 5
    assert mesh.visual.material.baseColorTexture.getchannel("A").getextrema() == (200, 200)


def test_the_rest_of_an_obj_passes_through_and_results_do_not_collide(tmp_path):
    source = scan(tmp_path / "a.obj", obj(tmp_path))
    (note,) = source.write(tmp_path / "my.obj", stripes)
    assert note.startswith("Keep my-") and (tmp_path / "my skin.png").read_bytes() == png()
    old, new = ((tmp_path / name).read_bytes().split(b"\r\n") for name in ("a.obj", "my.obj"))
    assert new[3:] == old[2:]
    library = (tmp_path / new[0].split()[1].decode()).read_text()
    assert "Ns 7" in library and "map_Kd -s 1 1 1 my-" in library


def test_vertex_colours_are_linear_in_gltf_and_srgb_in_obj(tmp_path):
    def colored(tree):
        primitive(tree)["attributes"].update(COLOR_0=2)
        del primitive(tree)["material"]

    lines = "".join(f"v {x} {y} {z} 0.5 0.5 0.5\n" for x, y, z in SQUARE) + "f 1 2 3\n"
    for name, content in ("a.glb", glb(colored)), ("a.obj", lines.encode()):
        source = scan(tmp_path / name, content)
        source.write(
            tmp_path / f"b{name}",
            lambda c: replace(c, colors=np.float32(c.positions % 3 > 0.5) / 2),
        )
        assert scan(tmp_path / f"b{name}").sample.colors.max() == pytest.approx(0.5, abs=0.01)
    stored = Document.read(tmp_path / "ba.glb")
    values = stored.numbers(primitive(stored.tree)["attributes"]["COLOR_0"])
    np.testing.assert_allclose(values.max(axis=0), [0.214, 0.214, 0, 55 / 255], atol=1e-3)


def test_a_gltf_with_side_files_comes_back_as_one_file(tmp_path):
    (tmp_path / "my skin.png").write_bytes(png())
    (tmp_path / "a.glb").write_bytes(glb(lambda t: t.update(images=[{"uri": "my%20skin.png"}])))
    Document.read(tmp_path / "a.glb").write(tmp_path / "a.gltf")
    assert scan(tmp_path / "a.gltf").write(tmp_path / "out/a.gltf", stripes) == []
    assert scan(tmp_path / "out/a.gltf").sample.colors[:, 1].max() > 0.9


@pytest.mark.parametrize(
    "uri",
    [
        "../secret.png",
        "{}/secret.png",
        "file://{}/secret.png",
        "link.png",
        "http://host.invalid/a.png",
    ],
)
def test_a_model_reads_nothing_outside_its_folder(tmp_path, uri):
    (tmp_path / "secret.png").write_bytes(png())
    (tmp_path / "model").mkdir()
    (tmp_path / "model/link.png").symlink_to(tmp_path / "secret.png")
    content = glb(lambda tree: tree.update(images=[{"uri": uri.format(tmp_path)}]))
    assert "model's own folder" in refusal(tmp_path / "model/a.glb", content)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.glb", glb(lambda t: t.update(extensionsUsed=["KHR_draco_mesh_compression"])), "Draco"),
        ("a.glb", glb(lambda t: t["nodes"][1].update(children=[1])), "do not form trees"),
        ("a.glb", glb(lambda t: t["accessors"][0].update(count=10**12)), "damaged"),
        ("a.fbx", b"Kaydara", "Export it as a GLB"),
        ("a.usdz", b"PK", "Export it as a GLB"),
        ("a.obj", b"v 0 0 0\n", "no triangles"),
        ("a.obj", b"v 0 0 0\nf 1 2 3\n", "damaged"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_gets_advice(tmp_path, name, content, cause):
    assert cause in refusal(tmp_path / name, content)


def test_a_mesh_can_be_written_as_points(tmp_path, monkeypatch):
    monkeypatch.setattr("impasto.formats.meshes.source._POINTS", 500)
    (tmp_path / "a.glb").write_bytes(glb())
    assert "no faces" in impasto.load(tmp_path / "a.glb").save(tmp_path / "a.laz")[-1]
    positions = impasto.load(tmp_path / "a.laz").points().positions
    np.testing.assert_allclose(
        [positions.min(axis=0), positions.max(axis=0)], [[10, 0, 0], [12, 2, 0]], atol=0.1
    )


def test_texture_options_may_follow_each_other(tmp_path):
    content = obj(tmp_path)
    plain = scan(tmp_path / "a.obj", content).sample.colors
    (tmp_path / "my.mtl").write_text("newmtl skin\nmap_Kd -o -1 0 0 -s 1 1 1 my skin.png\n")
    np.testing.assert_allclose(
        scan(tmp_path / "a.obj").sample.colors.mean(0), plain.mean(0), atol=0.02
    )


def test_an_atlas_is_defined_before_its_faces_and_leaves_the_others_alone(tmp_path):
    bare = b"v 0 0 1\nv 1 0 1\nv 0 1 1\nf -3 -2 -1\n"
    square = obj(tmp_path).replace(b"1/1/1 2/2/1", b"4/1/1 5/2/1").replace(b"4/4/1", b"7/4/1")
    source = scan(tmp_path / "a.obj", bare + square.replace(b"\r", b""))
    source.write(tmp_path / "b.obj", stripes)
    lines = (tmp_path / "b.obj").read_text().splitlines()
    kinds = "".join(line[:2] for line in lines if line[:2] in ("vt", "f "))
    assert "f vt" not in kinds and kinds.count("vt") > 4
    assert lines[-1] == "f 4/1/1 5/2/1 6/3/1 7/4/1"
