"""The projector of section 3.3: each pixel composites the K nearest points that touch it."""

import numpy as np
import torch

from impasto.arrays import F32, F64, I32
from impasto.geometry.camera import Camera
from impasto.jit import kernel
from impasto.sparse import Sparse

_RADIUS, _LARGEST_RADIUS = 1.5, 8.0
"""In pixels. A point grows beyond the first where its neighbours are far from it."""


def project_nearest(
    positions: F32, radii: F32, camera: Camera, count: int, *, near: float = 0.0
) -> Sparse:
    """[H W, N]. A row sums to 1, or to 0 where no point is seen."""
    pixels, depths = camera.project(positions)
    shape = camera.height, camera.width, count
    columns, weights = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
    _keep_nearest(pixels - 0.5, depths, radii * np.float32(camera.fy), near, columns, weights)
    _composite(weights.reshape(-1, count))
    return Sparse(
        torch.from_numpy(columns).flatten(0, 1),
        torch.from_numpy(weights).flatten(0, 1),
        len(positions),
    )


@kernel
def _keep_nearest(
    pixels: F64, depths: F64, sizes: F32, near: float, columns: I32, alphas: F32
) -> None:
    """Fill each pixel's slots in order of depth, with opacities 1 - distance / radius."""
    height, width, count = columns.shape
    buffer = np.full(columns.shape, np.inf, np.float32)
    for n in range(len(depths)):
        u, v, z = pixels[n, 0], pixels[n, 1], depths[n]
        if not z > near:
            continue
        radius = min(max(sizes[n] / z + 0.5, _RADIUS), _LARGEST_RADIUS)
        if not (-radius < u < width + radius and -radius < v < height + radius):
            continue
        for y in range(max(int(np.ceil(v - radius)), 0), min(int(v + radius) + 1, height)):
            for x in range(max(int(np.ceil(u - radius)), 0), min(int(u + radius) + 1, width)):
                slot = count - 1
                alpha = 1 - np.sqrt((x - u) ** 2 + (y - v) ** 2) / radius
                if alpha <= 0 or z >= buffer[y, x, slot]:
                    continue
                while slot and buffer[y, x, slot - 1] > z:
                    buffer[y, x, slot] = buffer[y, x, slot - 1]
                    columns[y, x, slot] = columns[y, x, slot - 1]
                    alphas[y, x, slot] = alphas[y, x, slot - 1]
                    slot -= 1
                buffer[y, x, slot], columns[y, x, slot], alphas[y, x, slot] = z, n, alpha


@kernel
def _composite(alphas: F32) -> None:
    """Turn rows of opacities, front to back, into weights."""
    for row in alphas:
        clear = 1.0
        for slot in range(len(row)):
            row[slot], clear = clear * row[slot], clear * (1 - row[slot])
        if clear < 1:
            row /= np.float32(1 - clear)
