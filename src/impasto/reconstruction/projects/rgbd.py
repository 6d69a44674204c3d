"""RGB-D frames with poses, as 7-Scenes, 3DMatch and ScanNet lay them out."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from impasto.arrays import F64
from impasto.errors import InputError, listed
from impasto.geometry.camera import Camera, inverted
from impasto.reconstruction.project import Project, Shot, stored_size
from impasto.reconstruction.projects.depth_files import depth_reader

_MILLIMETRE = 1e-3


def read(folder: Path) -> Project | None:
    if poses := sorted(folder.glob("[!.]*.pose.txt")):
        stems = [pose.name.removesuffix(".pose.txt") for pose in poses]
        color, depth = "{}.color.", "{}.depth.png"
        lenses = [folder / "camera-intrinsics.txt", folder.parent / "camera-intrinsics.txt"]
    elif (folder / "depth").is_dir() and (poses := list(folder.glob("pose/[!.]*.txt"))):
        poses.sort(key=lambda pose: pose.stem.zfill(20))
        stems, color, depth = [pose.stem for pose in poses], "color/{}.", "depth/{}.png"
        lenses = [folder / "intrinsic/intrinsic_color.txt"]
    else:
        return None
    if not (lens := _first(lenses)).is_file():
        raise InputError(f"{lens}: is missing. Put the camera's 3 x 3 matrix there.")
    matrix, shots, lost = _numbers(lens), [], []
    for stem, path in zip(stems, poses, strict=True):
        picture = _first(folder / (color.format(stem) + suffix) for suffix in ("jpg", "png"))
        if not np.isfinite(pose := _numbers(path)).all():
            lost.append(picture.name)
            continue
        camera = Camera.from_matrix(inverted(pose), matrix, stored_size(picture), pixel_centers=0)
        reader = depth_reader(folder / depth.format(stem), _MILLIMETRE)
        shots.append(Shot(picture.name, picture, camera, depth=reader))
    return Project(shots, notes=[f"Left out {listed(lost)}: tracking was lost."] if lost else [])


def _first(paths: Iterable[Path]) -> Path:
    paths = list(paths)
    return next((path for path in paths if path.is_file()), paths[0])


def _numbers(path: Path) -> F64:
    return np.loadtxt(path.read_text("utf-8-sig").replace(",", " ").splitlines())
