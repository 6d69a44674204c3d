"""Sequences of pictures, as MP4 or as a folder of PNG frames."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

import imageio_ffmpeg

from impasto.arrays import U8
from impasto.errors import InputError
from impasto.formats.pictures import write_picture
from impasto.outputs import atomic, scratch_beside

FRAMES_A_SECOND = 30
_FRAME_NAMES = "frame-[0-9][0-9][0-9][0-9][0-9].png"


def write_video(path: Path, frames: Iterable[U8], size: tuple[int, int]) -> None:
    """H.264 needs even sizes, so an odd width or height gains a pixel."""
    filters = "scale=ceil(iw/2)*2:ceil(ih/2)*2:out_color_matrix=bt709:flags=bilinear+accurate_rnd"
    arguments = (
        f"-v error -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {FRAMES_A_SECOND} -i - "
        f"-vf {filters} -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc bt709 "
        "-c:v libx264 -preset superfast -crf 20 -movflags +faststart"
    )
    with atomic(path) as scratch, tempfile.TemporaryFile() as log:
        command = [imageio_ffmpeg.get_ffmpeg_exe(), *arguments.split(), f"file:{scratch}"]
        with (
            contextlib.suppress(BrokenPipeError),
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log) as encoder,
        ):
            assert encoder.stdin
            for frame in frames:
                encoder.stdin.write(frame.data)
        if encoder.returncode:
            log.seek(0)
            cause = " ".join(log.read(300).decode(errors="replace").split())
            raise InputError(f"{path}: ffmpeg could not write it ({cause}). Try another place.")


def frame_path(folder: Path, index: int) -> Path:
    return folder / f"frame-{index:05}.png"


def existing_frames(folder: Path) -> list[Path]:
    return sorted(folder.glob(_FRAME_NAMES))


def write_frames(folder: Path, frames: Iterable[U8]) -> None:
    """Takes the place of any earlier frames, once all are drawn. Other files are left alone."""
    with scratch_beside(frame_path(folder, 0)) as scratch:
        for index, frame in enumerate(frames):
            write_picture(frame_path(scratch, index), frame)
        for old in existing_frames(folder):
            old.unlink()
        for new in existing_frames(scratch):
            new.replace(folder / new.name)
