"""The fixed views and crops on which results are judged. No fit uses these cameras."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import uniform_filter
from torch import Tensor

from impasto.arrays import F64
from impasto.capture import Capture
from impasto.geometry.camera import Camera
from impasto.rendering.layout import Layout
from impasto.rendering.surface import Frame

SIZE = (512, 512)
CROP = 128
_VIEWS = 6
_GREY = (0.5, 0.5, 0.5)
"""A neutral backdrop, whose edge with the subject adds least to the content measure."""


def draw(capture: Capture, cameras: list[Camera], origin: F64) -> list[Frame]:
    """Through cameras that stand about `origin`, which may not be this capture's own."""
    moved = [camera.translated(origin - capture.origin) for camera in cameras]
    return list(capture.frames(moved, backdrop=_GREY))


@dataclass(frozen=True, eq=False)
class CropPairs:
    original: Tensor
    """[B, 3, 128, 128]."""
    styled: Tensor

    @classmethod
    def from_captures(
        cls, original: Capture, styled: Capture, layout: Layout, count: int = 64
    ) -> "CropPairs":
        """Crops that are at least 95% surface, or as near to that as the subject allows."""
        cameras = [layout.camera(turn, SIZE, rise=3) for turn in layout.turns(_VIEWS)]
        before, after = (draw(capture, cameras, original.origin) for capture in (original, styled))
        inner = slice(CROP // 2, SIZE[0] - CROP // 2 + 1)
        covered = np.stack([uniform_filter(frame.coverage, CROP)[inner, inner] for frame in after])
        places = np.argwhere(covered >= min(0.95, 0.95 * covered.max()))
        chosen = np.random.default_rng(0).choice(places, count)

        def cut(frames: list[Frame]) -> Tensor:
            crops = [frames[view].colors[y : y + CROP, x : x + CROP] for view, y, x in chosen]
            return torch.from_numpy(np.stack(crops)).permute(0, 3, 1, 2).clamp(0, 1)

        return cls(cut(before), cut(after))
