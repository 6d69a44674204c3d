"""XYZ, PTS, TXT and CSV: a point a line, under any header or none."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from impasto.arrays import F64
from impasto.errors import InputError
from impasto.formats.files import damaged, reading, truncated
from impasto.formats.roles import COLOR, Roles
from impasto.formats.rows import text as text_rows
from impasto.formats.rows.element import Element, Property
from impasto.formats.rows.text import BadRow, TextRows, spelled_dtype
from impasto.formats.rows.words import Dialect
from impasto.formats.table import Changes, PatchableTable
from impasto.formats.unnamed import guess_names

_PIECE, _PIECES = 1 << 16, 16
"""Columns are judged from so many pieces of the file, of so many bytes."""
_LINE = re.compile(rb"[^\r\n]+")
_SURVEY_NAMES = {"easting": "x", "northing": "y", "elevation": "z"}
_NAME_THEM = 'Add a first line that names the columns, such as "x y z intensity r g b".'


class DelimitedTable(PatchableTable[TextRows]):
    path: Path
    description = "text"
    added_color = np.dtype(np.uint8)

    def __init__(self, path: Path) -> None:
        self.path, self.suffixes = path, (path.suffix.lower(),)
        with reading(path) as file:
            start = file.read(_PIECE)
        first, dialect, count = _first_row(path, start)
        self._is_pts = path.suffix.lower() == ".pts"
        self._dialect = replace(dialect, counts=self._is_pts)
        self._header = start[:first]
        words = self._some_words(count)
        rows = _numbers(words, count)
        names, self._names_end = _names(path, self._header, self._dialect, count)
        names = names or guess_names(path, rows, _NAME_THEM, intensity_first=self._is_pts)
        self._roles = Roles.from_names(names)
        colors = [names.index(name) for name in self._roles.color]
        whole = all(row[n].isdigit() for row in words for n in colors)
        self.columns = {
            name: np.dtype(np.uint16 if whole and name in self._roles.color else np.float64)
            for name in names
        }
        self._element = Element("points", 0, [Property(*pair) for pair in self.columns.items()])

    def blocks(self) -> Iterator[TextRows]:
        done, rest = 0, b""
        with reading(self.path) as file:
            file.seek(len(self._header))
            while text := rest + (more := file.read(text_rows.BLOCK_BYTES)):
                # Blank lines stay with the rows before them, so that no block is empty.
                end = _last_line(text) if more else len(text)
                text, rest = text[:end], text[end:]
                if len(rest) > max(text_rows.BLOCK_BYTES, _PIECE):
                    raise damaged(self.path, "a line does not end")
                try:
                    rows = TextRows(text, self._element, len(text), self._dialect)
                except BadRow as bad:
                    raise damaged(
                        self.path, f"row {done + bad.args[0] + 1:,} {bad.args[1]}"
                    ) from None
                if len(rows):
                    yield rows
                done += len(rows)
        promised = self._header.removeprefix(codecs.BOM_UTF8).strip()
        if self._is_pts and promised.isdigit() and done < int(promised[:18]):
            raise truncated(self.path, f"its first line promises {int(promised[:18]):,} points")

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[TextRows, Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        added, end = COLOR if add_color else (), self._names_end
        names = b"".join(self._dialect.separator + name.encode() for name in added if end)
        file.write(self._header[:end] + names + self._header[end:])
        if add_color and not end and self._roles.fields and not self._is_pts:
            # Without names, nothing would tell the colours from the columns before them.
            line = self._dialect.separator.join(name.encode() for name in (*self.columns, *COLOR))
            file.write(b"# " + line + b"\n")
        for rows, changes in edits:
            old = {
                name: change.cast(spelled_dtype(self.columns[name], name, self._roles), target)
                for name, change in changes.items()
                if name not in added
            }
            file.write(rows.rewritten(old, {name: changes[name].values for name in added}).data)
        return []

    def _some_words(self, count: int) -> list[list[bytes]]:
        """Whole rows from all over the file, since its start may be all of one colour."""
        first, lines = len(self._header), []
        with reading(self.path) as file:
            last = max(self.path.stat().st_size - _PIECE, first)
            for place in np.unique(np.linspace(first, last, _PIECES).astype(int)):
                file.seek(place)
                piece = self._dialect.plain(file.read(_PIECE))
                lines += piece.splitlines()[int(place > first) : None if place == last else -1]
        return [words for line in lines if len(words := line.split()) == count]


def _first_row(path: Path, start: bytes) -> tuple[int, Dialect, int]:
    """Where the numbers begin, how they are written, and how many a row has."""
    if b"\0" in start:
        raise InputError(f"{path}: is binary or UTF-16, not plain text. Save it as UTF-8 text.")
    for line in _LINE.finditer(start, 3 * start.startswith(codecs.BOM_UTF8)):
        dialect = _dialect(line[0], start[line.start() :])
        words = dialect.plain(line[0]).split()
        if len(words) >= 3 and len(_numbers([words], len(words))):
            if dialect.separator == b"," and re.search(rb'"-?\d+,\d+"', line[0]):
                raise InputError(f"{path}: has commas both in and between numbers. Use semicolons.")
            return line.start(), dialect, len(words)
        _check_title(path, [word.decode(errors="replace") for word in words])
    raise InputError(f"{path}: has no line of three or more numbers. Give x, y and z, one a line.")


def _check_title(path: Path, words: list[str]) -> None:
    """A line that is nearly all numbers is a bad row, and must not pass for a title."""
    odd = [word for word in words if not re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", word)]
    if len(words) >= 4 and len(odd) <= len(words) / 3 and words[0][0] not in "#/%":
        word = max(odd or words, key=lambda word: (not word.isascii(), word.count(".")))
        raise InputError(
            f"{path}: has {word[:20]!r} where a number should be. "
            "Write plain numbers, and remove any columns of words."
        )


def _dialect(line: bytes, onwards: bytes) -> Dialect:
    """Commas are decimal wherever something else parts the numbers."""
    if b";" in line:
        return Dialect(b";", b"," in onwards)
    if len(re.findall(rb'[\w.]"?[ \t]+"?[-+\w.]', line)) >= 2:
        return Dialect(b"\t" if b"\t" in line else b" ", b"," in onwards)
    return Dialect(b",")


def _numbers(words: list[list[bytes]], count: int) -> F64:
    """Bad rows are passed over here, and reported with their number when they are read."""
    rows = []
    for row in words[:: len(words) // 4000 + 1]:
        try:
            rows.append(list(map(float, row)))
        except ValueError:
            continue
    return np.array(rows, float).reshape(-1, count)


def _names(path: Path, header: bytes, dialect: Dialect, count: int) -> tuple[list[str], int]:
    """Those of the last line that has x, y and z, and where they end. Other lines are titles."""
    for line in reversed(list(_LINE.finditer(header))):
        text = line[0].decode("utf-8-sig", errors="replace").lstrip("/#% \t")
        text = re.sub(r"\s*(\[.*?\]|\(.*?\))", "", text)  # Units.
        words = re.split(r"[,;\t]" if re.search(r"[,;\t]", text) else " ", text)
        names = [name for word in words if (name := word.strip(" \"'"))]
        names = [_SURVEY_NAMES.get(name.lower(), name) for name in names]
        if Roles.from_names(names).position:
            if len(set(names)) == len(names) == count:
                return names, line.start() + len(line[0].rstrip(b" \t,;"))
            raise InputError(
                f"{path}: its header's {len(names)} names do not match its {count} columns. "
                "Give each column one name of its own, and fill or remove empty ones."
            )
        if Roles.from_names(names).color and len(names) == count:
            raise InputError(f"{path}: its header names no x, y and z. Name those columns so.")
    return [], 0


def _last_line(text: bytes) -> int:
    """Where the last line that is not blank begins."""
    solid = text.rstrip(b' \t\r\n\x1a,;"')
    return max(solid.rfind(b"\n"), solid.rfind(b"\r")) + 1
