"""Rows of text, one to a line."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import I64, U8
from impasto.formats.files import damaged, truncated
from impasto.formats.roles import Roles
from impasto.formats.rows.element import LONGEST_ROW, Element, Property, runs
from impasto.formats.rows.words import (
    PLAIN,
    Dialect,
    find_words,
    first_non_number,
    parse_numbers,
    spell,
    splice,
)
from impasto.formats.table import Changes

BLOCK_BYTES = 1 << 19  # Small enough for the passes over a block to stay in the cache.
# How Microsoft's C library prints NaN and infinity: -1.#IND00, 1.#QNAN, -nan(ind).
_WINDOWS_NAN = re.compile(rb"1\.#[A-Z]+\d*|nan\([a-z]+\)")


def text_dtype(declared: np.dtype[Any]) -> np.dtype[Any]:
    """Text may hold more digits than its declared type, and survey coordinates need them."""
    return np.dtype(np.float64) if declared.kind == "f" else declared


def spelled_dtype(dtype: np.dtype[Any], name: str, roles: Roles) -> np.dtype[Any]:
    """The type to print a new value as. Only positions have more digits than float32."""
    return np.dtype(np.float32) if dtype.kind == "f" and name not in roles.position else dtype


class BadRow(Exception):
    """Its arguments are the row's index in the block, and what is wrong with it."""


class TextRows:
    """Up to `most` rows from the start of `text`, which ends at the end of a line."""

    def __init__(self, text: bytes, element: Element, most: int, dialect: Dialect = PLAIN) -> None:
        self._dialect = dialect
        starts, ends, firsts = find_words(np.frombuffer(dialect.plain(text), np.uint8))
        if len(firsts) > most:
            words = firsts[most]
            text = text[: starts[words]]
            starts, ends, firsts = starts[:words], ends[:words], firsts[:most]
        self.text = text
        self._starts, self._ends = starts, ends
        self._stops = np.append(firsts, len(starts))[1:]
        self._words: dict[str, I64] = {}
        self._lists: dict[str, tuple[I64, I64]] = {}
        self._columns: dict[str, NDArray[Any]] = {}
        if len(firsts):
            self._parse(element, firsts)

    def __len__(self) -> int:
        return len(self._stops)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name]

    def ragged(self, p: Property) -> tuple[I64, NDArray[Any]]:
        """A property's length in each row, and its values end to end."""
        if p.length_dtype is None:
            return np.ones(len(self), np.int64), self[p.name]
        starts, lengths = self._lists[p.name]
        values = self._numbers()[runs(starts, lengths)]
        return lengths, values if p.dtype.kind == "f" else values.astype(int)

    def rewritten(self, changes: Changes, added: Mapping[str, NDArray[Any]]) -> U8:
        """These rows with their changes, and with columns added at the end of each."""
        edits = []
        for name, change in changes.items():
            words = self._words[name][change.rows]
            spelled = self._dialect.spell(change.values[change.rows])
            edits.append((self._starts[words], self._ends[words], spelled))
        text, ends = np.frombuffer(self.text, np.uint8), self._ends[self._stops - 1]
        ends = ends + (text.take(ends, mode="clip") == ord('"'))  # Past a closing quote.
        for values in added.values():
            edits.append((ends, ends, np.strings.add(self._dialect.separator, spell(values))))
        return splice(text, edits)

    def _parse(self, element: Element, firsts: I64) -> None:
        numbers, at = self._numbers(), firsts
        for p in element.properties:
            _require(at < self._stops, "has too few values")
            values = numbers[at]
            dtype = text_dtype(p.dtype if p.length_dtype is None else p.length_dtype)
            if dtype.kind != "f":
                with np.errstate(invalid="ignore"):
                    whole = values.astype(dtype)
                _require(whole == values, f"has a value of {p.name!r} that is no {dtype.name}")
                values = whole
            if p.length_dtype is None:
                self._words[p.name], self._columns[p.name] = at, values
                at = at + 1
            else:
                _require((values >= 0) & (values < self._stops - at), "has too few values")
                self._lists[p.name] = at + 1, values.astype(np.int64)
                at = at + 1 + values.astype(np.int64)
        _require(at == self._stops, "has more values than the header lists")

    def _numbers(self) -> NDArray[np.float64]:
        text = self._dialect.plain(self.text)
        if b"#" in text or b"(" in text:
            text = _WINDOWS_NAN.sub(b"nan", text)
        try:
            return parse_numbers(text)
        except ValueError:
            index, word = first_non_number(text)
            row = int(np.searchsorted(self._stops, index, side="right"))
            raise BadRow(row, f"has {word[:20]!r} where a number should be") from None


def _require(holds: NDArray[np.bool_], fault: str) -> None:
    if not holds.all():
        raise BadRow(int(holds.argmin()), fault)


def read_text(file: BinaryIO, path: Path, element: Element) -> Iterator[TextRows]:
    """Read an element from the file's position, and leave the position just past it."""
    size, done, window = path.stat().st_size, 0, BLOCK_BYTES
    while done < element.count:
        start = file.tell()
        if (element.count - done) * len(element.properties) * 2 - 1 > size - start:
            raise truncated(path, element.promise)
        text = file.read(window)
        if start + len(text) < size:
            text = text[: max(text.rfind(b"\n"), text.rfind(b"\r")) + 1]
        if not text:
            if window > LONGEST_ROW:
                raise damaged(path, f"a row of {element.name!r} does not end")
            window *= 2
        try:
            rows = TextRows(text, element, element.count - done)
        except BadRow as bad:
            row, fault = bad.args
            raise damaged(path, f"row {done + row + 1:,} of {element.name!r} {fault}") from None
        if len(rows):
            yield rows
        file.seek(start + len(rows.text))
        done += len(rows)
