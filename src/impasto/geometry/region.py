"""A part of a capture, as --region names it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from impasto.arrays import F64, Mask
from impasto.errors import InputError
from impasto.geometry.points import Points

_FORMS = "box:X0,Y0,Z0,X1,Y1,Z1, sphere:X,Y,Z,RADIUS or FIELD=VALUE,..., each also after not:"
_EDGE = 0.1
"""The default soft edge, as a share of a shape's least width."""


@dataclass(frozen=True)
class Region:
    """In the file's own coordinates."""

    kind: Literal["box", "sphere", "field"]
    numbers: tuple[float, ...]
    """Two opposite corners; a centre and a radius; or the field's values."""
    field: str = ""
    inverted: bool = False

    @classmethod
    def parse(cls, text: str) -> "Region":
        rest = text.strip().removeprefix("not:")
        inverted = rest != text.strip()
        name, mark, listed = rest.rpartition("=" if "=" in rest else ":")
        try:
            numbers = tuple(map(float, listed.split(",")))
        except ValueError:
            numbers = ()
        match mark, name.strip(), len(numbers) * all(map(math.isfinite, numbers)):
            case "=", field, count if field and count:
                return cls("field", numbers, field, inverted)
            case ":", "box", 6:
                region = cls("box", numbers, inverted=inverted)
            case ":", "sphere", 4:
                region = cls("sphere", numbers, inverted=inverted)
            case _:
                raise InputError(f"--region {text!r}: is not understood. Write {_FORMS}")
        if region._width <= 0:
            raise InputError(f"--region {text!r}: has no volume. Give it a size above 0.")
        return region

    def __str__(self) -> str:
        name = f"{self.field}=" if self.kind == "field" else f"{self.kind}:"
        return "not:" * self.inverted + name + ",".join(f"{n:.15g}" for n in self.numbers)

    @property
    def edge(self) -> float:
        """The default. Classes meet at real boundaries, so theirs is sharp."""
        return 0.0 if self.kind == "field" else _EDGE * self._width

    def contains(self, points: Points) -> Mask:
        if self.kind != "field":
            return self.depth(points.positions) >= 0
        values = points.fields[self.field]
        wanted = np.asarray(self.numbers, values.dtype if values.dtype.kind == "f" else float)
        return np.asarray(np.isin(values, wanted) != self.inverted)

    def depth(self, positions: F64) -> F64:
        """[N], how far inside a box or sphere's region each is; negative outside it."""
        if self.kind == "sphere":
            depth = self.numbers[3] - np.linalg.norm(positions - self.numbers[:3], axis=1)
        else:
            low, high = np.sort(np.reshape(self.numbers, (2, 3)), axis=0)
            beyond = np.maximum(low - positions, positions - high)
            depth = -np.linalg.norm(beyond.clip(0), axis=1) - beyond.max(axis=1).clip(max=0)
        return np.asarray(-depth if self.inverted else depth)

    @property
    def _width(self) -> float:
        if self.kind == "sphere":
            return 2 * self.numbers[3]
        return min(abs(a - b) for a, b in zip(self.numbers[:3], self.numbers[3:], strict=True))
