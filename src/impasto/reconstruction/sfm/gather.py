"""Upright copies of a folder's photos, at the working size."""

import math
from dataclasses import dataclass
from pathlib import Path

from impasto.errors import InputError, Unwritable, listed
from impasto.formats.albums import FEWEST_PHOTOS, Exif, find_photos
from impasto.formats.pictures import opened, upright
from impasto.progress import OnProgress
from impasto.reconstruction.views import save
from impasto.reconstruction.workers import each

_SMALLEST_SIDE = 128


@dataclass(frozen=True)
class Picture:
    name: str
    """What the user calls it."""
    file: str
    """Its copy in the working folder."""
    camera: str
    """Equal for pictures that share a lens and a size."""
    size: tuple[int, int]
    focal: float | None = None
    """In pixels."""
    gps: tuple[float, float, float] | None = None
    """Latitude and longitude in degrees, and altitude in metres or NaN."""


def gather(
    folder: Path, into: Path, side: int, on_progress: OnProgress
) -> tuple[list[Picture], list[str]]:
    """Returns the pictures that could be read, and notes on the others."""
    paths = find_photos(folder)
    names = [path.relative_to(folder).as_posix() for path in paths]

    def copy(n: int) -> Picture | str:
        try:
            return _copy(paths[n], names[n], into / f"{n:05}", side)
        except Unwritable:
            raise
        except InputError as error:
            return f"Left out {error}"

    results = each(copy, range(len(paths)), "Reading photos", on_progress)
    pictures = [result for result in results if isinstance(result, Picture)]
    notes = [result for result in results if isinstance(result, str)]
    if len(pictures) < FEWEST_PHOTOS:
        raise InputError(
            f"{folder}: only {len(pictures)} of its photos can be used, and {FEWEST_PHOTOS} are "
            f"needed. {listed(notes, 3)}"
        )
    return pictures, notes


def _copy(path: Path, name: str, stem: Path, side: int) -> Picture:
    with opened(path) as file:
        exif, picture = Exif.from_file(file), upright(file, side)
    if min(picture.size) < _SMALLEST_SIDE:
        raise InputError(f"{path}: is too small or too narrow. Give the whole photo at full size.")
    focal = exif.focal and exif.focal * math.hypot(*picture.size)
    camera = f"{exif.lens} {picture.size}"
    return Picture(name, save(picture, stem).name, camera, picture.size, focal, exif.gps)
