"""From photos or a video to a project, or to the reason that there is none."""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from impasto.errors import InputError, listed
from impasto.formats.albums import FEWEST_PHOTOS
from impasto.geometry.camera import unit
from impasto.jit import THREADS
from impasto.outputs import atomic
from impasto.progress import OnProgress
from impasto.reconstruction.project import Project
from impasto.reconstruction.sfm.frames import pick_frames
from impasto.reconstruction.sfm.gather import Picture, gather
from impasto.reconstruction.sfm.model import Model, obtain
from impasto.reconstruction.sfm.placing import place

_PLACED_SHARE = 0.6
_LEAST_ANGLE = 1.0
"""The degrees between rays to a usual landmark, below which depth is guesswork."""
_MORE = "Take more, a small step apart, with sharp detail in every part of the picture."


def estimate_poses(source: Path, work: Path, side: int, on_progress: OnProgress) -> Project:
    folder = work / "pictures"
    pictures, notes = _pictures(source, folder, side, on_progress)
    job = {"verb": "solve", "folder": str(folder), "threads": min(THREADS, 8)}
    job["pictures"] = [asdict(picture) for picture in pictures]
    model = obtain(job, work / "model.safetensors", source, on_progress)
    by_file = {picture.file: picture for picture in pictures}
    placed = [by_file.pop(shot.name) for shot in model.shots]
    missed = listed([picture.name for picture in by_file.values()])
    _check(model, len(pictures), missed, source)
    if missed:
        notes.append(
            f"Left out {missed}: no place was found among the others. "
            "To take them in, add pictures from between them and the rest."
        )
    shots = [
        replace(shot, name=picture.name, picture=folder / picture.file)
        for shot, picture in zip(model.shots, placed, strict=True)
    ]
    return place(Project(shots, model.landmarks, notes=notes), [p.gps for p in placed])


def _pictures(
    source: Path, folder: Path, side: int, on_progress: OnProgress
) -> tuple[list[Picture], list[str]]:
    listing = folder / "pictures.json"
    if not listing.exists():
        if source.is_dir():
            pictures, notes = gather(source, folder, side, on_progress)
        else:
            pictures, notes = pick_frames(source, folder, side, on_progress), []
        with atomic(listing) as scratch:
            scratch.write_text(json.dumps([[asdict(picture) for picture in pictures], notes]))
    entries, notes = json.loads(listing.read_text())
    return [Picture(**entry) for entry in entries], notes


def _check(model: Model, count: int, missed: str, source: Path) -> None:
    if not model.facts["overlap"]:
        raise InputError(f"{source}: no two of its pictures overlap ({missed}). {_MORE}")
    if not model.facts["moved"] or (model.shots and _usual_angle(model) < _LEAST_ANGLE):
        raise InputError(
            f"{source}: the camera only turned or stood still in all {count} pictures, which gives "
            "no depth. Walk round or past the subject while you take them."
        )
    if len(model.shots) < max(_PLACED_SHARE * count, FEWEST_PHOTOS):
        raise InputError(
            f"{source}: only {len(model.shots)} of its {count} pictures could be placed; not "
            f"{missed}. {_MORE} Avoid plain backdrops and turntables, or remove those pictures."
        )


def _usual_angle(model: Model) -> float:
    """The median, over landmarks, of twice the spread of the rays to each."""
    sums, counts = (
        np.zeros_like(model.landmarks.positions),
        np.zeros(len(model.landmarks.positions)),
    )
    for n, shot in enumerate(model.shots):
        sums[model.landmarks.seen[n]] += unit(model.landmarks.of(n) - shot.camera.eye)
        counts[model.landmarks.seen[n]] += 1
    agreement = (np.linalg.norm(sums, axis=1) / counts.clip(1)).clip(0, 1)
    return float(2 * np.degrees(np.median(np.arccos(agreement)))) if len(counts) else 0.0
