"""The one pass that scanning makes over a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F64, Mask
from impasto.errors import InputError
from impasto.formats.colors import brightest
from impasto.formats.roles import Roles
from impasto.formats.sampling import Reservoir
from impasto.formats.table import Table


@dataclass(frozen=True, eq=False)
class Survey:
    count: int
    finite_count: int
    low: F64
    high: F64
    color_peak: float
    """The brightest stored colour value, or zero."""
    sample: dict[str, NDArray[Any]]
    """The columns that have a role, at the sampled rows."""


def finite_rows(x: NDArray[Any], y: NDArray[Any], z: NDArray[Any]) -> Mask:
    return np.asarray(np.isfinite(x) & np.isfinite(y) & np.isfinite(z))


def survey(table: Table[Any], roles: Roles, sample_size: int) -> Survey:
    count = finite_count = 0
    low, high, peak = np.full(3, np.inf), np.full(3, -np.inf), 0.0
    reservoir = Reservoir(sample_size)
    wanted = roles.position + roles.color + roles.normal + roles.intensity + roles.radius
    wanted += roles.gaussian
    for block in table.blocks():
        columns = {name: np.ascontiguousarray(block[name]) for name in wanted}
        finite = finite_rows(*(columns[name] for name in roles.position))
        count += len(finite)
        if not finite.any():
            continue
        if not finite.all():
            columns = {name: values[finite] for name, values in columns.items()}
        kept = int(np.count_nonzero(finite))
        finite_count += kept
        low = np.minimum(low, [columns[name].min() for name in roles.position])
        high = np.maximum(high, [columns[name].max() for name in roles.position])
        peak = max([peak, *(brightest(columns[name]) for name in roles.color)])
        reservoir.add(kept, columns)

    name = table.path or "points"
    if not count:
        raise InputError(f"{name}: holds no points. Check what was selected for export.")
    if not finite_count:
        raise InputError(f"{name}: every position is NaN or infinite. Give a cloud with points.")
    return Survey(count, finite_count, low, high, peak, reservoir.sample())
