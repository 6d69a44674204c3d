"""Looking at a reconstructed scene from where its photos were taken."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from impasto.arrays import F64
from impasto.geometry.camera import Camera, unit
from impasto.rendering.layout import Layout

_LONGEST_STEP, _LONGEST_TRAIL = 60.0, 400.0
"""In degrees of change between views: the camera's turn, or its move over its distance."""
_ONE_WAY = 120.0
"""A tour of a shorter trail goes to and fro."""
_STOPS = 256
_MARGIN = 1.08


@dataclass(frozen=True, eq=False, kw_only=True)
class Trail(Layout):
    """A smooth path through the cameras. Turns from -90 to 90 run from one end to the other."""

    cameras: Sequence[Camera]
    stops: F64
    """[S, 10]: the eye, the right and forward directions, and the distance to the subject."""
    length: float
    frame: F64
    """The tangents of half the photos' width and height."""

    def camera(self, turn: float, size: tuple[int, int], *, rise: float = 0.0) -> Camera:
        at = np.clip(0.5 + turn / 180, 0, 1) * (_STOPS - 1)
        stop = np.array([np.interp(at, range(_STOPS), column) for column in self.stops.T])
        eye, right, forward, distance = stop[:3], stop[3:6], unit(stop[6:9]), stop[9]
        up = np.cross(right, forward)
        # Little was seen from above or below the trail, so a rise is a modest one.
        lifted = eye + up * distance * np.radians(rise) / 4
        pose = Camera.from_look_at(lifted, eye + forward * distance, up, fov=90, size=size)
        focal = _MARGIN * float((np.array(size) / 2 / self.frame).max())
        return replace(pose, fx=focal, fy=focal)

    def circling(self, degrees: float, size: tuple[int, int]) -> Camera:
        middle = self.camera(0, size)
        turn = Rotation.from_rotvec(np.radians(-degrees) * middle.rotation[1]).as_matrix()
        return middle.moved(1, turn, self.pivot - turn @ self.pivot)

    def tour(self, frames: int, size: tuple[int, int]) -> list[Camera]:
        phase = np.arange(frames) / frames
        turns = 180 * phase - 90 if self.length > _ONE_WAY else 85 * np.sin(2 * np.pi * phase)
        return [self.camera(turn, size) for turn in turns]

    def facing(
        self, target: F64, normal: F64, pixel: float, side: int, rng: np.random.Generator
    ) -> tuple[Camera, float]:
        """A window on the target, in one of the photos that have it in frame."""
        showing = [camera for camera in self.cameras if camera.frames(target)] or self.cameras
        camera = showing[int(rng.integers(len(showing)))]
        focal = self.camera(0, (512, 512)).fx * self.pixel / pixel
        size = np.array([camera.width, camera.height]) * focal / camera.fx
        whole = camera.resized(*size.round().astype(int).clip(1).tolist())
        spot = np.nan_to_num(whole.project(target)[0]) - side / 2
        left, top = np.minimum(np.maximum(spot, 0), np.maximum(size - side, (size - side) / 2))
        return replace(whole, cx=whole.cx - left, cy=whole.cy - top, width=side, height=side), 0.0


def follow(cameras: Sequence[Camera], distances: F64, up: F64, spacing: float) -> Trail:
    """`distances` holds each camera's usual depth, or 0 to pass it over."""
    cameras = [_upright(camera, up) for camera, d in zip(cameras, distances, strict=True) if d > 0]
    distances = distances[distances > 0]
    eyes, turns = np.array([c.eye for c in cameras]), np.array([c.rotation for c in cameras])
    moves = np.linalg.norm(eyes - eyes[:, None], axis=2) / (distances + distances[:, None]) * 2
    flat = turns.reshape(-1, 9)
    steps = np.degrees(np.maximum(moves, np.arccos(((flat @ flat.T - 1) / 2).clip(-1, 1))))
    chains = [_chain(steps, start) for start in range(0, len(cameras), len(cameras) // 60 + 1)]
    chain, along = max(chains, key=lambda found: (len(found[0]), -round(found[1][-1])))

    knots = np.column_stack([eyes, turns[:, 0], turns[:, 2], distances])[chain]
    even = np.linspace(0, along[-1], _STOPS)
    stops = np.column_stack([np.interp(even, along, column) for column in knots.T])
    blur = min(max(0.6 * along[-1] / len(chain), 6) / max(along[-1], 1), 0.08) * _STOPS
    stops = gaussian_filter1d(stops, blur, axis=0, mode="nearest")
    frame = np.median(
        [
            (min(c.cx, c.width - c.cx) / c.fx, min(c.cy, c.height - c.cy) / c.fy)
            for c in (cameras[n] for n in chain)
        ],
        axis=0,
    ).clip(0.01)
    middle = stops[_STOPS // 2]
    return Trail(
        subject="scene",
        up=up,
        pivot=middle[:3] + unit(middle[6:9]) * middle[9],
        sweep=90.0,
        pixel=float(np.median(distances) * frame.min() / _MARGIN / 256),
        spacing=spacing,
        cameras=cameras,
        stops=stops,
        length=along[-1],
        frame=frame,
    )


def _chain(steps: F64, start: int) -> tuple[list[int], list[float]]:
    """Hop to the nearest camera not yet visited. Returns the cameras and the length up to each."""
    chain, along = [start], [0.0]
    while along[-1] < _LONGEST_TRAIL:
        ahead = steps[chain[-1]].copy()
        ahead[chain] = np.inf
        if ahead.min() > _LONGEST_STEP:
            break
        chain.append(int(ahead.argmin()))
        along.append(along[-1] + float(ahead.min()) + 1e-6)
    return chain, along


def _upright(camera: Camera, up: F64) -> Camera:
    """The same view, turned by quarters if the photo lies on its side or its head."""
    for _ in range(3):
        right, down, forward = camera.rotation @ up
        if -down >= abs(right) or abs(forward) > 0.85:
            break
        x, y, z = camera.cam_from_world
        lens = camera.fy, camera.fx, camera.cy, camera.width - camera.cx
        camera = Camera(np.stack([y, -x, z]), *lens, camera.height, camera.width)
    return camera
