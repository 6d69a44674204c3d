"""Making a scene from photos, a video or a posed project, or finding the one made before."""

import os
from dataclasses import replace
from os import PathLike
from pathlib import Path

import platformdirs

from impasto import formats
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.extras import check_installed
from impasto.formats import scene, video
from impasto.options import Options, Quality
from impasto.progress import OnProgress, ignore

_MOST_POINTS = 12_000_000


def reconstruct(
    source: str | PathLike[str],
    output: str | PathLike[str] | None = None,
    *,
    quality: Quality = "normal",
    overwrite: bool = False,
    on_progress: OnProgress = ignore,
) -> Capture:
    """Make a scene folder at `output`, or in the cache, and open it.

    A scene that was made from the same files is reused, and an interrupted run is resumed.
    """
    from impasto.reconstruction.workspace import check_folder, fingerprint, workspace

    Options(quality=quality)
    source = Path(source)
    if not needs_reconstruction(source) or not source.exists():
        cause = "is a scene already" if source.is_dir() else "is not a folder or a video"
        raise InputError(
            f"{source}: {cause if source.exists() else 'does not exist'}. "
            "Give a folder of photos, a video or a project with poses."
        )
    key = fingerprint(source, quality)
    folder = _cache() / key if output is None else Path(output)
    if overwrite or not scene.is_scene(folder) or scene.read(folder).key != key:
        check_folder(folder, source, overwrite)
        check_installed("photos", "cv2")
        from impasto.reconstruction.pipeline import build

        with workspace(folder, key) as work:
            build(source, work, quality, key, on_progress)
    made = scene.read(folder)
    if output is None:
        made = replace(made, notes=[*made.notes, f"The scene of {source} is kept in {folder}."])
    return open_scene(made)


def open_scene(made: scene.Scene) -> Capture:
    """Its points just close up, so a sample of them would show less than the photos gave."""
    return Capture(formats.scan(made.cloud, sample_size=_MOST_POINTS), made)


def needs_reconstruction(path: Path) -> bool:
    return not scene.is_scene(path) if path.is_dir() else path.suffix.lower() in video.SUFFIXES


def _cache() -> Path:
    return Path(
        os.environ.get("IMPASTO_CACHE") or platformdirs.user_cache_path("impasto"), "scenes"
    )
