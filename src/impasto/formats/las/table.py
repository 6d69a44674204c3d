"""The points of a LAS, LAZ or COPC file as a table."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import laspy
import numpy as np

from impasto.arrays import U8
from impasto.errors import InputError
from impasto.formats.files import damaged
from impasto.formats.las.columns import LasRows, describe_points
from impasto.formats.las.container import read_container
from impasto.formats.las.crs import crs_name
from impasto.formats.las.records import read_records
from impasto.formats.las.rewrite import COPC, rewrite
from impasto.formats.roles import COLOR, POSITION
from impasto.formats.table import Changes, PatchableTable

_RGB_SIBLINGS = {0: 2, 1: 3, 4: 5, 6: 7, 9: 10}
_DESCRIBING_USERS = {b"LASF_Projection", b"LASF_Spec", b"laszip encoded", b"liblas", COPC}


class LasTable(PatchableTable[LasRows]):
    path: Path
    suffixes = (".las", ".laz")
    added_color = np.dtype(np.uint16)

    def __init__(self, path: Path) -> None:
        self.path = path
        self._container = container = read_container(path)
        self._layout = layout = describe_points(container)
        header = container.header
        if not (np.isfinite([header["scales"], header["offsets"]]).all() and all(header["scales"])):
            raise damaged(path, "the scale or offset of its coordinates is unusable")
        users = {record.key[0] for record in container.vlrs + container.evlrs}
        self._is_copc = COPC in users
        kind = "COPC" if self._is_copc else "LAZ" if container.compressed else "LAS"
        self.description = f"{kind} (LAS 1.{header['minor']}, point format {layout.id})"
        self.crs = crs_name(container)
        empty = LasRows(np.zeros((0, container.point_size), np.uint8), layout, container)
        names = [*POSITION, *list(layout.dimension_names)[3:]]
        self.columns = {name: empty[name].dtype for name in names}
        self.extras = [
            f"the {user.decode('ascii', errors='replace')!r} records"
            for user in sorted(users - _DESCRIBING_USERS)
        ]
        if layout.size < container.point_size:
            self.extras.append("the unnamed extra bytes of each point")

    def blocks(self) -> Iterator[LasRows]:
        for data in read_records(self._container):
            yield LasRows(data, self._layout, self._container)

    def patch(
        self,
        file: BinaryIO,
        target: Path,
        edits: Iterable[tuple[LasRows, Changes]],
        *,
        add_color: bool,
    ) -> list[str]:
        notes, header = [], self._container.header.copy()
        old = new = laspy.PointFormat(self._layout.id)
        if add_color:
            new = laspy.PointFormat(_RGB_SIBLINGS[old.id])
            header["point_size"] += new.size - old.size
            notes.append(f"Point format {old.id} has no colour, so the result is format {new.id}.")
            if header["minor"] < 2:
                header["minor"] = 2
                notes.append("Colour needs LAS 1.2, so the result has that version.")
        header["point_format"] = new.id
        if self._is_copc:
            notes.append(f"{target.name} is not COPC: it has the same points, without the index.")

        compress = target.suffix.lower() == ".laz"
        if compress and new.id >= 9:
            edits = _of_one_channel(edits, target)

        def records() -> Iterator[U8]:
            low, high, moved = np.full(3, np.inf), np.full(3, -np.inf), False
            for rows, changes in edits:
                for name, change in changes.items():
                    if not (add_color and name in COLOR):
                        rows.apply(name, change, target)
                if POSITION[0] in changes:
                    moved = moved or any(changes[name].rows.any() for name in POSITION)
                    positions = [rows[name] for name in POSITION]
                    low = np.minimum(low, [values.min() for values in positions])
                    high = np.maximum(high, [values.max() for values in positions])
                yield _with_color(rows.data, changes, old, new) if add_color else rows.data
            if moved:
                header["bounds"] = np.stack([high, low], axis=1)

        rewrite(file, self._container, header, records(), compress=compress)
        return notes


def _of_one_channel(
    edits: Iterable[tuple[LasRows, Changes]], target: Path
) -> Iterator[tuple[LasRows, Changes]]:
    """lazrs 0.8 silently garbles wave packets where the scanner channel changes."""
    channels = set()
    for rows, changes in edits:
        channels.update(np.unique(rows["scanner_channel"]).tolist())
        if len(channels) > 1:
            raise InputError(
                f"{target}: waveforms from several scanner channels cannot be compressed "
                "without damage. Write a .las file."
            )
        yield rows, changes


def _with_color(data: U8, changes: Changes, old: laspy.PointFormat, new: laspy.PointFormat) -> U8:
    """Records of the RGB sibling format. Format 10 also gains a near-infrared value of zero."""
    gained = np.zeros((len(data), (new.size - old.size) // 2), "<u2")
    for channel, name in enumerate(COLOR):
        gained[:, channel] = changes[name].values
    at = new.dtype().fields["red"][1]
    return np.hstack([data[:, :at], gained.view(np.uint8), data[:, at:]])
