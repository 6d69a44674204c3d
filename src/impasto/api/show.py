"""Pictures and tours of a capture."""

from collections.abc import Iterator
from os import fspath
from pathlib import Path

from impasto.api.inputs import CaptureInput, PathInput, files_of, load
from impasto.api.mixtures import load_style
from impasto.arrays import U8
from impasto.axes import Axis
from impasto.errors import InputError
from impasto.formats import pictures, scene, video
from impasto.formats.nerfstudio import read_camera_path
from impasto.options import Options, Subject, Viewing
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, Progress, ignore
from impasto.rendering.sheet import sheet
from impasto.rendering.surface import Frame
from impasto.restyled import Restyled

SIZE = (1280, 720)
FRAMES = 180
_LARGEST_SIDE, _MOST_FRAMES = 8192, 99_999


def render(
    capture: CaptureInput,
    output: PathInput,
    *,
    text: str | None = None,
    weights: PathInput | None = None,
    cameras: PathInput | None = None,
    frames: int | None = None,
    size: tuple[int, int] | None = None,
    up: Axis | None = None,
    subject: Subject | None = None,
    device: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore,
) -> Path:
    """Draw the front view (.png, .jpg), or a tour as a video (.mp4) or frames (a folder).

    `size` is (width, height). `cameras` is a nerfstudio camera path, which brings its own size and
    length, or a scene folder whose tour is to be followed. With `text`, clip3dstyler decodes each
    view in that style.
    """
    options = Options(
        method="clip3dstyler",
        weights=None if weights is None else Path(weights),
        up=up,
        subject=subject,
        device=device,
    )
    path, style = Path(output), None if text is None else load_style(text)
    if weights is not None and not style:
        raise InputError("--weights: only restyled views use them. Add --text.")
    leader = None if cameras is None or not scene.is_scene(Path(cameras)) else load(cameras)
    given = None if cameras is None or leader else read_camera_path(Path(cameras))
    size = size or (given.size if given else SIZE)
    if frames is None:
        frames = len(given.poses) if given else FRAMES
    if not all(2 <= side <= _LARGEST_SIDE for side in size):
        raise InputError(f"--size {size[0]}x{size[1]}: give sides from 2 to {_LARGEST_SIDE} px.")
    if not 1 <= frames <= _MOST_FRAMES:
        raise InputError(f"--frames {frames}: give a number from 1 to {_MOST_FRAMES}.")
    folder = fspath(output).endswith(("/", "\\")) or not path.suffix or path.is_dir()
    if not folder:
        check_suffix(path, (*pictures.SUFFIXES, ".mp4"))
    written = video.existing_frames(path) or [video.frame_path(path, 0)] if folder else [path]
    check_outputs(written, inputs=files_of(capture, cameras, weights), overwrite=overwrite)

    capture = load(capture, on_progress=on_progress)
    if given:
        shift = (capture.scene.offset if capture.scene else 0) - capture.origin
        stops = given.cameras(size)
        stops = [stops[n * len(stops) // frames] for n in range(frames)]
    else:
        shift = (leader or capture).origin - capture.origin
        stops = (leader or capture).layout(options).tour(frames, size)
    stops = [camera.translated(shift) for camera in stops]
    some = capture.positions[:: len(capture.positions) // 2000 + 1]
    if cameras and not any(camera.frames(some).any() for camera in stops):
        raise InputError(
            f"{cameras}: no camera looks at {capture.name}. Give cameras in its coordinates, "
            "or put nerfstudio's dataparser_transforms.json beside them."
        )
    if style is None:
        drawn = capture.frames(stops)
    else:
        from impasto.methods.clip3dstyler import Decoded

        drawn = Decoded(capture, style, options, on_progress).frames(stops)
    tour = _as_bytes(drawn, frames, on_progress)
    if folder:
        video.write_frames(path, tour)
    elif path.suffix.lower() == ".mp4":
        video.write_video(path, tour, size, given.rate if given else video.FRAMES_A_SECOND)
    else:
        pictures.write_picture(path, next(tour))
    return path


def write_preview(path: Path, results: list[tuple[str, Restyled]], viewing: Viewing) -> None:
    """Three views of a capture, above the same three of each captioned result."""
    first = results[0][1]
    layout = first.layout(viewing)
    turn = min(layout.sweep, 55)
    cameras = [layout.camera(angle, (640, 640)) for angle in (-turn, 0, turn)]
    rows = [
        (caption, [frame.as_bytes() for frame in capture.frames(cameras)])
        for caption, capture in [("Before", first.original), *results]
    ]
    pictures.write_picture(path, sheet(rows))


def check_suffix(path: Path, suffixes: tuple[str, ...]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: that format cannot be written. Use {' or '.join(suffixes)}.")


def _as_bytes(frames: Iterator[Frame], count: int, on_progress: OnProgress) -> Iterator[U8]:
    for index, frame in enumerate(frames):
        on_progress(Progress("Rendering", index + 1, count))
        yield frame.as_bytes()
