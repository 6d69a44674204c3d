"""The PLY of 3D Gaussian Splatting, with harmonics of any degree."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from impasto.errors import InputError
from impasto.formats.ply.header import Header
from impasto.formats.ply.table import PlyTable, Rows
from impasto.formats.roles import COLOR, POSITION
from impasto.formats.splats.table import FLAT_HARMONIC, SCALES, SHEEN, TURN, Splats, SplatsTable
from impasto.formats.table import Change, Changes

_FLAT, _SCALES, _TURN = (
    tuple(f"{name}_{n}" for n in range(count))
    for name, count in (("f_dc", 3), ("scale", 3), ("rot", 4))
)


class SplatPlyTable(SplatsTable[Rows]):
    description = "Gaussian splats, PLY"
    suffixes = (".ply",)

    def __init__(self, path: Path, header: Header) -> None:
        self.path, self._ply = path, PlyTable(path, header)
        stored = self._ply.columns
        for name in *POSITION, *_FLAT, *_SCALES, *_TURN, "opacity":
            if name not in stored or stored[name].kind != "f":
                raise InputError(
                    f"{path}: holds Gaussian splats without the float column {name}. "
                    "Export it as a standard 3DGS PLY."
                )
        self._harmonics = [name for name in stored if name.startswith("f_rest_")]
        self._shown = COLOR if all(stored.get(name) == np.uint8 for name in COLOR) else ()
        """Some exporters repeat the colour for viewers of points."""
        self.columns = {**self.columns, **{name: stored[name] for name in POSITION}}

    def blocks(self) -> Iterator[Splats[Rows]]:
        for rows in self._ply.blocks():
            positions, flat, scales, turns = (
                np.column_stack([rows[name] for name in names])
                for names in (POSITION, _FLAT, _SCALES, _TURN)
            )
            colors, scales = 0.5 + FLAT_HARMONIC * flat, np.exp(scales.clip(max=40))
            yield Splats(rows, positions, colors, scales, turns, expit(rows["opacity"]))

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[Splats[Rows], Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        stored = ((block.raw, self._stored(block, changes)) for block, changes in edits)
        return self._ply.patch(file, target, stored, add_color=False)

    def _stored(self, block: Splats[Rows], changes: Changes) -> Changes:
        stored = {name: changes[name] for name in POSITION if name in changes}

        def put(names: Iterable[str], values: NDArray[Any], rows: NDArray[np.bool_]) -> None:
            if rows.any():
                stored.update({n: Change(v, rows) for n, v in zip(names, values.T, strict=False)})

        colors, rows = block.edited(changes, COLOR)
        put(_FLAT, (colors - 0.5) / FLAT_HARMONIC, rows)
        put(self._shown, 255 * colors, rows)
        scales, rows = block.edited(changes, SCALES)
        put(_SCALES, np.log(scales.clip(1e-30)), rows)
        put(_TURN, *block.edited(changes, TURN))
        sheen, rows = block.edited(changes, SHEEN)
        for name in self._harmonics:
            put([name], np.nan_to_num(block.raw[name])[:, None] * sheen + 0, rows)
        return stored
