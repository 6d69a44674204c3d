"""Standing a solved scene upright, with z up; in metres and on the map where GPS allows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from impasto.arrays import F64, Mask
from impasto.extras import require
from impasto.formats.scene import Georeference
from impasto.reconstruction.gravity import estimate_gravity
from impasto.reconstruction.project import Landmarks, Project

_Similarity = tuple[float, F64, F64]
"""Scale, rotation [3, 3] and shift [3]."""

_DISTANCE = 4.0
"""Without GPS, the usual distance from a camera to what it sees."""


def place(project: Project, places: Sequence[Sequence[float] | None]) -> Project:
    assert project.landmarks
    cameras, landmarks = [shot.camera for shot in project.shots], project.landmarks
    up = estimate_gravity(cameras)
    upright = Rotation.align_vectors(
        [(0, 0, 1), (1, 0, 0)], [up, cameras[0].rotation[0]], [np.inf, 1]
    )
    turn = upright[0].as_matrix()
    depths = [camera.project(landmarks.of(n))[1] for n, camera in enumerate(cameras)]
    scale = _DISTANCE / float(np.median(np.concatenate(depths)))
    project = _moved(project, (scale, turn, -scale * turn @ np.median(landmarks.positions, axis=0)))

    tagged = [n for n, spot in enumerate(places) if spot]
    if len(tagged) < 3:
        return project
    wkt, mapped = _to_utm(np.array([places[n] for n in tagged]))
    offset = np.median(mapped, axis=0).round()
    similarity = _align(np.array([project.shots[n].camera.eye for n in tagged]), mapped - offset)
    if not similarity:
        note = "GPS is too coarse for so short a path, so the scene is not in metres or on the map."
        return replace(project, notes=[*project.notes, note])
    return replace(_moved(project, similarity), georeference=Georeference(wkt, tuple(offset)))


def _to_utm(places: F64) -> tuple[str, F64]:
    """Where some altitudes are missing, they take the others' median, or else 0."""
    pyproj = require("photos", "pyproj")
    latitude, longitude = np.median(places[:, :2], axis=0)
    crs = pyproj.CRS((32601 if latitude >= 0 else 32701) + int((longitude + 180) / 6) % 60)
    to_map = pyproj.Transformer.from_crs(4326, crs, always_xy=True)
    known = np.isfinite(places[:, 2])
    altitudes = np.where(known, places[:, 2], np.median(places[known, 2]) if known.any() else 0)
    mapped = np.column_stack([*to_map.transform(places[:, 1], places[:, 0]), altitudes])
    return crs.to_wkt("WKT1_GDAL"), np.nan_to_num(mapped, posinf=0)


def _align(eyes: F64, mapped: F64) -> _Similarity | None:
    """GPS may tilt the scene only if the path is wide as well as long, as a drone's is."""
    for level in False, True:
        kept = np.linalg.norm(mapped, axis=1) <= 10 * np.median(np.linalg.norm(mapped, axis=1))
        if kept.sum() < 3 or not np.ptp(mapped[kept, :2], axis=0).any():
            return None
        for _ in range(4):
            scale, turn, shift = similarity = _fit(eyes, mapped, kept, level)
            errors = np.linalg.norm(
                (scale * eyes @ turn.T + shift - mapped)[:, : 3 - level], axis=1
            )
            kept = errors <= 3 * np.median(errors) + 1e-6
        # With few photos, the fit hides much of the error.
        noise = max(np.sqrt((errors[kept] ** 2).sum() / max(kept.sum() - 2.5, 0.5)), 0.3)
        spreads = np.linalg.svd(mapped[kept, :2] - mapped[kept, :2].mean(axis=0))[1]
        long, wide = spreads / kept.sum() ** 0.5
        if (long > 4 * noise) if level else (wide > 8 * noise and kept.sum() >= 6):
            return similarity
    return None


def _fit(eyes: F64, mapped: F64, kept: Mask, level: bool) -> _Similarity:
    """Least squares, turning about z alone if `level`."""
    middle, mapped_middle = eyes[kept].mean(axis=0), mapped[kept].mean(axis=0)
    a, b = eyes[kept] - middle, mapped[kept] - mapped_middle
    if level:
        ours, theirs = a @ (1, 1j, 0), b @ (1, 1j, 0)
        factor = np.vdot(ours, theirs) / max(np.vdot(ours, ours).real, 1e-12)
        scale, turn = abs(factor), Rotation.from_rotvec((0, 0, np.angle(factor))).as_matrix()
    else:
        u, lengths, vt = np.linalg.svd(b.T @ a)
        signs = np.array([1, 1, np.linalg.det(u @ vt)])
        scale, turn = lengths @ signs / (a * a).sum(), u * signs @ vt
    return float(scale), turn, mapped_middle - scale * turn @ middle


def _moved(project: Project, similarity: _Similarity) -> Project:
    assert project.landmarks
    scale, turn, shift = similarity
    shots = [replace(s, camera=s.camera.moved(scale, turn, shift)) for s in project.shots]
    positions = scale * project.landmarks.positions @ turn.T + shift
    return replace(project, shots=shots, landmarks=Landmarks(positions, project.landmarks.seen))
