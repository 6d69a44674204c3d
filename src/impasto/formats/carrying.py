"""Taking fields into a new file, whose columns are single numbers with plain names."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.geometry.points import Points

_WIDENED = {"b1": "u1", "f2": "f4"}


@dataclass(frozen=True)
class Carried:
    """One column of the new file, and where in a chunk it comes from."""

    name: str
    dtype: np.dtype[Any]
    field: str
    index: int
    """Which of the field's values, where it has several for each point."""

    def values(self, chunk: Points) -> NDArray[Any]:
        return chunk.fields[self.field].reshape(len(chunk), -1)[:, self.index]


def carry(
    chunk: Points, fields: Iterable[str], *, taken: Iterable[str], name_length: int
) -> tuple[list[Carried], list[str]]:
    """The columns for these fields, and notes on those that are renamed or left out."""
    columns, notes, used = [], [], {name.lower() for name in taken}
    for field in fields:
        values = chunk.fields[field]
        if values.dtype.kind not in "biuf":
            notes.append(f"The field {field!r} is left out: it does not hold numbers.")
            continue
        code = values.dtype.str[1:]
        dtype = np.dtype("<" + _WIDENED.get(code, code))
        names = []
        for index, place in enumerate(np.ndindex(values.shape[1:])):
            plain = re.sub(r"[^!-~]", "_", "_".join([field, *map(str, place)])) or "field"
            name, attempt = plain[:name_length], 1
            while name.lower() in used:
                attempt += 1
                name = f"{plain[: name_length - 4]}_{attempt}"
            used.add(name.lower())
            names.append(name)
            columns.append(Carried(name, dtype, field, index))
        if names != [field]:
            notes.append(f"The field {field!r} is stored as {', '.join(names)}.")
    return columns, notes
