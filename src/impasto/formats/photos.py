"""Photographs whose cameras are known."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from impasto.arrays import U8, Mask
from impasto.formats.pictures import opened
from impasto.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class Photo:
    """Free of lens distortion, and of its camera's size."""

    path: Path
    camera: Camera

    def read(self) -> U8:
        """[H, W, 3], sRGB."""
        with opened(self.path) as picture:
            return np.array(picture.convert("RGB"))

    def mask(self) -> Mask:
        """[H, W], false where the picture is transparent."""
        with opened(self.path) as picture:
            if picture.mode != "RGBA":
                return np.ones((picture.height, picture.width), np.bool_)
            return np.asarray(picture.getchannel("A")) > 127
