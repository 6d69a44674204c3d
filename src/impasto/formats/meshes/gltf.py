"""GLB and glTF. Nodes, animations, other maps and extensions pass through."""

from collections import defaultdict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from impasto.arrays import F32, F64, I64
from impasto.formats.meshes import gltf_materials as materials
from impasto.formats.meshes.gltf_document import Document, Json
from impasto.formats.meshes.gltf_materials import Slot
from impasto.formats.meshes.mesh import (
    CLAMP,
    MIRROR,
    REPEAT,
    Atlas,
    MeshFile,
    Move,
    Paintwork,
    Part,
    Texture,
    fans,
)
from impasto.formats.meshes.side_files import decoded, encoded
from impasto.geometry.points import Points

_WRAPS = {33071: CLAMP, 33648: MIRROR}
_TRIANGLES, _STRIP, _FAN = 4, 5, 6


@dataclass(frozen=True, eq=False)
class _Place:
    mesh: int
    primitive: int
    world_from_local: F64

    def within(self, document: Document) -> Json:
        primitive: Json = document.tree["meshes"][self.mesh]["primitives"][self.primitive]
        return primitive


class GltfFile(MeshFile):
    description = "glTF mesh"

    def __init__(self, path: Path) -> None:
        self.path, self._document = path, Document.read(path)
        self._textures: dict[object, Texture] = {}
        self._places: dict[Part, _Place] = {}
        self._unstyled = 0
        for place in _places(self._document.tree):
            if len(faces := _faces(self._document, place.within(self._document))):
                self._places[self._part(place, faces)] = place
            else:
                self._unstyled += 1
        self.parts = list(self._places)

    def write(self, target: Path, paintwork: Paintwork, move: Move | None) -> list[str]:
        document, users = self._document.copy(), defaultdict(set)
        # A mesh that several nodes show is styled as it stands in the first.
        firsts = {(p.mesh, p.primitive): part for part, p in reversed(self._places.items())}
        for part in firsts.values():
            primitive = self._places[part].within(document)
            if move:
                _move(document, primitive, self._places[part].world_from_local, move)
            if part.texture in paintwork.pictures:
                users[part.texture].add(primitive["material"])
                if part.colors is not None:
                    _put_colors(document, primitive, np.ones_like(part.colors))
            elif part in paintwork.colors:
                _put_colors(document, primitive, paintwork.colors[part])
                _own_material(document, primitive)
            elif part in paintwork.atlases:
                _put_atlas(document, primitive, paintwork.atlases[part])
        for texture, picture in paintwork.pictures.items():
            styled = [document.tree["materials"][n] for n in sorted(users[texture])]
            materials.put_picture(document, styled, *encoded(picture, texture.format))
            for material in styled:
                Slot.of(material).whiten()
        document.write(target)
        return [f"{self._unstyled} sets of points or lines are unchanged."] * bool(self._unstyled)

    def _part(self, place: _Place, faces: I64) -> Part:
        document = self._document
        primitive, tree = place.within(document), document.tree
        attributes, matrix = primitive["attributes"], place.world_from_local
        positions = document.numbers(attributes["POSITION"]) @ matrix[:3, :3].T + matrix[:3, 3]
        material = (
            deepcopy(tree["materials"][primitive["material"]]) if "material" in primitive else {}
        )
        slot, colors, texture, uvs = Slot.of(material), None, None, None
        if "COLOR_0" in attributes:
            colors = materials.to_srgb(document.numbers(attributes["COLOR_0"])[:, :3])
        if slot.info and (name := materials.coordinates_of(slot.info)) in attributes:
            uvs = materials.transformed(slot.info, document.numbers(attributes[name]))[faces]
            texture = self._texture(slot.info, material.get("alphaMode", "OPAQUE") != "OPAQUE")
        return Part(positions, faces, slot.tint, texture, uvs, colors)

    def _texture(self, info: Json, cutout: bool) -> Texture:
        tree = self._document.tree
        image, sampler = (
            materials.image_of(tree, info),
            tree["textures"][info["index"]].get("sampler"),
        )
        settings = {} if sampler is None else tree["samplers"][sampler]
        across, down = (_WRAPS.get(settings.get(name, 0), REPEAT) for name in ("wrapS", "wrapT"))
        if (key := (image, across, down, cutout)) not in self._textures:
            picture = decoded(self.path, self._document.views[tree["images"][image]["bufferView"]])
            self._textures[key] = Texture(*picture, (across, down), cutout)
        return self._textures[key]


