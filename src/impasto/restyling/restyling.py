"""The value that every method returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from impasto import checkpoints
from impasto.arrays import F32, F64, Mask
from impasto.errors import InputError
from impasto.geometry import gaussians
from impasto.geometry.points import Points
from impasto.outputs import check_outputs
from impasto.restyling.field import Field, Grid
from impasto.restyling.lattice import Lattice

FORMAT_VERSION = 1
_KIND = "restyling"
Recolor = Callable[[F32, F32], F32]
"""From the original colours [N, 3] and the restyled ones, those to use."""


@dataclass(frozen=True, eq=False)
class Restyling:
    """A function of position and colour, so it applies to any points in any order or chunking.

    With x = position - origin, a colour becomes `color_map(color + field(x))` and a position moves
    by `warp(x)`. A part that is None does nothing.
    """

    origin: F64
    color_map: Lattice | None = None
    field: Field | None = None
    warp: Lattice | None = None

    def apply(
        self, points: Points, strength: float | F32 = 1.0, recolor: Recolor | None = None
    ) -> Points:
        """Go `strength` of the way, for all or for each [N], to the restyled points.

        `recolor` has the last word on colours. Points at strength 0 keep their exact values.
        """
        if np.ndim(strength) == 0 and strength == 0:
            return points
        finite = points.finite()[:, None]
        local = np.where(finite, points.positions - self.origin, 0).astype(np.float32)
        shares = np.asarray(strength, np.float32).reshape(-1, 1) * finite
        if points.colors is not None and (self.color_map or self.field):
            old, new = points.colors, self.colors(local, points.colors)
            new = recolor(old, new) if recolor else new
            points = replace(points, colors=old + shares * (new - old))
            if points.gaussians is not None:
                points = replace(points, gaussians=gaussians.dulled(points.gaussians, shares[:, 0]))
        if self.warp:
            moved = shares > 0
            points = replace(points, positions=points.positions + shares * self.warp(local))
            if points.normals is not None:
                turned = _turn_normals(points.normals, _stretches(local, self.warp, shares))
                points = replace(points, normals=np.where(moved, turned, points.normals))
            if points.gaussians is not None:
                jacobians = np.stack(_stretches(local, self.warp, shares), axis=2)
                carried = gaussians.carried(points.gaussians, jacobians)
                points = replace(points, gaussians=np.where(moved, carried, points.gaussians))
        return points

    def colors(self, local: F32, colors: F32) -> F32:
        """[N, 3], the full-strength colours at positions about the origin."""
        if self.field:
            colors = colors + self.field(local)
        if self.color_map:
            colors = self.color_map(colors)
        return colors.clip(0, 1)

    def reaches(self, local: F32) -> Mask:
        """[N], whether positions about the origin lie where the field and the warp were fitted."""
        inside = np.ones(len(local), np.bool_)
        if self.field:
            inside &= self.field.reaches(local)
        if self.warp:
            inside &= ((local >= self.warp.low) & (local <= self.warp.high)).all(axis=1)
        return inside

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        path = Path(path)
        check_outputs([path], overwrite=overwrite)
        arrays: dict[str, np.ndarray] = {"origin": self.origin}
        for name, lattice in ("color_map", self.color_map), ("warp", self.warp):
            if lattice:
                arrays |= {f"{name}.{part}": array for part, array in vars(lattice).items()}
        levels = list(zip(self.field.grids, self.field.values, strict=True)) if self.field else []
        for level, (grid, values) in enumerate(levels):
            arrays[f"field.{level}.grid_from_world"] = grid.grid_from_world
            arrays[f"field.{level}.keys"] = grid.keys
            arrays[f"field.{level}.values"] = values
        config = {"levels": len(levels)}
        checkpoints.write(path, arrays, kind=_KIND, version=FORMAT_VERSION, config=config)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Restyling":
        arrays, config = checkpoints.read(Path(path), kind=_KIND, version=FORMAT_VERSION)
        try:
            return cls(
                _checked(arrays["origin"], np.float64, 3),
                _lattice(arrays, "color_map"),
                _field(arrays, config["levels"]),
                _lattice(arrays, "warp"),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: this restyling is damaged. Save it again.") from error


def _stretches(local: F32, warp: Lattice, strength: F32) -> list[F32]:
    """The three columns [N, 3] of the warp's Jacobian."""
    steps = np.diag((warp.high - warp.low) / (np.array(warp.values.shape[:3]) - 1) / 2)
    return [
        axis + strength * (warp(local + step) - warp(local - step)) / (2 * step.sum())
        for axis, step in zip(np.eye(3, dtype=np.float32), steps.astype(np.float32), strict=True)
    ]


def _turn_normals(normals: F32, stretches: list[F32]) -> F32:
    """Carry normals by the Jacobian's cofactor matrix, keeping their length."""
    x, y, z = stretches
    turned = sum(
        normals[:, [k]] * np.cross(a, b) for k, (a, b) in enumerate([(y, z), (z, x), (x, y)])
    )
    before, after = (np.linalg.norm(v, axis=1, keepdims=True) for v in (normals, turned))
    return np.asarray(turned * before / np.maximum(after, 1e-20), np.float32)


def _checked(array: np.ndarray, dtype: type, *shape: int) -> np.ndarray:
    """The kernels index these arrays unchecked, so a file's must be exactly as they expect."""
    if array.dtype != dtype or array.shape != shape or not np.isfinite(array).all():
        raise ValueError("wrong type, shape or values")
    return array


def _lattice(arrays: checkpoints.Arrays, name: str) -> Lattice | None:
    if f"{name}.values" not in arrays:
        return None
    low, high, values = (arrays[f"{name}.{part}"] for part in ("low", "high", "values"))
    low, high = (_checked(corner.astype(np.float32), np.float32, 3) for corner in (low, high))
    x, y, z, _ = values.shape
    if min(x, y, z) < 2 or (high <= low).any():
        raise ValueError("an empty lattice")
    return Lattice(low, high, _checked(values.astype(np.float32), np.float32, x, y, z, 3))


def _field(arrays: checkpoints.Arrays, levels: int) -> Field | None:
    grids, values = [], []
    for level in range(levels):
        keys = arrays[f"field.{level}.keys"]
        matrix = _checked(arrays[f"field.{level}.grid_from_world"], np.float64, 3, 3)
        grids.append(Grid(matrix, _checked(keys, np.int64, len(keys))))
        values.append(_checked(arrays[f"field.{level}.values"], np.float32, len(keys), 3))
    return Field(tuple(grids), tuple(values)) if levels else None
