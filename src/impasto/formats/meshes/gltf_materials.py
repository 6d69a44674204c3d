"""Where a glTF material keeps its colour, and putting a new picture there."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impasto.formats.meshes.gltf_document import Document, Json


@dataclass(frozen=True, eq=False)
class Slot:
    holder: Json
    name: str
    """The start of its texture's and its factor's keys."""

    @classmethod
    def of(cls, material: Json) -> "Slot":
        if glossy := material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
            return cls(glossy, "diffuse")
        base = cls(material.setdefault("pbrMetallicRoughness", {}), "baseColor")
        # Scans are often made to ignore lights by glowing from a black base.
        return (
            cls(material, "emissive")
            if "emissiveTexture" in material and not any(base.tint)
            else base
        )

    @property
    def info(self) -> Json | None:
        return self.holder.get(f"{self.name}Texture")

    @property
    def tint(self) -> tuple[float, ...]:
        red, green, blue = to_srgb(self.holder.get(f"{self.name}Factor", [1, 1, 1])[:3]).tolist()
        return red, green, blue

    def whiten(self) -> None:
        if factor := self.holder.get(f"{self.name}Factor"):
            factor[:3] = 1, 1, 1


def image_of(tree: Json, info: Json) -> int:
    """Of a texture reference. An extension's source, such as WebP, goes before the plain one."""
    texture = tree["textures"][info["index"]]
    sources = [*texture.get("extensions", {}).values(), texture]
    return int(next(source["source"] for source in sources if "source" in source))


def transformed(info: Json, uvs: NDArray[Any]) -> NDArray[Any]:
    change = info.get("extensions", {}).get("KHR_texture_transform", {})
    cos, sin = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
    turned = uvs * change.get("scale", 1) @ [[cos, -sin], [sin, cos]]
    return np.asarray(turned + change.get("offset", 0))


def coordinates_of(info: Json) -> str:
    change = info.get("extensions", {}).get("KHR_texture_transform", {})
    return f"TEXCOORD_{change.get('texCoord', info.get('texCoord', 0))}"


def put_picture(document: Document, materials: list[Json], data: bytes, suffix: str) -> None:
    """In place of the image that these materials share, unless other maps use it too."""
    tree, infos = document.tree, [Slot.of(material).info or {} for material in materials]
    image = image_of(tree, infos[0])
    glows = [m["emissiveTexture"] for m in materials if "emissiveTexture" in m]
    infos += [info for info in glows if image_of(tree, info) == image]
    users = [info for info in _references(tree["materials"]) if image_of(tree, info) == image]
    if all(any(user is info for info in infos) for user in users):
        document.views[tree["images"][image]["bufferView"]] = data
        tree["images"][image]["mimeType"] = _mime_type(suffix)
        return
    source = add_image(document, data, suffix)
    for info in infos:
        old = tree["textures"][info["index"]]
        texture = {"sampler": old["sampler"]} if "sampler" in old else {}
        webp = {"extensions": {"EXT_texture_webp": {"source": source}}}
        info["index"] = document.add(
            "textures", texture | (webp if suffix == ".webp" else {"source": source})
        )


def add_image(document: Document, data: bytes, suffix: str) -> int:
    return document.add(
        "images", {"bufferView": document.add_view(data), "mimeType": _mime_type(suffix)}
    )


def to_srgb(linear: ArrayLike) -> NDArray[np.float32]:
    x = np.nan_to_num(np.asarray(linear, np.float64)).clip(0, 1)
    return np.asarray(
        np.where(x < 0.0031308, 12.92 * x, 1.055 * x ** (1 / 2.4) - 0.055), np.float32
    )


def to_linear(x: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(np.where(x < 0.04045, x / 12.92, ((x + 0.055) / 1.055) ** 2.4), np.float32)


def _mime_type(suffix: str) -> str:
    return "image/" + suffix[1:].replace("jpg", "jpeg")


def _references(node: object) -> Iterator[Json]:
    for key, child in node.items() if isinstance(node, dict) else ():
        if key.endswith("Texture") and isinstance(child, dict) and "index" in child:
            yield child
        else:
            yield from _references(child)
    for child in node if isinstance(node, list) else ():
        yield from _references(child)