def _places(tree: Json) -> Iterator[_Place]:
    nodes = tree.get("nodes", [])
    children = [child for node in nodes for child in node.get("children", ())]
    if len(set(children)) < len(children) or min(children, default=0) < 0:
        raise ValueError("its nodes do not form trees")
    waiting = [(n, np.eye(4)) for n in sorted(set(range(len(nodes))) - set(children), reverse=True)]
    while waiting:
        index, above = waiting.pop()
        node, own = nodes[index], np.eye(4)
        own[:3, :3] = Rotation.from_quat(node.get("rotation", (0, 0, 0, 1))).as_matrix()
        own[:3, :3] *= node.get("scale", 1)
        own[:3, 3] = node.get("translation", 0)
        matrix = above @ (np.reshape(node["matrix"], (4, 4)).T if "matrix" in node else own)
        waiting += [(child, matrix) for child in reversed(node.get("children", ()))]
        for n in range(len(tree["meshes"][node["mesh"]]["primitives"]) if "mesh" in node else 0):
            yield _Place(node["mesh"], n, np.eye(4) if "skin" in node else matrix)


def _faces(document: Document, primitive: Json) -> I64:
    mode = primitive.get("mode", _TRIANGLES)
    if "indices" in primitive:
        corners = document.stored(primitive["indices"])[:, 0].astype(np.int64)
    else:
        corners = np.arange(len(document.stored(primitive["attributes"]["POSITION"])))
    if mode == _STRIP:
        steps = np.arange(len(corners) - 2)
        return corners[np.column_stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2])]
    if mode == _FAN:
        return corners[fans(np.array([len(corners)]))]
    return corners[: len(corners) * (mode == _TRIANGLES)].reshape(-1, 3)


def _move(document: Document, primitive: Json, matrix: F64, move: Move) -> None:
    attributes, linear = primitive["attributes"], matrix[:3, :3]
    inverse, normals = np.linalg.pinv(linear), None
    if "NORMAL" in attributes:
        normals = (document.numbers(attributes["NORMAL"]) @ inverse).astype(np.float32)
    moved = move(
        Points(document.numbers(attributes["POSITION"]) @ linear.T + matrix[:3, 3], None, normals)
    )
    local = (moved.positions - matrix[:3, 3]) @ inverse.T
    attributes["POSITION"] = document.add_accessor(local.astype(np.float32))
    if moved.normals is not None:
        turned = moved.normals @ linear
        turned /= np.linalg.norm(turned, axis=1, keepdims=True).clip(1e-30)
        attributes["NORMAL"] = document.add_accessor(turned.astype(np.float32))


def _put_colors(document: Document, primitive: Json, colors: F32) -> None:
    attributes, values = primitive["attributes"], materials.to_linear(colors)
    if "COLOR_0" in attributes:
        alphas = document.numbers(attributes["COLOR_0"])[:, 3:]
        values = np.hstack([values, alphas], dtype=np.float32)
    attributes["COLOR_0"] = document.add_accessor(values)


def _put_atlas(document: Document, primitive: Json, atlas: Atlas) -> None:
    attributes = primitive["attributes"]
    for table in attributes, *primitive.get("targets", ()):
        for name, index in table.items():
            normalized = document.tree["accessors"][index].get("normalized", False)
            values = document.stored(index)[atlas.origins]
            table[name] = document.add_accessor(values, normalized=normalized)
    coordinates = sum(name.startswith("TEXCOORD_") for name in attributes)
    attributes[f"TEXCOORD_{coordinates}"] = document.add_accessor(atlas.uvs)
    primitive.update(
        mode=_TRIANGLES, indices=document.add_accessor(atlas.faces.astype("<u4").ravel())
    )
    image = materials.add_image(document, *encoded(atlas.picture, "PNG"))
    info = {"index": document.add("textures", {"source": image}), "texCoord": coordinates}
    slot = _own_material(document, primitive)
    slot.holder[f"{slot.name}Texture"] = info


def _own_material(document: Document, primitive: Json) -> Slot:
    """A white copy, since other primitives may share the old one."""
    material: Json = {"pbrMetallicRoughness": {"metallicFactor": 0}}
    if "material" in primitive:
        material = deepcopy(document.tree["materials"][primitive["material"]])
    primitive["material"], slot = document.add("materials", material), Slot.of(material)
    slot.whiten()
    return slot
