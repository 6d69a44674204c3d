"""Turning paths and arrays into captures and pictures."""

from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from impasto import formats
from impasto.api.scenes import needs_reconstruction, open_scene, reconstruct
from impasto.arrays import F32
from impasto.capture import SAMPLE_SIZE, Capture
from impasto.errors import InputError
from impasto.formats import scene
from impasto.formats.albums import read_exifs
from impasto.formats.colors import ColorScale
from impasto.formats.pictures import read_picture
from impasto.geometry.points import Points
from impasto.progress import OnProgress, ignore

PathInput = str | PathLike[str]
CaptureInput = Capture | PathInput | Points | NDArray[Any]
PictureInput = PathInput | NDArray[Any]


def load(
    source: CaptureInput, colors: ArrayLike | None = None, *, on_progress: OnProgress = ignore
) -> Capture:
    """Open a file, or wrap positions [N, 3] and their colours [N, 3], or both as one [N, 6] array.

    Colours are sRGB, in 0..1 or 0..255. A file is scanned once and streamed later, not held.
    A scene folder opens too. Photos, videos and posed projects are reconstructed once, and cached.
    """
    if isinstance(source, Capture | str | PathLike | Points) and colors is not None:
        raise InputError("colors: go with an array of positions only. Leave them out.")
    if isinstance(source, Capture):
        return source
    if isinstance(source, str | PathLike):
        path = Path(source)
        if needs_reconstruction(path):
            return reconstruct(path, on_progress=on_progress)
        if path.is_dir():
            return open_scene(scene.read(path))
        return Capture(formats.scan(path, sample_size=SAMPLE_SIZE))
    points = source if isinstance(source, Points) else _from_arrays(source, colors)
    return Capture(formats.from_points(points, sample_size=SAMPLE_SIZE))


def files_of(*inputs: object) -> list[Path]:
    """The files that these inputs are read from, and that no output may replace."""
    files = []
    for item in inputs:
        if isinstance(item, Capture):
            files += item.files
        elif isinstance(item, str | PathLike):
            path = Path(item)
            files += scene.read(path).files if scene.is_scene(path) else [path]
    return files


def is_photographed(capture: CaptureInput) -> bool:
    """Whether it is a scene, or will be one once it is loaded."""
    if isinstance(capture, str | PathLike):
        return scene.is_scene(Path(capture)) or needs_reconstruction(Path(capture))
    return isinstance(capture, Capture) and capture.scene is not None


def default_output(path: Path, *, recenter: bool = False) -> Path:
    """Beside the input. Photos with GPS give LAZ, which can hold their place on the map."""
    if recenter:
        usual = default_output(path)
        return usual.with_suffix(".ply") if usual.suffix.lower() in (".las", ".laz") else usual
    if scene.is_scene(path):
        suffix = scene.read(path).cloud.suffix
    elif needs_reconstruction(path):
        suffix = ".laz" if path.is_dir() and _has_gps(path) else ".ply"
    else:
        return formats.default_target(path)
    named = path.resolve() if path.name in ("", "..") else path
    return named.parent / f"{named.name if path.is_dir() else named.stem}-styled{suffix}"


def _has_gps(folder: Path) -> bool:
    return sum(bool(exif.gps) for exif in islice(read_exifs(folder), 12)) >= 3


def _from_arrays(positions: ArrayLike, colors: ArrayLike | None) -> Points:
    table = _numbers(positions, "the array")
    if table.ndim != 2 or table.shape[1] not in ((3, 6) if colors is None else (3,)):
        raise InputError(
            f"the array: has shape {table.shape}. Give [N, 3] positions, or [N, 6] with colours."
        )
    if table.shape[1] == 6:
        table, colors = table[:, :3], table[:, 3:]
    if colors is None:
        return Points(table.astype(np.float64))
    if np.shape(colors) != table.shape:
        raise InputError(f"colors: have shape {np.shape(colors)}. Give {table.shape}, one a point.")
    return Points(table.astype(np.float64), _unit_colors(colors, "colors"))


def load_picture(image: PictureInput) -> F32:
    if isinstance(image, str | PathLike):
        return read_picture(Path(image))
    if np.ndim(image) != 3 or np.shape(image)[2] != 3 or not np.size(image):
        raise InputError(f"image: has shape {np.shape(image)}. Give an [H, W, 3] array or a path.")
    return _unit_colors(image, "image")


def _unit_colors(values: ArrayLike, name: str) -> F32:
    array = np.nan_to_num(_numbers(values, name))
    peak = array.max(initial=0)
    white = 255 if peak > 2 else 1
    if array.dtype in (np.uint8, np.uint16):  # LAS files often hold 8 bits in 16.
        white = ColorScale.from_peak(array.dtype, peak).white
    if array.min(initial=0) < -0.01 * white or array.max(initial=0) > 1.01 * white:
        raise InputError(
            f"{name}: values run from {array.min()} to {array.max()}. Use 0..1 or 0..255."
        )
    return np.asarray((array / white).clip(0, 1), np.float32)


def _numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu":
        raise InputError(f"{name}: holds {array.dtype}, not numbers. Give a numeric array.")
    return array
