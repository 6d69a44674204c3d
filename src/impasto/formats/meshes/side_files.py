"""The other files of a model: finding them safely, and writing new ones."""

import hashlib
import io
import re
from pathlib import Path

from PIL import Image

from impasto.errors import InputError
from impasto.formats.files import reading
from impasto.formats.pictures import decoding

_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "WEBP": ".webp"}


def read_beside(model: Path, reference: str) -> bytes:
    """A model can name only files in its own folder or below."""
    folder, name = model.resolve().parent, reference.replace("\\", "/").replace("\0", "")
    # Exporters leave paths of their own machine, and the file is then beside the model.
    for path in folder / name.lstrip("/").replace(":", ""), folder / name.rpartition("/")[2]:
        if path.resolve().is_relative_to(folder) and path.is_file():
            with reading(path) as file:
                return file.read()
    raise InputError(
        f"{model}: needs {reference[:200]!r}. Put that file in the model's own folder."
    )


def write_beside(target: Path, data: bytes, suffix: str) -> str:
    """Named after its content, so that it never takes the place of another file."""
    stem = re.sub(r"[^\w.-]", "_", target.stem)[:100]
    name = f"{stem}-{hashlib.sha256(data).hexdigest()[:8]}{suffix}"
    target.with_name(name).write_bytes(data)
    return name


def decoded(model: Path, data: bytes) -> tuple[Image.Image, str]:
    """As RGBA, and the format to write it back in. Viewers ignore profiles and EXIF here."""
    with decoding(io.BytesIO(data), f"{model}: its texture") as file:
        return file.convert("RGBA"), file.format if file.format in _SUFFIXES else "PNG"


def encoded(picture: Image.Image, format: str) -> tuple[bytes, str]:
    """The bytes and their suffix."""
    opaque, stream = picture.getchannel("A").getextrema() == (255, 255), io.BytesIO()
    picture = picture.convert("RGB") if opaque else picture
    picture.save(stream, format, quality=95, subsampling=0, compress_level=3, method=2)
    return stream.getvalue(), _SUFFIXES[format]
