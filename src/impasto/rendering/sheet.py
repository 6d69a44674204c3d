"""Rows of pictures with captions, as one picture."""

import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from impasto.arrays import U8
from impasto.rendering.surface import BACKDROP

_BAR, _TEXT = 36, 20


def sheet(rows: Sequence[tuple[str, Sequence[U8]]]) -> U8:
    """Each row is a caption and pictures [H, W, 3] of one size."""
    strips = []
    for caption, pictures in rows:
        strip = np.hstack(pictures)
        bar = Image.new("RGB", (strip.shape[1], _BAR), tuple(round(255 * c) for c in BACKDROP))
        line = textwrap.shorten(caption, max(2 * bar.width // _TEXT - 4, 8), placeholder="...")
        font = ImageFont.load_default(_TEXT)
        ImageDraw.Draw(bar).text((12, _BAR // 2), line, (225, 225, 225), font, anchor="lm")
        strips += [np.asarray(bar), strip]
    return np.vstack(strips)
