"""The sky: telling it from walls, though stereo can measure neither, and where to put it."""

from collections.abc import Callable

import cv2
import numpy as np

from impasto.arrays import F32, F64, U8, Mask
from impasto.geometry.camera import Camera, unit


def find_sky(picture: U8, depth: F32, camera: Camera, up: F64) -> Mask:
    """[H, W]: large blue or white regions above the horizon that run out of the picture."""
    soft = cv2.blur(picture, (3, 3)).astype(np.float32)
    red, green, blue = soft.transpose(2, 0, 1)
    above = rise(camera, up) > -0.03
    airy = above & (blue > 130) & (blue >= green - 6) & ((blue > red + 12) | (blue > 190))
    airy &= blue >= red - 6
    if not airy.any():
        return np.asarray(airy)
    change = cv2.morphologyEx(soft, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(axis=2)
    smooth = airy & (change < 7)
    count, labels = cv2.connectedComponents(smooth.astype(np.uint8), connectivity=4)
    sizes = np.bincount(labels.ravel(), minlength=count)
    measured = np.bincount(labels[depth > 0], minlength=count)
    rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    regions = (sizes > 0.003 * depth.size) & (measured < 0.4 * sizes) & np.isin(range(count), rim)
    regions[0] = False
    sky = regions[labels]
    # Stereo lends a roof's depth to the sky beside it. So the sky takes all that has its colour.
    share = cv2.blur(sky.astype(np.float32), (41, 41))
    usual = cv2.blur(soft * sky[..., None], (41, 41)) / np.maximum(share, 1e-3)[..., None]
    alike = (share > 0.02) & (np.abs(picture - usual).max(axis=2) < 22)
    # Clouds have texture but no depth.
    _, labels = cv2.connectedComponents((sky | alike | airy & (depth == 0)).astype(np.uint8))
    return np.asarray(np.isin(labels, np.unique(labels[sky])) & (labels > 0))


def rise(camera: Camera, up: F64) -> F32:
    """[H, W], the sine of each pixel's angle above the horizon."""
    return _smooth_map(camera, lambda rays: unit(rays) @ up)


def dome_depth(camera: Camera, center: F64, radius: float) -> F32:
    """[H, W], of a sphere that the camera is inside."""
    offset = camera.eye - center

    def depth(rays: F64) -> F64:
        a, b = (rays * rays).sum(axis=2), rays @ offset
        return np.asarray((np.sqrt(b * b - a * (offset @ offset - radius**2)) - b) / a)

    return _smooth_map(camera, depth)


def _smooth_map(camera: Camera, of_rays: Callable[[F64], F64]) -> F32:
    values = of_rays(camera.resized(96, 96).pixel_rays()).astype(np.float32)
    return np.asarray(cv2.resize(values, (camera.width, camera.height)), np.float32)
