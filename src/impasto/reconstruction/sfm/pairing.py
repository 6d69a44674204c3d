"""Which photos to match. All pairs of a small set; a bounded number a photo of a large one."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from impasto.arrays import F32, F64

_ALL_PAIRS_UP_TO = 20
_GAPS = (1, 2, 3, 5, 8)
_NEAREST = 8
_WORDS = 48


def choose_pairs(places: F64, descriptors_of: Callable[[int], F32]) -> list[tuple[int, int]]:
    """By order, by GPS `places` [N, 2] (NaN without), and by looks, which closes loops."""
    count = len(places)
    if count <= _ALL_PAIRS_UP_TO:
        return list(combinations(range(count), 2))
    pairs = {(n, n + gap) for gap in _GAPS for n in range(count - gap)}
    looks = _looks(count, descriptors_of)
    flat = places * np.column_stack([np.ones(count), np.cos(np.radians(places[:, 0]))])
    for distances in -looks @ looks.T, np.linalg.norm(flat - flat[:, None], axis=2):
        np.fill_diagonal(distances, np.nan)
        for n, others in enumerate(np.argsort(distances)[:, :_NEAREST].tolist()):
            pairs |= {(min(n, m), max(n, m)) for m in others if np.isfinite(distances[n, m])}
    return sorted(pairs)


def _looks(count: int, descriptors_of: Callable[[int], F32]) -> F32:
    """[N, C], unit VLAD vectors over words drawn from the photos themselves."""
    some = np.vstack([descriptors_of(n)[::8] for n in range(0, count, count // 40 + 1)])
    looks = np.zeros((count, _WORDS, 128), np.float32)
    if len(some) < _WORDS:
        return looks.reshape(count, -1)

    def members(descriptors: F32, words: F32) -> F32:
        nearest = (descriptors @ words.T - (words**2).sum(axis=1) / 2).argmax(axis=1)
        return np.asarray(np.eye(_WORDS, dtype=np.float32)[nearest].T)

    words = some[:: len(some) // _WORDS][:_WORDS]
    for _ in range(6):
        belong = members(some, words)
        words = belong @ some / belong.sum(axis=1, keepdims=True).clip(1)
    for n in range(count):
        belong = members(descriptors := descriptors_of(n), words)
        looks[n] = belong @ descriptors - belong.sum(axis=1, keepdims=True) * words
    looks -= looks.mean(axis=0)
    looks /= np.linalg.norm(looks, axis=2, keepdims=True) + 1e-9
    return looks.reshape(count, -1) / np.float32(_WORDS**0.5)
