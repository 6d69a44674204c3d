"""A folder of photos as people keep them, and what their EXIF says."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from impasto.errors import InputError, listed
from impasto.formats.pictures import opened

FEWEST_PHOTOS, MOST_PHOTOS = 3, 2000
_SUFFIXES = (".jpg", ".jpeg", ".png", ".heic", ".heif", ".webp", ".tif", ".tiff", ".bmp")
_FILM_DIAGONAL = math.hypot(36, 24)


@dataclass(frozen=True)
class Exif:
    lens: str
    """Equal for photos from one camera at one zoom."""
    focal: float | None
    """In diagonals of the picture."""
    gps: tuple[float, float, float] | None
    """Latitude and longitude in degrees, and altitude in metres or NaN."""

    @classmethod
    def from_file(cls, file: Image.Image) -> "Exif":
        main, tags = file.getexif(), ExifTags.Base
        details = main.get_ifd(ExifTags.IFD.Exif)
        on_film = _number(details.get(tags.FocalLengthIn35mmFilm))
        lens = main.get(tags.Make), main.get(tags.Model), details.get(tags.FocalLength), on_film
        focal = on_film / _FILM_DIAGONAL if 8 < on_film < 2000 else None
        return cls(str([lens, file.size]), focal, _place(main.get_ifd(ExifTags.IFD.GPSInfo)))


def find_photos(folder: Path) -> list[Path]:
    """Those at the top; failing that, those in images/; failing that, those at any depth."""
    for pattern in "*", "images/**/*", "**/*":
        found = [
            path
            for path in folder.glob(pattern)
            if path.suffix.lower() in _SUFFIXES
            and not any(part.startswith(".") for part in path.relative_to(folder).parts)
            and not path.is_dir()
        ]
        if len(found) > MOST_PHOTOS:
            raise InputError(
                f"{folder}: holds {len(found):,} photos. Keep at most {MOST_PHOTOS:,} of them."
            )
        if len(found) >= FEWEST_PHOTOS:
            return sorted(found, key=_natural)
    names = f" ({listed([path.name for path in found])})" if found else ""
    raise InputError(
        f"{folder}: holds {len(found)} JPEG, PNG or HEIC photos{names}. "
        f"Give at least {FEWEST_PHOTOS}, and better 20, taken from different places."
    )


def read_exifs(folder: Path) -> Iterator[Exif]:
    """Of the photos that can be opened, if there are any."""
    with suppress(InputError):
        for path in find_photos(folder):
            with suppress(InputError), opened(path) as file:
                yield Exif.from_file(file)


def _place(gps: dict[int, object]) -> tuple[float, float, float] | None:
    def degrees(value: int, side: int, negative: str) -> float:
        parts = gps.get(value)
        if not isinstance(parts, tuple):
            return math.nan
        angle = sum(_number(part) / 60**n for n, part in enumerate(parts))
        return -angle if gps.get(side) == negative else angle

    tags = ExifTags.GPS
    latitude = degrees(tags.GPSLatitude, tags.GPSLatitudeRef, "S")
    longitude = degrees(tags.GPSLongitude, tags.GPSLongitudeRef, "W")
    below = gps.get(tags.GPSAltitudeRef) in (1, b"\1")
    altitude = _number(gps.get(tags.GPSAltitude)) * (-1 if below else 1)
    fixed = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude)
    return (latitude, longitude, altitude) if fixed else None


def _number(value: object) -> float:
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, ZeroDivisionError):
        return math.nan


def _natural(path: Path) -> list[str]:
    """So that 9.jpg comes before 10.jpg."""
    return [part.zfill(20) for part in re.split(r"(\d+)", str(path).lower())]
