"""The stages, in order."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from impasto.errors import InputError, Unwritable, listed
from impasto.formats import scene
from impasto.formats.albums import FEWEST_PHOTOS
from impasto.formats.photos import Photo
from impasto.geometry.points import RADIUS, Points
from impasto.options import Quality
from impasto.progress import OnProgress, Progress
from impasto.reconstruction import landmarks
from impasto.reconstruction.dense import GIVEN, Dense, Depths
from impasto.reconstruction.gravity import estimate_gravity
from impasto.reconstruction.project import Project
from impasto.reconstruction.projects import read_project
from impasto.reconstruction.sfm.poses import estimate_poses
from impasto.reconstruction.views import prepare
from impasto.reconstruction.workers import each


@dataclass(frozen=True)
class Effort:
    side: int
    """The longer side of the working pictures."""
    points: int


EFFORTS: dict[Quality, Effort] = {
    "draft": Effort(640, 500_000),
    "normal": Effort(1024, 1_500_000),
    "best": Effort(2048, 8_000_000),
}
_POOR, _FAILED = 0.05, 0.12
"""Stereo has failed below these shares of pixels, sky aside: of one photo, and of all."""


def build(source: Path, work: Path, quality: Quality, key: str, on_progress: OnProgress) -> None:
    """Write the scene to `work / "scene"`."""
    effort = EFFORTS[quality]
    posed = read_project(source, work) if source.is_dir() else None
    project = posed or estimate_poses(source, work, effort.side, on_progress)
    project, dense = set_up(project, source, work, effort.side, on_progress)
    if not posed:
        dense = replace(dense, up=np.array([0.0, 0.0, 1.0]))
    partners = dense.measure()
    notes = project.notes + _check_measured(project, dense, source)
    cloud = dense.cloud(partners, effort.points)
    on_progress(Progress("Writing the scene", 0, 1))
    fields: dict[str, NDArray[Any]] = {RADIUS: cloud.surface().radii, scene.ORIGIN: cloud.origins}
    scene.write(
        work / "scene",
        Points(cloud.points[:3].T + project.center, cloud.colors, fields=fields),
        [Photo(photo.path, photo.camera.translated(project.center)) for photo in dense.photos],
        [shot.name for shot in project.shots],
        dense.checked,
        up=dense.up,
        georeference=project.georeference,
        key=key,
        notes=notes,
    )


def set_up(
    project: Project, source: Path, work: Path, side: int, on_progress: OnProgress
) -> tuple[Project, Dense]:
    """The shots that can be read, and the dense stage for them, about the project's centre."""
    given, stems = Depths(work / GIVEN), work / "scene/images"

    def ready(n: int) -> Photo | str:
        try:
            photo, depth = prepare(project.shots[n], stems / f"{n:05}", side)
        except Unwritable:
            raise
        except InputError as error:
            return f"Left out {error}"
        if depth is not None:
            given.save(n, depth)
        return photo

    results = each(ready, range(len(project.shots)), "Undistorting", on_progress)
    rows = [n for n, result in enumerate(results) if isinstance(result, Photo)]
    notes = [result for result in results if isinstance(result, str)]
    if len(rows) < min(FEWEST_PHOTOS, len(results)):
        raise InputError(f"{source}: too few of its pictures can be used. {listed(notes, 3)}")
    if notes:  # Once more, so that the numbers have no gaps.
        for path in [*stems.iterdir(), *given.folder.glob("*")]:
            path.unlink()
        fewer = replace(project.only(rows), notes=project.notes + notes)
        return set_up(fewer, source, work, side, on_progress)

    photos = [
        Photo(p.path, p.camera.translated(-project.center)) for p in results if isinstance(p, Photo)
    ]
    if project.landmarks:
        marks = replace(project.landmarks, positions=project.landmarks.positions - project.center)
    elif all(shot.depth for shot in project.shots):
        marks = landmarks.from_depths(photos, given)
    else:
        marks = landmarks.from_features(photos, on_progress)
    up = estimate_gravity([photo.camera for photo in photos])
    return project, Dense(photos, marks, up, work, on_progress)


def _check_measured(project: Project, dense: Dense, source: Path) -> list[str]:
    shares = []
    for n, photo in enumerate(dense.photos):
        depth = dense.checked(n)[photo.mask()]
        ground = depth[np.isfinite(depth)]
        shares.append(np.count_nonzero(ground) / max(len(ground), 1))
    poor = [s.name for s, share in zip(project.shots, shares, strict=True) if share < _POOR]
    if np.mean(shares) < _FAILED:
        raise InputError(
            f"{source}: hardly any depth agrees between its pictures. "
            "If it came with poses, they do not fit: give the photos alone. "
            "Otherwise take more photos, a small step apart, of something that keeps still."
        )
    advice = "so what only they show is guessed or missing. Add pictures from beside them."
    return [f"Hardly any depth was found for {listed(poor)}, {advice}"] if poor else []
