"""Telling what the columns of a table are, when it does not name them."""

from pathlib import Path

import numpy as np

from impasto.arrays import F64
from impasto.errors import InputError
from impasto.formats.roles import COLOR, NORMAL, POSITION

_UNEVEN = 8
"""The brightest red, green and blue of a capture are within this factor of each other."""


def guess_names(path: Path, rows: F64, remedy: str, *, intensity_first: bool = False) -> list[str]:
    """From some rows [N, K]. Colours and normals are three neighbouring columns after x, y, z."""
    names = [*POSITION, *(f"column_{n + 1}" for n in range(3, rows.shape[1]))]
    rows = rows[np.isfinite(rows).all(axis=1)]
    starts = list(range(3, len(names) - 2)) if len(rows) else []
    if normals := [n for n in starts if _are_normals(rows[:, n : n + 3])]:
        names[normals[-1] : normals[-1] + 3] = NORMAL
        starts = [n for n in starts if abs(n - normals[-1]) >= 3]
    whites = {n: white for n in starts if (white := _white(rows[:, n : n + 3]))}
    likely = [n for n in whites if whites[n] == 255] or list(whites)
    if len(likely) > 1 or len(names) - 3 * bool(normals) > 6:
        likely = [n for n in likely if _is_credible(rows[:, n : n + 3])]
    if intensity_first and 4 in whites:
        likely = [4]
    if whites and len(likely) != 1:
        options = " or ".join(f"{n + 1} to {n + 3}" for n in likely or whites)
        raise InputError(f"{path}: it is unclear whether columns {options} are colours. {remedy}")
    for start in likely:
        names[start : start + 3] = COLOR
    if names[3:4] == ["column_4"] and (intensity_first or len(names) == 4):
        names[3] = "intensity"
    return names


def _are_normals(triples: F64) -> bool:
    lengths = np.linalg.norm(triples.clip(-9, 9), axis=1)
    return bool(lengths.any() and (np.abs(lengths[lengths > 0] - 1) < 0.02).all())


def _white(triples: F64) -> int | None:
    """The scale on which these could be colours."""
    peak, whole = triples.max(), (triples == triples.round()).all()
    if triples.min() < 0 or peak > (65535 if whole else 255):
        return None
    return 1 if peak <= 1 else 255 if peak <= 255 else 65535


def _is_credible(triples: F64) -> bool:
    """Labels and return numbers are small whole numbers, much smaller than a channel."""
    peaks = triples.max(axis=0)
    counts = peaks.max() < 32 and (triples == triples.round()).all()
    return bool(peaks.max() <= _UNEVEN * peaks.min() and not counts)
