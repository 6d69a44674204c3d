"""Making each shot an ideal pinhole photo of the working size."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from impasto.arrays import F32, F64
from impasto.errors import InputError
from impasto.formats.photos import Photo
from impasto.formats.pictures import as_srgb, opened
from impasto.geometry.camera import Camera
from impasto.outputs import atomic
from impasto.reconstruction.cloud import sampled
from impasto.reconstruction.project import Lens, Shot


def prepare(shot: Shot, stem: Path, side: int) -> tuple[Photo, F32 | None]:
    """Write the photo at `stem` plus a suffix. Also returns the shot's depth on its pixels."""
    stored = fitted(shot.camera, side)
    camera = _without_borders(stored, shot.lens)
    picture = np.asarray(_read(shot, (stored.width, stored.height)))
    depth = None
    if shot.depth:
        depth = np.nan_to_num(shot.depth(), posinf=0).clip(0).astype(np.float32)
        depth = sampled(depth, (stored.width, stored.height))
    if shot.lens.fisheye or any(shot.lens.coefficients):
        x, y = _sources(stored, shot.lens, camera)
        picture = cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        if depth is not None:
            depth = np.asarray(cv2.remap(depth, x, y, cv2.INTER_NEAREST), np.float32)
    return Photo(save(Image.fromarray(picture), stem), camera), depth


def fitted(camera: Camera, side: int) -> Camera:
    """With at most this many pixels on its longer side."""
    scale = min(side / max(camera.width, camera.height), 1)
    return camera.resized(max(round(camera.width * scale), 1), max(round(camera.height * scale), 1))


def save(picture: Image.Image, stem: Path) -> Path:
    """As a JPEG, unless there is a mask to keep."""
    masked = picture.mode == "RGBA" and np.asarray(picture.getchannel("A")).min() < 128
    path = stem.with_name(stem.name + (".png" if masked else ".jpg"))
    with atomic(path) as scratch:
        picture = picture if masked else picture.convert("RGB")
        picture.save(scratch, quality=96, subsampling=0, compress_level=1, icc_profile=None)
    return path


def _read(shot: Shot, size: tuple[int, int]) -> Image.Image:
    """Poses refer to the pixels as stored, unless only the upright ones have their shape."""
    wanted = shot.camera.width / shot.camera.height
    with opened(shot.picture) as file:
        file.draft(None, size)
        turned = abs(file.width / file.height / wanted - 1) > 0.02
        picture = as_srgb(ImageOps.exif_transpose(file) if turned else file)
    if abs(picture.width / picture.height / wanted - 1) > 0.02:
        raise InputError(
            f"{shot.picture}: does not have the shape of its camera, "
            f"{shot.camera.width} x {shot.camera.height}. Give the pictures that were posed."
        )
    alpha = picture.getchannel("A").resize(size)
    if shot.mask:
        with opened(shot.mask) as mask:
            kept = np.asarray(mask.convert("L").resize(size, Image.Resampling.NEAREST)) > 0
        alpha = Image.fromarray(np.asarray(alpha) * kept)
    picture = picture.convert("RGB").resize(size, Image.Resampling.LANCZOS)
    picture.putalpha(alpha)
    return picture


def _without_borders(stored: Camera, lens: Lens) -> Camera:
    """Zoomed in just enough for every undistorted pixel to come from the picture."""
    small = stored.resized(64, 64)
    for zoom in 1.005 ** np.arange(200):
        x, y = _sources(stored, lens, replace(small, fx=small.fx * zoom, fy=small.fy * zoom))
        slack_x, slack_y = stored.width / 130 - 0.5, stored.height / 130 - 0.5
        if min(x.min(), stored.width - 1 - x.max()) > slack_x and (
            min(y.min(), stored.height - 1 - y.max()) > slack_y
        ):
            break
    return replace(stored, fx=stored.fx * zoom, fy=stored.fy * zoom)


def _sources(stored: Camera, lens: Lens, ideal: Camera) -> tuple[F32, F32]:
    """The column and row [H, W] of the stored picture that each ideal pixel shows."""
    library, count = (cv2.fisheye, 4) if lens.fisheye else (cv2, 8)
    coefficients = np.pad(np.array(lens.coefficients, float), (0, count - len(lens.coefficients)))
    size = ideal.width, ideal.height
    x, y = library.initUndistortRectifyMap(
        _matrix(stored), coefficients, np.eye(3), _matrix(ideal), size, cv2.CV_32FC1
    )
    return x, y


def _matrix(camera: Camera) -> F64:
    """OpenCV puts pixel centres at whole numbers."""
    return np.array([[camera.fx, 0, camera.cx - 0.5], [0, camera.fy, camera.cy - 0.5], [0, 0, 1]])
