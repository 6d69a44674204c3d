"""The .splat format: 32 bytes a splat, and no header."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from impasto.formats.files import damaged, reading
from impasto.formats.roles import COLOR, POSITION
from impasto.formats.splats.table import SCALES, TURN, Splats, SplatsTable, quantized
from impasto.formats.table import Changes, rows_per_block

_RECORD = np.dtype(
    [
        ("place", "<f4", 3),
        ("scales", "<f4", 3),
        ("color", "u1", 3),
        ("alpha", "u1"),
        ("turn", "u1", 4),
    ]
)


class SplatTable(SplatsTable[NDArray[Any]]):
    path: Path
    description = "Gaussian splats, .splat"
    suffixes = (".splat",)

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size % _RECORD.itemsize:
            raise damaged(path, "its size is no multiple of 32 bytes")

    def blocks(self) -> Iterator[Splats[NDArray[Any]]]:
        with reading(self.path) as file:
            while len(rows := np.fromfile(file, _RECORD, rows_per_block(_RECORD.itemsize))):
                turns = (rows["turn"] - np.float32(128)) / 128
                # Nothing else tells this format from any other bytes.
                if (np.abs(np.linalg.norm(turns, axis=1) - 1) > 0.1).mean() > 0.5:
                    raise damaged(self.path, "it does not hold splats")
                colors, opacities = (rows[name] / np.float32(255) for name in ("color", "alpha"))
                yield Splats(rows, rows["place"], colors, rows["scales"], turns, opacities)

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[Splats[NDArray[Any]], Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        for block, changes in edits:
            records = block.raw.copy()
            for name, columns in ("place", POSITION), ("scales", SCALES):
                values, rows = block.edited(changes, columns)
                records[name][rows] = values[rows]
            colors, rows = block.edited(changes, COLOR)
            records["color"][rows] = quantized(255 * colors[rows])
            turns, rows = block.edited(changes, TURN)
            records["turn"][rows] = quantized(128 + 128 * turns[rows])
            file.write(records.tobytes())
        return []
