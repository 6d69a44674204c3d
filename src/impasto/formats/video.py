"""Sequences of pictures: videos in; MP4 or a folder of PNG frames out."""

import contextlib
import logging
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import imageio_ffmpeg
import numpy as np

from impasto.arrays import U8
from impasto.errors import InputError
from impasto.formats.files import damaged
from impasto.formats.pictures import write_picture
from impasto.outputs import atomic, scratch_beside

SUFFIXES = (".mp4", ".mov", ".m4v", ".avi", ".mkv", ".webm", ".mts", ".3gp")
FRAMES_A_SECOND = 30
_FRAME_NAMES = "frame-[0-9][0-9][0-9][0-9][0-9].png"
# It warns whenever frames are scaled as they are read, which is what is asked of it.
logging.getLogger("imageio_ffmpeg").setLevel(logging.ERROR)


@dataclass(frozen=True)
class Video:
    path: Path
    seconds: float
    rate: float

    @classmethod
    def open(cls, path: Path) -> "Video":
        with contextlib.closing(_decode(path, 16)) as decoder:
            facts = next(decoder)
        return cls(path, facts["duration"], facts["fps"] or FRAMES_A_SECOND)

    @property
    def count(self) -> int:
        """About how many frames it has."""
        return round(self.seconds * self.rate)

    def frames(self, side: int) -> Iterator[U8]:
        """[H, W, 3], upright, with square pixels and at most `side` across."""
        with contextlib.closing(_decode(self.path, side)) as decoder:
            width, height = next(decoder)["size"]
            for frame in decoder:
                yield np.frombuffer(frame, np.uint8).reshape(height, width, 3)


def _decode(path: Path, side: int) -> Generator[Any, None, None]:
    """A table of facts, then each frame's bytes."""
    shrink = f"min(1,{side}/max(iw*sar,ih))"
    # A playlist under a video's name must not send ffmpeg to other files or to the network.
    containers = ["-protocol_whitelist", "file", "-format_whitelist", "mov,avi,matroska,mpegts"]
    scaling = ["-vf", f"scale='ceil(iw*sar*{shrink})':'ceil(ih*{shrink})':flags=area"]
    try:
        yield from imageio_ffmpeg.read_frames(
            f"file:{path}", input_params=containers, output_params=scaling
        )
    except (OSError, RuntimeError, IndexError) as error:
        raise damaged(path, "ffmpeg finds no video in it") from error


def write_video(
    path: Path, frames: Iterable[U8], size: tuple[int, int], rate: float = FRAMES_A_SECOND
) -> None:
    """H.264 needs even sizes, so an odd width or height gains a pixel."""
    filters = "scale=ceil(iw/2)*2:ceil(ih/2)*2:out_color_matrix=bt709:flags=bilinear+accurate_rnd"
    arguments = (
        f"-v error -f rawvideo -pix_fmt rgb24 -s {size[0]}x{size[1]} -r {rate} -i - "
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
