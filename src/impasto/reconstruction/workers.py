"""Doing one job for many photos, on every core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from impasto.jit import THREADS
from impasto.progress import OnProgress, Progress

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 8
"""Each holds a photo at its full size, or a few hundred megabytes for stereo."""


def each(job: Callable[[T], R], items: Sequence[T], stage: str, on_progress: OnProgress) -> list[R]:
    pool, results = ThreadPoolExecutor(min(THREADS, _MOST_THREADS)), []
    try:
        for result in pool.map(job, items):
            results.append(result)
            on_progress(Progress(stage, len(results), len(items)))
    finally:
        pool.shutdown(cancel_futures=True)
    return results
