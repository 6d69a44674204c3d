"""Which columns are position, colour, normal and intensity, under the names in common use."""

from collections.abc import Iterable
from dataclasses import dataclass

from impasto.geometry.points import RADIUS

POSITION = ("x", "y", "z")
COLOR = ("red", "green", "blue")
NORMAL = ("nx", "ny", "nz")
GAUSSIAN = tuple(f"gaussian\n{n}" for n in range(9))
"""Columns that the splat formats decode. No file can have such names of its own."""

# In order of preference, and compared in lower case without spaces or underscores.
_COLORS = [
    COLOR,
    ("diffusered", "diffusegreen", "diffuseblue"),
    ("r", "g", "b"),
    ("scalarred", "scalargreen", "scalarblue"),
]
_NORMALS = [NORMAL, ("normalx", "normaly", "normalz")]
_INTENSITIES = [("intensity",), ("scalarintensity",), ("reflectance",), ("scalarreflectance",)]


@dataclass(frozen=True)
class Roles:
    """Column names as the file spells them. A role that no column plays is empty."""

    position: tuple[str, ...]
    color: tuple[str, ...]
    normal: tuple[str, ...]
    intensity: tuple[str, ...]
    radius: tuple[str, ...]
    gaussian: tuple[str, ...]
    fields: tuple[str, ...]

    @classmethod
    def from_names(cls, names: Iterable[str]) -> "Roles":
        names = list(names)
        spelled = {n.lower().replace("_", "").replace(" ", ""): n for n in reversed(names)}

        def find(aliases: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
            present = (alias for alias in aliases if all(key in spelled for key in alias))
            return tuple(spelled[key] for key in next(present, ()))

        position, color, normal = find([POSITION]), find(_COLORS), find(_NORMALS)
        radius, gaussian = (RADIUS,) * (RADIUS in names), find([GAUSSIAN])
        fields = tuple(name for name in names if name not in position + color + normal + gaussian)
        return cls(position, color, normal, find(_INTENSITIES), radius, gaussian, fields)
