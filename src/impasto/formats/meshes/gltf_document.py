"""glTF's container: a tree of JSON, and the stretches of bytes that it points to."""

import base64
import json
import struct
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from impasto.errors import InputError
from impasto.formats.files import reading, truncated
from impasto.formats.meshes.side_files import read_beside

Json = dict[str, Any]

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}
_UNREAD = {
    "KHR_draco_mesh_compression": "Draco compression",
    "EXT_meshopt_compression": "meshopt compression",
    "KHR_meshopt_compression": "meshopt compression",
    "KHR_texture_basisu": "KTX2 textures",
    "KHR_gaussian_splatting": "Gaussian splats",
}
_MOST_UNSTORED = 10_000_000
"""Rows of an accessor that has no bytes behind it."""


@dataclass(frozen=True, eq=False)
class Document:
    """Images are all drawn into `views`, so that it is written as one file."""

    tree: Json
    views: list[bytes]

    @classmethod
    def read(cls, path: Path) -> "Document":
        with reading(path) as file:
            text, own = file.read(), b""
        if text.startswith(b"glTF"):
            _, version, size, length = struct.unpack_from("<4sIII", text)
            if size > len(text):
                raise truncated(path, f"its header promises {size:,} bytes")
            if version != 2:
                raise InputError(f"{path}: is glTF {version}. Export it as glTF 2.")
            text, own = text[20 : 20 + length], text[28 + length :]
        tree = json.loads(text.rstrip(b"\0"))
        for name in sorted(_UNREAD.keys() & set(tree.get("extensionsUsed", ()))):
            raise InputError(f"{path}: uses {_UNREAD[name]}. Export a plain GLB, as Blender does.")

        def fetch(uri: str) -> bytes:
            if uri.startswith("data:"):
                return base64.b64decode(uri.partition(",")[2])
            return read_beside(path, unquote(uri))

        buffers = [fetch(b["uri"]) if "uri" in b else own for b in tree.pop("buffers", ())]
        document = cls(tree, [])
        for view in tree.setdefault("bufferViews", []):
            start = view.get("byteOffset", 0)
            data = buffers[view["buffer"]][start : start + view["byteLength"]]
            if len(data) != view["byteLength"]:
                raise truncated(path, "a buffer is smaller than its contents")
            document.views.append(data)
        for image in tree.get("images", ()):
            if "uri" in image:
                data = fetch(image.pop("uri"))
                kind = {b"\x89P": "png", b"RI": "webp"}.get(data[:2], "jpeg")
                image.setdefault("mimeType", f"image/{kind}")
                image["bufferView"] = document.add_view(data)
        return document

    def copy(self) -> "Document":
        return Document(deepcopy(self.tree), list(self.views))

    def write(self, path: Path) -> None:
        data = bytearray()
        for view, content in zip(self.tree["bufferViews"], self.views, strict=True):
            view.update(buffer=0, byteOffset=len(data), byteLength=len(content))
            data += content + bytes(-len(content) % 4)
        buffer: Json = {"byteLength": len(data)}
        self.tree["buffers"] = [buffer]
        if path.suffix.lower() == ".gltf":
            buffer["uri"] = (
                "data:application/octet-stream;base64," + base64.b64encode(data).decode()
            )
            path.write_text(json.dumps(self.tree, indent=1))
            return
        text = json.dumps(self.tree, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        head = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(data), len(text), b"JSON")
        path.write_bytes(head + text + struct.pack("<I4s", len(data), b"BIN") + data)

    def add(self, kind: str, item: Json) -> int:
        self.tree.setdefault(kind, []).append(item)
        return len(self.tree[kind]) - 1

    def add_view(self, data: bytes, **settings: int) -> int:
        self.views.append(data)
        return self.add("bufferViews", settings)

    def stored(self, index: int) -> NDArray[Any]:
        """An accessor's rows [N, K], in their own type."""
        accessor = self.tree["accessors"][index]
        shape = accessor["count"], _WIDTHS[accessor["type"]]
        if "bufferView" in accessor:
            values = self._rows(accessor, accessor["componentType"], shape)
        elif shape[0] <= _MOST_UNSTORED:
            values = np.zeros(shape, _TYPES[accessor["componentType"]])
        else:
            raise ValueError("an accessor has no data")
        if sparse := accessor.get("sparse"):
            indices, count = sparse["indices"], sparse["count"]
            rows = self._rows(indices, indices["componentType"], (count, 1))[:, 0]
            values[rows] = self._rows(
                sparse["values"], accessor["componentType"], (count, shape[1])
            )
        return values

    def numbers(self, index: int) -> NDArray[np.float64]:
        values = self.stored(index)
        if self.tree["accessors"][index].get("normalized"):
            return np.asarray((values / np.iinfo(values.dtype).max).clip(-1))
        with np.errstate(invalid="ignore"):
            return values.astype(np.float64)

    def add_accessor(self, values: NDArray[Any], *, normalized: bool = False) -> int:
        """Of vertex attributes [N, K], or of indices [N]."""
        rows = np.ascontiguousarray(values.reshape(len(values), -1))
        data = rows.view(np.uint8)
        if values.ndim == 1:
            view = self.add_view(data.tobytes(), target=34963)
        else:
            data = np.pad(data, ((0, 0), (0, -data.shape[1] % 4)))
            view = self.add_view(data.tobytes(), target=34962, byteStride=data.shape[1])
        accessor = dict(
            bufferView=view,
            componentType=next(code for code, name in _TYPES.items() if rows.dtype == name),
            count=len(rows),
            type=list(_WIDTHS)[rows.shape[1] - 1],
            min=rows.min(axis=0).tolist(),
            max=rows.max(axis=0).tolist(),
        )
        return self.add("accessors", accessor | ({"normalized": True} if normalized else {}))

    def _rows(self, place: Json, code: int, shape: tuple[int, int]) -> NDArray[Any]:
        dtype, view = np.dtype(_TYPES[code]), place["bufferView"]
        stride = self.tree["bufferViews"][view].get("byteStride") or dtype.itemsize * shape[1]
        strides = stride, dtype.itemsize
        return np.ndarray(
            shape, dtype, self.views[view], place.get("byteOffset", 0), strides
        ).copy()
