"""The random crops of equation 4, with their perspective augmentation."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.arrays import F64
from impasto.devices import sent
from impasto.training.clip3dstyler.recipe import Patches

_CORNERS = np.array([[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]])


def draw_patches(pictures: Tensor, patches: Patches, side: int, rng: np.random.Generator) -> Tensor:
    """Square pictures [B, 3, H, H] to [B N, 3, side, side].

    Each corner of a crop moves inwards by up to `distortion` of half its side, so that a patch
    shows nothing but the picture.
    """
    shape, (least, most) = (len(pictures), patches.count), patches.sizes
    halves = rng.uniform(least, most, (*shape, 1, 1)).clip(max=pictures.shape[-1])
    halves /= pictures.shape[-1]
    centers = rng.uniform(-1, 1, (*shape, 1, 2)) * (1 - halves)
    corners = centers + halves * _CORNERS * (1 - rng.uniform(0, patches.distortion, (*shape, 4, 2)))
    matrices = sent(homographies(corners), pictures.device).to(pictures.dtype)
    steps = (torch.arange(side, device=pictures.device) * 2 + 1) / side - 1
    x, y = torch.meshgrid(steps, steps, indexing="xy")
    mapped = torch.stack([x, y, torch.ones_like(x)], dim=2).flatten(0, 1) @ matrices.mT
    grid = mapped[..., :2] / mapped[..., 2:]
    drawn = F.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
    return drawn.transpose(1, 2).reshape(-1, pictures.shape[1], side, side)


def homographies(corners: F64) -> F64:
    """[..., 3, 3], which take the corners of the square -1..1 to these [..., 4, 2]."""
    square = np.broadcast_to(np.column_stack([_CORNERS, np.ones(4)]), (*corners.shape[:-1], 3))
    zeros = np.zeros_like(square)
    across = np.concatenate([square, zeros, -corners[..., :1] * _CORNERS], axis=-1)
    down = np.concatenate([zeros, square, -corners[..., 1:] * _CORNERS], axis=-1)
    targets = np.concatenate([corners[..., :1], corners[..., 1:]], axis=-2)
    entries = np.linalg.solve(np.concatenate([across, down], axis=-2), targets)[..., 0]
    entries = np.concatenate([entries, np.ones_like(entries[..., :1])], axis=-1)
    return np.asarray(entries.reshape(*entries.shape[:-1], 3, 3), np.float64)
