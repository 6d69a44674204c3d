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


def contact_sheet(tiles: Sequence[tuple[str, U8]], columns: int) -> U8:
    """Pictures of one size in a grid, each under its own caption."""
    cells = [sheet([(caption, [picture])]) for caption, picture in tiles]
    columns = min(columns, len(cells))
    cells += [np.broadcast_to(cells[0][0, 0], cells[0].shape)] * (-len(cells) % columns)
    return np.vstack([np.hstack(cells[n : n + columns]) for n in range(0, len(cells), columns)])
