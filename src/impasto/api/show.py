"""Pictures and tours of a capture."""

from collections.abc import Iterator
from os import fspath
from pathlib import Path

from impasto.api.inputs import CaptureInput, PathInput, files_of, load
from impasto.arrays import U8
from impasto.capture import Capture, Restyled
from impasto.errors import InputError
from impasto.formats import pictures, video
from impasto.geometry.camera import Camera
from impasto.options import Axis, Subject, Viewing
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, Progress, ignore
from impasto.rendering.sheet import sheet

SIZE = (1280, 720)
FRAMES = 180
_LARGEST_SIDE, _MOST_FRAMES = 8192, 99_999


def render(
    capture: CaptureInput,
    output: PathInput,
    *,
    frames: int = FRAMES,
    size: tuple[int, int] = SIZE,
    up: Axis | None = None,
    subject: Subject | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore,
) -> Path:
    """Draw the front view (.png, .jpg), or a tour as a video (.mp4) or frames (a folder).

    `size` is (width, height).
    """
    viewing, path = Viewing(up=up, subject=subject), Path(output)
    if not all(2 <= side <= _LARGEST_SIDE for side in size):
        raise InputError(f"--size {size[0]}x{size[1]}: give sides from 2 to {_LARGEST_SIDE} px.")
    if not 1 <= frames <= _MOST_FRAMES:
        raise InputError(f"--frames {frames}: give a number from 1 to {_MOST_FRAMES}.")
    folder = fspath(output).endswith(("/", "\\")) or not path.suffix or path.is_dir()
    if not folder:
        check_suffix(path, (*pictures.SUFFIXES, ".mp4"))
    written = video.existing_frames(path) or [video.frame_path(path, 0)] if folder else [path]
    check_outputs(written, inputs=files_of(capture), overwrite=overwrite)

    capture = load(capture)
    tour = _draw(capture, capture.layout(viewing).tour(frames, size), on_progress)
    if folder:
        video.write_frames(path, tour)
    elif path.suffix.lower() == ".mp4":
        video.write_video(path, tour, size)
    else:
        pictures.write_picture(path, next(tour))
    return path


def write_preview(path: Path, result: Restyled, viewing: Viewing, caption: str) -> None:
    """Three views before, above the same three after."""
    layout = result.layout(viewing)
    turn = min(layout.sweep, 55)
    cameras = [layout.camera(angle, (640, 640)) for angle in (-turn, 0, turn)]
    rows = [("Before", result.original), (caption, result)]
    pictures.write_picture(path, sheet([(text, list(_draw(c, cameras))) for text, c in rows]))


def check_suffix(path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: that format cannot be written. Use {' or '.join(suffixes)}.")


def _draw(
    capture: Capture, cameras: list[Camera], on_progress: OnProgress = ignore
) -> Iterator[U8]:
    for index, frame in enumerate(capture.frames(cameras)):
        on_progress(Progress("Rendering", index + 1, len(cameras)))
        yield frame.as_bytes()
