"""nerfstudio's poses and camera paths. Its cameras have OpenGL's axes: x right, y up, z back."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from impasto.arrays import F64
from impasto.errors import InputError
from impasto.formats.files import damaged, reading
from impasto.geometry.camera import Camera, inverted

_FLIP = np.array([1, -1, -1, 1])


@dataclass(frozen=True, eq=False)
class CameraPath:
    poses: list[F64]
    """Each `cam_from_world` [3, 4]."""
    fovs: list[float]
    """In degrees, from top to bottom."""
    size: tuple[int, int]
    rate: float

    def cameras(self, size: tuple[int, int]) -> list[Camera]:
        focals = [size[1] / 2 / math.tan(math.radians(fov) / 2) for fov in self.fovs]
        return [
            Camera(pose, focal, focal, size[0] / 2, size[1] / 2, *size)
            for pose, focal in zip(self.poses, focals, strict=True)
        ]


def read_json(path: Path) -> Any:
    with reading(path) as file:
        text = file.read()
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"it is not JSON: {error}") from error


def pose_from_opengl(world_from_camera: ArrayLike) -> F64:
    """To `cam_from_world` [3, 4]. The camera's y and z are flipped; the world does not turn."""
    return inverted(np.array(world_from_camera, float).reshape(-1, 4)[:3] * _FLIP)


def pose_to_opengl(camera: Camera) -> F64:
    """[4, 4]."""
    return np.vstack([inverted(camera.cam_from_world) * _FLIP, (0, 0, 0, 1)])


def undone(transform: ArrayLike | None, scale: float) -> tuple[float, F64, F64]:
    """The scale, rotation and shift that undo a rigid `transform` followed by `scale`."""
    back = inverted(np.eye(4) if transform is None else np.array(transform, float))
    if not 0 < scale < math.inf:
        raise ValueError("the scale is not above 0")
    return 1 / scale, back[:, :3], back[:, 3]


def read_camera_path(path: Path) -> CameraPath:
    """A dataparser_transforms.json beside the file takes it back from the viewer's own frame."""
    table, beside = read_json(path), path.with_name("dataparser_transforms.json")
    normalized = read_json(beside) if beside.exists() else {}
    try:
        if table.get("camera_type", "perspective") != "perspective":
            raise ValueError("its camera is not a perspective one")
        back = undone(normalized.get("transform"), normalized.get("scale", 1))
        stops = table["camera_path"]
        poses = [pose_from_opengl(stop["camera_to_world"]) for stop in stops]
        poses = [Camera(pose, 1, 1, 0, 0, 1, 1).moved(*back).cam_from_world for pose in poses]
        fovs = [float(stop["fov"]) for stop in stops]
        rate = len(stops) / table["seconds"] if table.get("seconds") else table.get("fps", 30)
        if not (stops and all(0 < fov < 180 for fov in fovs) and 0.01 < rate <= 1000):
            raise ValueError("it has no cameras, or an impossible field of view or length")
        return CameraPath(
            poses, fovs, (int(table["render_width"]), int(table["render_height"])), rate
        )
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path}: is not a nerfstudio camera path ({cause}). Export one from its viewer."
        ) from error
