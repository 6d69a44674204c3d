"""Compiled kernels, and the threads that run them.

Kernels release the GIL and run on a plain thread pool. numba's own `parallel=True` is avoided: it
changes PyTorch's thread count, and aborts when two threads enter it at once.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import ParamSpec, TypeVar, cast

import numba

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_POOL = ThreadPoolExecutor(THREADS, thread_name_prefix="impasto")
# All of fast-math except the assumption that no value is NaN or infinite.
_FAST_MATH = {"nsz", "arcp", "contract", "afn", "reassoc"}


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile on first call, and keep the machine code on disk."""
    compiler = numba.njit(nogil=True, cache=True, fastmath=_FAST_MATH, error_model="numpy")
    return cast(Callable[P, R], compiler(function))


def in_parallel(work: Callable[[int, int], object], count: int, *, parts: int = THREADS) -> None:
    """Call `work(start, stop)` on `parts` ranges that together cover `range(count)`."""
    edges = [count * part // parts for part in range(parts + 1)]
    list(_POOL.map(work, edges[:-1], edges[1:]))


def mapped(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """On all threads. `work` must not use them itself."""
    return list(_POOL.map(work, items))


def ahead(work: Callable[[T], R], items: Iterable[T], count: int) -> Iterator[R]:
    """The results in order, with the next `count` under way on threads of their own."""
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(count) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
