"""Photos and style pictures in, rendered pictures out."""

import io
import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from impasto.arrays import F32, U8
from impasto.errors import InputError
from impasto.extras import require
from impasto.outputs import atomic

SUFFIXES = (".png", ".jpg", ".jpeg")
_LONGEST_SIDE = 1024
_MOST_PIXELS = 170_000_000
# Pillow warns from 89 megapixels, which phones exceed. The limit above stands in its place.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def read_picture(path: Path) -> F32:
    """[H, W, 3] in sRGB, upright, on white, and at most 1024 px across."""
    with opened(path) as file:
        picture = upright(file, _LONGEST_SIDE)
    picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    return np.asarray(np.asarray(picture.convert("RGB")) / 255, np.float32)


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Only decoding belongs in the block, whose errors are blamed on the file."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the path of a picture.")
    if path.suffix.lower() in (".heic", ".heif"):
        require("photos", "pillow_heif").register_heif_opener()
    with decoding(path, f"{path}:") as file:
        yield file


@contextmanager
def decoding(source: Path | io.BytesIO, subject: str) -> Iterator[Image.Image]:
    """`subject` begins any complaint."""
    large = InputError(
        f"{subject} has over {_MOST_PIXELS // 10**6} megapixels. Give a smaller copy."
    )
    try:
        with Image.open(source) as file:
            if file.width * file.height <= _MOST_PIXELS:
                yield file
                return
    except Image.DecompressionBombError as error:
        raise large from error
    except (OSError, SyntaxError, ValueError, EOFError, RuntimeError, ImageCms.PyCMSError) as error:
        raise InputError(
            f"{subject} is not a picture, or is damaged. Give a JPEG, PNG, WebP or TIFF."
        ) from error
    raise large


def upright(file: Image.Image, side: int) -> Image.Image:
    """As RGBA in sRGB, turned as its EXIF says, and at most `side` pixels across."""
    scale = min(side / max(file.size), 1)
    file.draft(None, (math.ceil(file.width * scale), math.ceil(file.height * scale)))
    picture = as_srgb(ImageOps.exif_transpose(file))
    picture.thumbnail((side, side), Image.Resampling.LANCZOS)
    return picture


def as_srgb(picture: Image.Image) -> Image.Image:
    """As RGBA."""
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith("I;16"):  # Pillow would clip these to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    elif profile and picture.mode in ("RGB", "RGBA", "CMYK"):
        mode = "RGBA" if picture.mode == "RGBA" else "RGB"
        srgb = ImageCms.createProfile("sRGB")
        picture = (
            ImageCms.profileToProfile(picture, io.BytesIO(profile), srgb, outputMode=mode)
            or picture
        )
    return picture.convert("RGBA")


def write_picture(path: Path, pixels: U8) -> None:
    with atomic(path) as scratch:
        Image.fromarray(pixels).save(scratch, compress_level=3, quality=92)
