"""The scene folder: nerfstudio's layout, with a table of Impasto's own in transforms.json."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

import numpy as np

from impasto.arrays import F32, F64
from impasto.errors import InputError
from impasto.formats.inputs import from_points
from impasto.formats.nerfstudio import pose_from_opengl, pose_to_opengl, read_json
from impasto.formats.photos import Photo
from impasto.geometry.camera import Camera, unit
from impasto.geometry.points import Points

FORMAT_VERSION = 1
_INDEX, _LOCAL, _MAPPED = "transforms.json", "points.ply", "points.laz"
PARTS = _INDEX, _LOCAL, _MAPPED, "images", "depths"
ORIGIN = "origin"
"""The field that holds each point's `Origin`."""
_DEPTH_UNIT = 1e-3
"""nerfstudio reads depths as thousandths."""


class Origin(IntEnum):
    """How a point came to be."""

    MEASURED = 0
    GUESSED = 1
    SKY = 2


@dataclass(frozen=True)
class Georeference:
    wkt: str
    offset: tuple[float, ...]
    """Added to the scene's coordinates, this gives those of the reference system."""


@dataclass(frozen=True, eq=False)
class Scene:
    folder: Path
    cloud: Path
    offset: F64
    """[3], from the coordinates of transforms.json to those of `cloud`."""
    photos: tuple[Photo, ...]
    """With cameras in the coordinates of `cloud`."""
    distances: F64
    """[photos], the median depth of each; 0 if it has none."""
    up: F64
    key: str
    """Identifies the files and settings that it was made from."""
    notes: list[str]

    @property
    def files(self) -> list[Path]:
        return [self.folder / name for name in PARTS]


def is_scene(folder: Path) -> bool:
    if not (folder / _INDEX).is_file():
        return False
    table = read_json(folder / _INDEX)
    return isinstance(table, dict) and "impasto" in table


def read(folder: Path) -> Scene:
    table = read_json(folder / _INDEX)
    try:
        own, frames = table["impasto"], table["frames"]
        if own["version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: was made by a newer Impasto. Upgrade to open it.")
        offset, photos = np.array(own["offset"] or (0, 0, 0), float).reshape(3), []
        for frame in frames:
            lens = [float(frame[key]) for key in ("fl_x", "fl_y", "cx", "cy")]
            pose = pose_from_opengl(frame["transform_matrix"])
            camera = Camera(
                pose, lens[0], lens[1], lens[2], lens[3], int(frame["w"]), int(frame["h"])
            )
            photos.append(Photo(folder / frame["file_path"], camera.translated(offset)))
        distances = np.array([frame["median_depth"] for frame in frames], float)
        if not (distances > 0).any():
            raise ValueError("no frame has a depth")
        cloud, up = folder / (_MAPPED if own["offset"] else _LOCAL), np.array(own["up"], float)
        return Scene(
            folder, cloud, offset, tuple(photos), distances, unit(up), own["key"], own["notes"]
        )
    except InputError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{folder / _INDEX}: is damaged. Reconstruct the scene again.") from error


def write(
    folder: Path,
    points: Points,
    photos: Sequence[Photo],
    names: Sequence[str],
    depth_of: Callable[[int], F32],
    *,
    up: F64,
    georeference: Georeference | None,
    key: str,
    notes: list[str],
) -> None:
    """The photos' files are in `folder` already."""
    (folder / "depths").mkdir(exist_ok=True)
    frames = []
    for n, (photo, name) in enumerate(zip(photos, names, strict=True)):
        camera, depth = photo.camera, np.nan_to_num(depth_of(n), posinf=0)
        depth_file = f"depths/{photo.path.stem}.npy"
        np.save(folder / depth_file, depth / np.float32(_DEPTH_UNIT))
        frames.append(
            dict(
                file_path=photo.path.relative_to(folder).as_posix(),
                depth_file_path=depth_file,
                transform_matrix=pose_to_opengl(camera).tolist(),
                fl_x=camera.fx,
                fl_y=camera.fy,
                cx=camera.cx,
                cy=camera.cy,
                w=camera.width,
                h=camera.height,
                original=name,
                median_depth=float(np.median(depth[depth > 0])) if depth.any() else 0,
            )
        )
    from_points(points, sample_size=1000).write(folder / _LOCAL, lambda chunk: chunk)
    if georeference:
        mapped = replace(points, positions=points.positions + georeference.offset)
        source = from_points(mapped, sample_size=1000, wkt=georeference.wkt)
        source.write(folder / _MAPPED, lambda chunk: chunk)
    own = dict(version=FORMAT_VERSION, key=key, up=up.tolist(), notes=notes)
    own["offset"] = georeference and georeference.offset
    table = dict(camera_model="OPENCV", ply_file_path=_LOCAL, impasto=own, frames=frames)
    (folder / _INDEX).write_text(json.dumps(table, indent=1))
