"""An OBJ's library of materials, as lines that are kept as they are."""

import re
from pathlib import Path

from impasto.errors import InputError
from impasto.formats.meshes.side_files import read_beside, write_beside

_MAP = re.compile(r"(?i)(map_\w+|bump|disp|decal|norm|refl)$")
_OPTIONS = re.compile(r"(?:-[a-zA-Z_]+(?:\s+(?:[-+.\d]+|on|off|[rgbmlz]|sphere|cube_\w+))+\s+)*")

Materials = dict[str, list[str]]


def as_text(data: bytes) -> str:
    """Bytes that are not UTF-8 survive the way back."""
    return data.decode("utf-8-sig", "surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split(line: str) -> tuple[str, str]:
    """The keyword and the rest."""
    keyword, *rest = line.split(maxsplit=1) or [""]
    return keyword, "".join(rest).strip()


def read_materials(model: Path, reference: str) -> Materials:
    materials: Materials = {}
    lines: list[str] = []
    for line in as_text(read_beside(model, reference)).splitlines():
        keyword, rest = split(line)
        if keyword == "newmtl":
            lines = materials.setdefault(rest, [])
        else:
            lines.append(line)
    return materials


def setting(lines: list[str], name: str) -> str | None:
    return next((rest for key, rest in map(split, reversed(lines)) if key.lower() == name), None)


def map_parts(rest: str) -> tuple[str, str]:
    """The options, and the file's name."""
    options = _OPTIONS.match(rest)
    assert options
    return options[0], rest[options.end() :].strip('"')


def placement(options: str, flag: str, default: float) -> list[float]:
    """The u and v of -s or -o."""
    found = re.search(rf"{flag}((?:\s+[-+]?[.\d]+)+)", options)
    return [*map(float, found[1].split() if found else ()), default, default][:2]


def write_materials(
    model: Path, target: Path, materials: Materials, renamed: dict[str, dict[str, str]]
) -> str:
    """Beside `target`, with copies of its maps. `renamed` has each material's new pictures."""
    lines = []
    for name, own in materials.items():
        lines.append(f"newmtl {name}")
        for line in own:
            keyword, rest = split(line)
            if _MAP.match(keyword):
                options, file = map_parts(rest)
                file = renamed.get(name, {}).get(file) or _copied(model, file, target)
                line = f"{keyword} {options}{file}"
            lines.append(line)
    return write_beside(target, as_bytes("\n".join([*lines, ""])), ".mtl")


def _copied(model: Path, file: str, target: Path) -> str:
    try:
        return write_beside(
            target, read_beside(model, file), re.sub(r"[^\w.]", "", Path(file).suffix)
        )
    except InputError:  # It was missing before, too.
        return file
