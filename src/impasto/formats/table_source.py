"""A table of columns seen as points, and edited points turned back into changes to columns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from impasto.formats.colors import ColorScale
from impasto.formats.roles import COLOR, Roles
from impasto.formats.source import Edit, Source, Summary
from impasto.formats.survey import finite_rows, survey
from impasto.formats.table import Block, Change, Changes, PatchableTable, Table
from impasto.formats.targets import check_target, create
from impasto.geometry.points import Points
from impasto.outputs import atomic, check_outputs


class TableSource(Source):
    def __init__(self, table: Table[Any], sample_size: int) -> None:
        self._table = table
        self._roles = roles = Roles.from_names(table.columns)
        found = survey(table, roles, sample_size)
        self._scale = None
        if roles.color:
            dtype = np.result_type(*(table.columns[name] for name in roles.color))
            self._scale = ColorScale.from_peak(dtype, found.color_peak)
        self.path = table.path
        self.summary = Summary(
            format=table.description,
            count=found.count,
            finite_count=found.finite_count,
            low=found.low,
            high=found.high,
            has_color=found.color_peak > 0,
            fields=roles.fields,
            crs=table.crs,
        )
        intensity = {"intensity": found.sample[roles.intensity[0]]} if roles.intensity else {}
        self.sample = replace(self._points(found.sample), fields=intensity)

    def chunks(self) -> Iterator[Points]:
        return map(self._points, self._table.blocks())

    def write(self, target: Path, edit: Edit, *, moves: bool = False) -> list[str]:
        check_target(target)
        check_outputs([target], inputs=[self.path] if self.path else [], overwrite=True)
        table = self._table
        with atomic(target) as scratch, scratch.open("wb") as file:
            if isinstance(table, PatchableTable) and target.suffix.lower() in table.suffixes:
                return self._patch(table, file, target, edit, moves)
            return self._convert(file, target, edit, moves)

    def _points(self, block: Block) -> Points:
        roles, colors = self._roles, None
        if self._scale and self.summary.has_color:
            colors = self._scale.decode(_stack(block, roles.color, self._scale.dtype))
        return Points(
            _stack(block, roles.position, np.float64),
            colors,
            _stack(block, roles.normal, np.float32) if roles.normal else None,
            _Fields(block, roles.fields),
        )

    def _edited(self, edit: Edit) -> tuple[bool, Iterator[tuple[Any, Points, Points]]]:
        """Whether the result has colour, and each block with its points before and after."""

        def run(block: Any) -> tuple[Any, Points, Points]:
            before = self._points(block)
            after = edit(before)
            if len(after) != len(before):
                raise ValueError("An edit must return as many rows as it was given.")
            return block, before, after

        def check(step: tuple[Any, Points, Points]) -> tuple[Any, Points, Points]:
            if not colored and step[2].colors is not None:
                raise ValueError("An edit that adds colour must add it to the first chunk.")
            return step

        steps = map(run, self._table.blocks())
        first = next(steps)
        colored = self.summary.has_color or first[2].colors is not None
        return colored, map(check, chain([first], steps))

    def _patch(
        self, table: PatchableTable[Any], file: BinaryIO, target: Path, edit: Edit, moves: bool
    ) -> list[str]:
        colored, steps = self._edited(edit)
        scale = self._scale or ColorScale.from_peak(table.added_color)
        edits = (
            (block, self._changes(block, before, after, scale, moves))
            for block, before, after in steps
        )
        return table.patch(file, target, edits, add_color=colored and not self._roles.color)

    def _changes(
        self, block: Block, before: Points, after: Points, scale: ColorScale, moves: bool
    ) -> Changes:
        roles, changes = self._roles, {}
        finite = finite_rows(*before.positions.T)
        if after.colors is not None and after.colors is not before.colors:
            old = _stack(block, roles.color, scale.dtype) if roles.color else None
            stored, new = scale.encode(after.colors, finite, old)
            for axis, name in enumerate(roles.color or COLOR):
                changes[name] = Change(stored[:, axis], new[:, axis])
        if moves:
            for names, was, now in (
                (roles.position, before.positions, after.positions),
                (roles.normal, before.normals, after.normals),
            ):
                if was is not None and now is not None:
                    for name, a, b in zip(names, was.T, now.T, strict=True):
                        changes[name] = Change(b, finite & (a != b) & np.isfinite(b))
        return changes

    def _convert(self, file: BinaryIO, target: Path, edit: Edit, moves: bool) -> list[str]:
        colored, steps = self._edited(edit)
        chunks = (_merge(before, after, colored, moves) for _, before, after in steps)
        notes = create(file, target, self, chunks)
        if self._table.extras:
            notes.append(f"Left out of {target.name}: {', '.join(self._table.extras)}.")
        return notes


def _merge(before: Points, after: Points, colored: bool, moves: bool) -> Points:
    """The chunk as it is to be written: what the edit may change, over what was there."""
    colors = before.colors if after.colors is None else after.colors
    if colored and colors is None:
        colors = np.zeros((len(before), 3), np.float32)
    merged = replace(before, colors=colors)
    if not moves:
        return merged
    finite = finite_rows(*before.positions.T)[:, None]
    keeps_normals = before.normals is None or after.normals is None
    return replace(
        merged,
        positions=np.where(finite, after.positions, before.positions),
        normals=before.normals if keeps_normals else after.normals,
    )


def _stack(block: Block, names: Iterable[str], dtype: DTypeLike) -> NDArray[Any]:
    with np.errstate(invalid="ignore", over="ignore"):  # Placeholder rows may hold any bits.
        return np.stack([block[name] for name in names], axis=1, dtype=dtype, casting="unsafe")


class _Fields(Mapping[str, NDArray[Any]]):
    """Some columns of a block, decoded only if they are asked for."""

    def __init__(self, block: Block, names: tuple[str, ...]) -> None:
        self._block, self._names = block, names

    def __getitem__(self, name: str) -> NDArray[Any]:
        if name not in self._names:
            raise KeyError(name)
        return self._block[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
