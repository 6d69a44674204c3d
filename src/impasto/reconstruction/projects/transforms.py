"""transforms.json, as nerfstudio, Instant NGP and the first NeRF write it."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from impasto.arrays import F64
from impasto.formats.nerfstudio import pose_from_opengl, read_json, undone
from impasto.geometry.camera import Camera
from impasto.reconstruction.project import PLAIN_MODELS, Lens, Project, Shot, stored_size
from impasto.reconstruction.projects.depth_files import depth_reader


def read(folder: Path) -> Project | None:
    names = "transforms.json", "transforms_train.json"
    if not (path := next((folder / n for n in names if (folder / n).is_file()), None)):
        return None
    table = read_json(path)
    original = undone(table.get("applied_transform"), table.get("applied_scale", 1))
    shots = [_shot(table | frame, folder, original) for frame in table["frames"]]
    return Project(sorted(shots, key=lambda shot: (len(shot.name), shot.name)))


def _shot(frame: Mapping[str, Any], folder: Path, original: tuple[float, F64, F64]) -> Shot:
    def path(key: str) -> Path:
        return folder / str(frame[key]).replace("\\", "/")

    picture = path("file_path")
    if not picture.is_file():  # The first NeRF leaves the extension out.
        picture = picture.with_name(picture.name + ".png")
    width, height = frame.get("w", 0), frame.get("h", 0)
    if not (width and height):
        width, height = stored_size(picture)
    fx = frame.get("fl_x") or width / 2 / math.tan(frame["camera_angle_x"] / 2)
    lens = fx, frame.get("fl_y", fx), frame.get("cx", width / 2), frame.get("cy", height / 2)
    camera = Camera(pose_from_opengl(frame["transform_matrix"]), *lens, round(width), round(height))
    unit = original[0] * frame.get(
        "integer_depth_scale", frame.get("depth_unit_scale_factor", 1e-3)
    )
    depth = next((key for key in ("depth_file_path", "depth_path") if key in frame), None)
    return Shot(
        str(frame["file_path"]),
        picture,
        camera.moved(*original),
        _lens(frame),
        depth_reader(path(depth), unit) if depth else None,
        path("mask_path") if "mask_path" in frame else None,
    )


def _lens(frame: Mapping[str, Any]) -> Lens:
    model = frame.get("camera_model", "OPENCV")
    fisheye = model == "OPENCV_FISHEYE" or bool(frame.get("is_fisheye"))
    if not fisheye and model not in PLAIN_MODELS:
        raise ValueError(f"the {model} camera is not supported")
    names = ["k1", "k2", "k3", "k4"] if fisheye else ["k1", "k2", "p1", "p2", "k3"]
    if model == "FULL_OPENCV" and not fisheye:
        names += "k4", "k5", "k6"
    return Lens(tuple(np.array([frame.get(name, 0) for name in names], float).tolist()), fisheye)
