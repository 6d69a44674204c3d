"""The three qualities of `paint` side by side, through the API with the models loaded."""

import time
from pathlib import Path
from typing import get_args

from common import CAPTURES, main, table
from looks import front_view, judge

import impasto
from impasto.formats.pictures import write_picture
from impasto.options import Quality
from impasto.rendering.sheet import contact_sheet

PAIRS = {"lion": "a Byzantine gold mosaic", "beach": "Starry Night by Vincent van Gogh"}


def run(data: Path, out: Path) -> None:
    row, tiles = table("Capture", "Prompt", "Quality", "Style", "Content", "Seconds"), []
    for name, prompt in PAIRS.items():
        capture = impasto.load(data / CAPTURES[name])
        for quality in get_args(Quality):
            started = time.perf_counter()
            result = impasto.stylize(capture, text=prompt, quality=quality)
            seconds, scores = time.perf_counter() - started, judge(result, prompt, 64)
            row(
                name,
                prompt,
                quality,
                *(f"{scores[k]:.3f}" for k in ("style", "content")),
                f"{seconds:.0f}",
            )
            tiles.append((quality, front_view(result, 1000)[200:800, 200:800]))
    write_picture(out / "quality.jpg", contact_sheet(tiles, 3))


if __name__ == "__main__":
    main(run)
