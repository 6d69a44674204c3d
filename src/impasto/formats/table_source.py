"""A table of columns seen as points, and edited points turned back into changes to columns."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from impasto.formats.colors import ColorScale
from impasto.formats.roles import COLOR, Roles
from impasto.formats.sampling import Reservoir
from impasto.formats.source import Edit, Source, Summary
from impasto.formats.survey import finite_rows, survey
from impasto.formats.table import Block, Change, Changes, PatchableTable, Table
from impasto.formats.targets import check_target, create
from impasto.geometry.points import Points
from impasto.outputs import atomic, check_outputs


class _Step(NamedTuple):
    block: Any
    before: Points
    after: Points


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
            wkt=table.wkt,
        )
        fields = {name: found.sample[name] for name in roles.intensity + roles.radius}
        self._sample_size = sample_size
        self.sample = replace(self._points(found.sample), fields=fields)

    def sampled(self, field: str) -> NDArray[Any]:
        reservoir = Reservoir(self._sample_size)
        for block in self._table.blocks():
            values = block[field][finite_rows(*(block[name] for name in self._roles.position))]
            reservoir.add(len(values), {field: values})
        return reservoir.sample()[field]

    def chunks(self) -> Iterator[Points]:
        return map(self._points, self._table.blocks())

    def write(self, target: Path, edit: Edit, *, moves: bool = False) -> list[str]:
        check_target(target, self.path)
        check_outputs([target], inputs=[self.path] if self.path else [], overwrite=True)
        table, steps = self._table, self._steps(edit, moves)
        with atomic(target) as scratch, scratch.open("wb") as file:
            if isinstance(table, PatchableTable) and target.suffix.lower() in table.suffixes:
                return self._patch(table, file, target, steps)
            return self._convert(file, target, steps)

    def _points(self, block: Block) -> Points:
        roles, colors = self._roles, None
        if self._scale and self.summary.has_color:
            colors = self._scale.decode(_stack(block, roles.color, self._scale.dtype))
        return Points(
            _stack(block, roles.position, np.float64),
            colors,
            _stack(block, roles.normal, np.float32) if roles.normal else None,
            _Fields(block, roles.fields),
            _stack(block, roles.gaussian, np.float32) if roles.gaussian else None,
        )

    def _steps(self, edit: Edit, moves: bool) -> Iterator[_Step]:
        colored = None
        for block in self._table.blocks():
            before = self._points(block)
            after = edit(before)
            if colored is None:
                colored = self.summary.has_color or after.colors is not None
            yield _Step(block, before, _accept(before, after, colored=colored, moves=moves))

    def _patch(
        self, table: PatchableTable[Any], file: BinaryIO, target: Path, steps: Iterator[_Step]
    ) -> list[str]:
        first = next(steps)
        add_color = first.after.colors is not None and not self._roles.color
        scale = self._scale or ColorScale.from_peak(table.added_color)
        edits = ((step.block, self._changes(step, scale)) for step in chain([first], steps))
        return table.patch(file, target, edits, add_color=add_color)

    def _changes(self, step: _Step, scale: ColorScale) -> Changes:
        block, before, after = step
        roles, changes = self._roles, {}
        if after.colors is not None and after.colors is not before.colors:
            old = _stack(block, roles.color, scale.dtype) if roles.color else None
            stored, new = scale.encode(after.colors, before.finite(), old)
            for axis, name in enumerate(roles.color or COLOR):
                changes[name] = Change(stored[:, axis], new[:, axis])
        for names, was, now in (
            (roles.position, before.positions, after.positions),
            (roles.normal, before.normals, after.normals),
            (roles.gaussian, before.gaussians, after.gaussians),
        ):
            if was is not None and now is not None and now is not was:
                for name, a, b in zip(names, was.T, now.T, strict=True):
                    changes[name] = Change(b, (a != b) & np.isfinite(b))
        return changes

    def _convert(self, file: BinaryIO, target: Path, steps: Iterator[_Step]) -> list[str]:
        notes = create(file, target, self, (step.after for step in steps))
        deep = self.summary.has_color and self._scale and self._scale.white > 255
        if deep and target.suffix.lower() == ".ply":
            notes.append(f"{target.name} has 8-bit colour, which is what PLY viewers expect.")
        if self._table.extras:
            notes.append(f"Left out of {target.name}: {', '.join(self._table.extras)}.")
        return notes


def _accept(before: Points, after: Points, *, colored: bool, moves: bool) -> Points:
    """The chunk as it is to be written: what the edit may change, over what was there."""
    if len(after) != len(before):
        raise ValueError("An edit must return as many rows as it was given.")
    colors = before.colors if after.colors is None else after.colors
    if colors is not None and not colored:
        raise ValueError("An edit that adds colour must add it to the first chunk.")
    if colors is None and colored:
        colors = np.zeros((len(before), 3), np.float32)
    gaussians = before.gaussians if after.gaussians is None else after.gaussians
    if not moves:
        return replace(before, colors=colors, gaussians=gaussians)
    finite = before.finite()
    if not after.finite()[finite].all():
        raise ValueError("An edit must not move points to NaN or infinity.")
    positions = np.where(finite[:, None], after.positions, before.positions)
    normals = before.normals
    if normals is not None and after.normals is not None:
        normals = np.where(finite[:, None], after.normals, normals)
    return Points(positions, colors, normals, before.fields, gaussians)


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
