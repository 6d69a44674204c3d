"""Style pictures in, rendered pictures out."""

import io
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps

from impasto.arrays import F32, U8
from impasto.errors import InputError
from impasto.outputs import atomic

SUFFIXES = (".png", ".jpg", ".jpeg")
_LONGEST_SIDE = 1024


def read_picture(path: Path) -> F32:
    """[H, W, 3] in sRGB, upright, on white, and at most 1024 px across."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the path of a picture.")
    bomb = Image.DecompressionBombWarning
    try:
        with warnings.catch_warnings(action="error", category=bomb), Image.open(path) as file:
            file.draft(None, (_LONGEST_SIDE, _LONGEST_SIDE))
            picture = _as_srgb(ImageOps.exif_transpose(file))
    except (Image.DecompressionBombError, bomb) as error:
        raise InputError(f"{path}: has over 89 million pixels. Give a smaller copy.") from error
    except (OSError, SyntaxError, ValueError, ImageCms.PyCMSError) as error:
        raise InputError(
            f"{path}: is not a picture, or is damaged. Give a JPEG, PNG, WebP or TIFF."
        ) from error
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return np.asarray(np.asarray(picture) / 255, np.float32)


def _as_srgb(picture: Image.Image) -> Image.Image:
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
    white = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")


def write_picture(path: Path, pixels: U8) -> None:
    with atomic(path) as scratch:
        Image.fromarray(pixels).save(scratch, compress_level=3, quality=92)
