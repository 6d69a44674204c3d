"""A mottled floor, wall and block under a blue sky, photographed exactly. z is up."""

import json
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from impasto.geometry.camera import Camera

BOXES = np.array(
    [[(-9, -9, -1), (9, 3, 0)], [(-9, 2, -1), (9, 3, 2)], [(-0.8, -0.5, -1), (0.4, 0.5, 0.9)]]
)
SKY = (120, 170, 240)
_NOISE = np.random.default_rng(0).random((40, 40, 40))


def camera(degrees, *, distance=5, target=(0, 0, 1), size=(320, 240)):
    a = np.radians(degrees)
    eye = distance * np.sin(a), -distance * np.cos(a), 1.8
    return Camera.from_look_at(eye, target, (0, 0, 1), fov=45, size=size)


def shoot(camera, distort=None):
    """The camera, its picture and its depth. `distort` maps stored pixels to ideal ones."""
    pixels = np.mgrid[: camera.width, : camera.height].T.reshape(-1, 2) + 0.5
    rays = camera.rays(distort(pixels) if distort else pixels)
    ends = (BOXES[:, :, None] - camera.eye) / (rays + 1e-12)
    enter, leave = ends.min(axis=1).max(axis=2), ends.max(axis=1).min(axis=2)
    depth = np.where((enter < leave) & (enter > 0), enter, np.inf).min(axis=0)
    hits = camera.eye + rays * np.where(np.isfinite(depth), depth, 0)[:, None]
    grain = sum(
        map_coordinates(_NOISE, hits.T * scale + 0.3 * scale, order=1, mode="grid-wrap")
        for scale in (3.1, 7.3, 13.7)
    )
    colors = (grain[:, None] / 2 - 0.25).clip(0, 1) * (250, 200, 140)
    picture = np.where(np.isfinite(depth)[:, None], colors, SKY).astype(np.uint8)
    shape = camera.height, camera.width
    return camera, picture.reshape(*shape, 3), depth.reshape(shape).astype(np.float32)


def distance(positions):
    """From each position to the nearest face."""
    beyond = np.maximum(BOXES[:, None, 0] - positions, positions - BOXES[:, None, 1])
    return np.abs(beyond.max(axis=2)).min(axis=0)


def save(shots, folder, name="{}.png"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for n, (_, picture, _) in enumerate(shots):
        Image.fromarray(picture).save(Path(folder, name.format(n)), quality=95)
    return Path(folder)


def world_from_camera(camera):
    return np.linalg.inv(np.vstack([camera.cam_from_world, (0, 0, 0, 1)]))


def save_transforms(shots, folder="project", **extra):
    save(shots, Path(folder, "images"))
    first, flip = shots[0][0], np.diag([1, -1, -1, 1])
    applied = np.vstack([extra.get("applied_transform", np.eye(4)[:3]), (0, 0, 0, 1)])
    frames = [
        {
            "file_path": f"images/{n}.png",
            "transform_matrix": (applied @ world_from_camera(camera) @ flip).tolist(),
        }
        for n, (camera, _, _) in enumerate(shots)
    ]
    lens = dict(fl_x=first.fx, cx=first.cx, cy=first.cy, w=first.width, h=first.height)
    Path(folder, "transforms.json").write_text(json.dumps(lens | extra | {"frames": frames}))
    return Path(folder)


def measured(capture):
    points = capture.points()
    return points.positions[points.fields["origin"] == 0]
