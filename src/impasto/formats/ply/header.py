"""The PLY header: what it declares, and its exact bytes."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from impasto.errors import InputError
from impasto.formats.files import damaged, reading, truncated
from impasto.formats.rows.element import Element, Property

TYPE_NAMES = {
    "i1": "char",
    "u1": "uchar",
    "i2": "short",
    "u2": "ushort",
    "i4": "int",
    "u4": "uint",
    "f4": "float",
    "f8": "double",
}
_TYPES = {name: code for code, name in TYPE_NAMES.items()} | {
    np.dtype(code).name: code for code in [*TYPE_NAMES, "i8", "u8", "f2"]
}
_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_LONGEST_HEADER = 1 << 20


@dataclass(frozen=True)
class Header:
    raw: bytes
    newline: bytes
    encoding: str
    elements: list[Element]
    comments: list[str]

    def element(self, name: str) -> Element | None:
        return next((e for e in self.elements if e.name.lower() == name), None)

    def with_properties(self, element: Element, lines: list[str]) -> bytes:
        """The header's bytes, with more properties at the end of an element."""
        added = b"".join(line.encode() + self.newline for line in lines)
        return self.raw[: element.end] + added + self.raw[element.end :]


def property_line(name: str, dtype: np.dtype[Any]) -> str:
    return f"property {TYPE_NAMES[dtype.str[1:]]} {name}"


def read_header(path: Path) -> Header:
    with reading(path) as file:
        start = file.read(_LONGEST_HEADER)
    magic = re.match(rb"(?:%b)?\s*ply[ \t]*(\r*\n|\r)" % codecs.BOM_UTF8, start, re.IGNORECASE)
    if not magic:
        raise InputError(
            f"{path}: is not a PLY file (it does not start with 'ply' in ASCII). "
            "Check its extension, or export it again."
        )
    # Binary data may start with a line feed, so a lone CR ends a line only if it ended the first.
    ending = b"\r" if magic[1] == b"\r" else b"\n"
    lines = re.compile(rb"([^%b]*)(?:%b|\Z)" % (ending, ending)).finditer(start, magic.end())
    encoding = ""
    comments: list[str] = []
    elements: list[Element] = []
    for line in lines:
        text = line[1].decode("utf-8", errors="replace")
        keyword, *words = text.split() or [""]
        try:
            match keyword.lower(), words:
                case "end_header", [] if encoding:
                    return Header(start[: line.end()], magic[1], encoding, elements, comments)
                case "format", [name, _] if name.lower() in _BYTE_ORDERS:
                    encoding = name.lower()
                case "element", [name, count] if int(count) >= 0:
                    elements.append(Element(name, int(count)))
                case "property", _:
                    _add_property(elements[-1], words, _BYTE_ORDERS[encoding])
                    elements[-1].end = line.end()
                case "comment" | "obj_info" | "", _:
                    comments.append(" ".join(words))
                case _:
                    raise ValueError
        except (ValueError, LookupError):
            if line.end() == len(start):
                break
            raise damaged(path, f"its header has the line {text.strip()[:60]!r}") from None
    raise truncated(path, "its header has no end_header line")


def _add_property(element: Element, words: list[str], order: str) -> None:
    def dtype(name: str) -> np.dtype[Any]:
        return np.dtype(order + _TYPES[name.lower()])

    match words:
        case ["list", length, item, *name] if dtype(length).kind != "f":
            new = Property(" ".join(name), dtype(item), dtype(length))
        case [item, *name]:
            new = Property(" ".join(name), dtype(item))
        case _:
            raise ValueError
    if not new.name or any(new.name == old.name for old in element.properties):
        raise ValueError
    element.properties.append(new)
