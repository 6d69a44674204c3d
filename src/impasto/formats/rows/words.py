"""Lines of numbers, read and edited in bulk without disturbing the text around them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import F64, I64, U8

_COUNT = re.compile(rb"\n\d+(?=[ \t]*[\r\n])")
_TO_SPACES = bytes.maketrans(bytes(range(32)), b" " * 32)  # Control characters part words too.


@dataclass(frozen=True)
class Dialect:
    """How a spreadsheet or an exporter has set its numbers apart."""

    separator: bytes = b" "
    decimal_comma: bool = False
    counts: bool = False
    """Whether a line may be just the number of rows in the next scan."""

    def plain(self, text: bytes) -> bytes:
        """Text of the same length, with spaces between numbers and points within them."""
        if self is PLAIN:
            return text
        if self.counts:
            text = _COUNT.sub(lambda line: b"\n".ljust(len(line[0])), b"\n" + text)[1:]
        return text.translate(bytes.maketrans(b';",', b"  ." if self.decimal_comma else b"   "))

    def spell(self, values: NDArray[Any]) -> NDArray[np.bytes_]:
        words = spell(values)
        return np.strings.replace(words, b".", b",") if self.decimal_comma and len(words) else words


PLAIN = Dialect()


def find_words(text: U8) -> tuple[I64, I64, I64]:
    """Where each word starts and ends, and the index of the first word on each non-blank line."""
    solid = np.zeros(len(text) + 2, bool)
    np.greater(text, ord(" "), out=solid[1:-1])
    edges = np.flatnonzero(solid[1:] != solid[:-1])
    starts, ends = edges[0::2], edges[1::2]
    breaks = np.flatnonzero((text == ord("\n")) | (text == ord("\r")))
    opens_line = np.zeros(len(starts) + 1, bool)
    opens_line[0] = opens_line[np.searchsorted(starts, breaks)] = True
    return starts, ends, np.flatnonzero(opens_line[:-1])


def parse_numbers(text: bytes) -> F64:
    """Every word as a number. Raises ValueError if one is not."""
    return np.loadtxt([text.translate(_TO_SPACES).decode("ascii")], comments=None, ndmin=1)


def first_non_number(text: bytes) -> tuple[int, str]:
    """The index and spelling of the word that `parse_numbers` fails on, found by halving."""
    words = text.translate(_TO_SPACES).split()
    low, high = 0, len(words)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            parse_numbers(b" ".join(words[low:middle]))
            low = middle
        except ValueError:
            high = middle
    return low, words[low].decode("utf-8", errors="replace")


def spell(values: NDArray[Any]) -> NDArray[np.bytes_]:
    """The shortest text that reads back as each value."""
    if values.dtype.kind == "u" and values.dtype.itemsize <= 2:
        return np.asarray(_spelled_integers(values.dtype.itemsize)[values])
    return values.astype(np.bytes_)


@cache
def _spelled_integers(size: int) -> NDArray[np.bytes_]:
    return np.array([b"%d" % value for value in range(256**size)])


def splice(text: U8, edits: Sequence[tuple[I64, I64, NDArray[np.bytes_]]]) -> U8:
    """Replace text[start:end] by word, for (starts, ends, words) that do not overlap.

    Insertions at the same place come out in the order given.
    """
    if not edits:
        return text
    starts, ends, words = (np.concatenate(part) for part in zip(*edits, strict=True))
    order = np.argsort(starts, kind="stable")
    starts, ends, words = starts[order], ends[order], words[order]
    kept = np.append(starts, len(text)) - np.append(0, ends)
    letters = words.view(np.uint8)
    result_keeps = _alternate(kept, np.strings.str_len(words))
    result = np.empty(len(result_keeps), np.uint8)
    result[result_keeps] = text[_alternate(kept, ends - starts)]
    result[~result_keeps] = letters[letters != 0]
    return result


def _alternate(true_runs: I64, false_runs: NDArray[Any]) -> NDArray[np.bool_]:
    """A mask of runs of these lengths in turn, which starts and ends with a true one."""
    runs = np.empty(len(true_runs) + len(false_runs), np.int64)
    runs[0::2], runs[1::2] = true_runs, false_runs
    values = np.zeros(len(runs), bool)
    values[0::2] = True
    return np.repeat(values, runs)
