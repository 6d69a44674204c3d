"""Depth maps as other tools store them."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from impasto.arrays import F32
from impasto.formats.files import damaged, reading
from impasto.formats.pictures import opened


def depth_reader(path: Path, unit: float = 1.0) -> Callable[[], F32] | None:
    """For a 16-bit picture, a NumPy array or COLMAP's .bin, in which 1 is `unit` long."""

    def read() -> F32:
        try:
            values = np.squeeze(_READERS.get(path.suffix.lower(), _picture)(path))
            if values.ndim != 2:
                raise ValueError("it has more than one channel")
            return values.astype(np.float32) * np.float32(unit)
        except (ValueError, EOFError) as error:
            raise damaged(path, "it is not a depth map") from error

    return read if path.is_file() else None


def _picture(path: Path) -> np.ndarray:
    with opened(path) as file:
        values = np.asarray(file)
    return np.where(values == 65535, 0, values)  # Kinect's mark for no reading.


def _colmap(path: Path) -> np.ndarray:
    with reading(path) as file:
        width, height, _, values = file.read().split(b"&", 3)
    return np.frombuffer(values, "<f4").reshape(int(height), int(width))


_READERS: dict[str, Callable[[Path], np.ndarray]] = {
    ".npy": lambda path: np.load(path, mmap_mode="r"),
    ".bin": _colmap,
}
