"""The sizes of the network. The defaults are the paper's, where it states them (section 6)."""

from dataclasses import dataclass
from typing import Literal

from impasto.errors import InputError

STRIDE = 4
"""The encoder's third map, and so the feature cloud, is this many times coarser than a view."""
LARGEST_STEP = 32
"""Sides that are a multiple of this suit every decoder."""


@dataclass(frozen=True)
class Architecture:
    guide: str = "openai/clip-vit-base-patch32"
    encoder: str = "vgg19"
    templates: int = 79
    """The sentences that a prompt is put in, to give it a covariance."""
    compressed: int = 64
    matrix_rank: int = 0
    """The rank of the layers that turn covariances into matrices. 0 is full."""
    global_widths: tuple[int, ...] = (512, 1024)
    """The layers of the global branch. With none, there is no global feature."""
    summary: int = 4096
    """The points from which a cloud's mean, covariance and global feature are taken."""
    nearest: int = 32
    """K, the points that the z-buffer keeps for a pixel."""
    widths: tuple[int, ...] = (64, 128, 256, 256, 256)
    """The U-Net's channels at full size, half size and so on."""
    upsampling: Literal["transposed", "bilinear"] = "transposed"
    pattern: int = 0
    """The side of each style's pattern in texels. With 0 the decoder sees features alone."""

    def __post_init__(self) -> None:
        sizes = self.compressed, self.summary, self.nearest, *self.widths, *self.global_widths
        rules = {
            "model.templates must be from 2 to 79": 2 <= self.templates <= 79,
            "model.widths must have 3 to 6 entries": 3 <= len(self.widths) <= 6,
            "the model's sizes must be positive": min(sizes) >= 1 and self.matrix_rank >= 0,
            "model.pattern must be 0 or a multiple of 32": self.pattern >= 0
            and self.pattern % 32 == 0,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"{rule}. Correct it.")
