"""Where on a style's pattern each point lies.

The pattern is cast along whichever of three upright axes the surface faces most, and doubles in
size with each doubling of the distance from the tour. It depends on position alone, so it stays
put as the camera moves.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from impasto.arrays import F32, F64
from impasto.geometry import neighbors
from impasto.geometry.camera import perpendicular, unit
from impasto.rendering.layout import Layout

_NODE_PIXELS = 10.0
"""The spacing of the points at which the surface's direction is estimated."""
_NEIGHBORS = 20
_FAVOR = (0.8, 0.65, 1.0)
"""Of the axes right, down and forward. The tour sees the last most squarely."""
_SHARPNESS = 10
_PLANES = np.array([[2, 1], [0, 2], [0, 1]])
"""For each axis, the two others that run across and down the pattern."""


@dataclass(frozen=True, eq=False)
class Charts:
    places: Tensor
    """[N, J, 2], in pixels of a view. A point has several where one chart fades into another."""
    weights: Tensor
    """[N, J]. Their squares sum to 1, which keeps the contrast of unrelated patterns."""

    @classmethod
    def flat(cls, height: int, width: int) -> "Charts":
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        places = torch.stack([columns, rows], dim=2).view(-1, 1, 2).float()
        return cls(places, torch.ones(len(places), 1))

    @classmethod
    def on_surface(
        cls, positions: F32, layout: Layout, pixel: float, rng: np.random.Generator
    ) -> "Charts":
        frame = _upright_frame(layout).astype(np.float32)
        facing = torch.from_numpy(_facing(positions, frame, _NODE_PIXELS * pixel))
        octave = torch.from_numpy(_octaves(positions, layout))
        lower = octave.floor()
        upper_share = ((octave - lower - 0.6) / 0.1).clamp(0, 1)[:, None]
        shares, chosen = torch.cat([facing * (1 - upper_share), facing * upper_share], 1).topk(2)
        axes, octaves = chosen % 3, lower[:, None] + chosen // 3
        local = torch.from_numpy(positions @ frame.T / np.float32(pixel))
        places = local.gather(1, torch.from_numpy(_PLANES)[axes].flatten(1)).view(-1, 2, 2)
        shifts = torch.from_numpy(rng.uniform(0, 1000, (3, 2)).astype(np.float32))
        weights = torch.nn.functional.normalize(shares)
        return cls(places / 2 ** octaves[..., None] + shifts[axes], weights)

    def __getitem__(self, rows: Tensor) -> "Charts":
        return Charts(self.places.index_select(0, rows), self.weights.index_select(0, rows))

    def to(self, device: torch.device) -> "Charts":
        return Charts(self.places.to(device), self.weights.to(device))


def _upright_frame(layout: Layout) -> F64:
    """[3, 3]; its rows are right, down and forward, level, as from the front."""
    right = np.cross(layout.camera(0, (2, 2)).rotation[2], layout.up)
    right = unit(right) if np.linalg.norm(right) > 1e-6 else perpendicular(layout.up)
    return np.stack([right, -layout.up, np.cross(layout.up, right)])


def _facing(positions: F32, frame: F32, cell: float) -> F32:
    """[N, 3], each axis's share. It is smoothed, so that rough surface keeps to one axis."""
    nodes = positions[neighbors.thin(positions, cell)]
    if len(nodes) <= _NEIGHBORS:
        return np.tile(np.array([0, 0, 1], np.float32), (len(positions), 1))
    finder = neighbors.Finder(nodes)
    around = finder.nearest(nodes, _NEIGHBORS)[1]
    along = np.abs(neighbors.planes(nodes[around])[0] @ frame.T)
    along = along[around].mean(axis=1) * np.array(_FAVOR, np.float32)
    distances, nearest = finder.nearest(positions, 3, slack=0.5)
    closeness = 1 / (distances + 0.3 * cell)
    along = np.einsum("nk,nkc->nc", closeness, along[nearest])
    shares = (along / along.max(axis=1, keepdims=True).clip(1e-30)) ** _SHARPNESS + 1e-9
    return np.asarray(shares, np.float32)


def _octaves(positions: F32, layout: Layout) -> F32:
    """[N], how many doublings wider than usual a pixel of the tour is at each point."""
    cameras = [layout.camera(turn, (512, 512)) for turn in layout.turns(12)]
    eyes = np.array([camera.eye for camera in cameras], np.float32)
    distances = neighbors.Finder(eyes).nearest(positions, 1)[0][:, 0]
    return np.asarray(np.log2(np.maximum(distances / cameras[0].fx / layout.pixel, 1)), np.float32)
