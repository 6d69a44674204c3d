"""A first result that needs no file of one's own."""

from pathlib import Path
from typing import Any

from impasto.api.inputs import PathInput, load
from impasto.api.restyle import stylize
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, Progress, ignore
from impasto.synthetic.island import island

_POINTS = 600_000
_PROMPT = "Starry Night by Vincent van Gogh"


def demo(
    output: PathInput = "impasto-demo",
    *,
    text: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore,
    **options: Any,
) -> list[Path]:
    """Generate an island and restyle it. Returns the two 3D files, the sheet and the video."""
    text = _PROMPT if text is None else text
    names = "island.ply", "island-styled.ply", "sheet.png", "tour.mp4"
    paths = original, styled, preview, video = [Path(output, name) for name in names]
    check_outputs(paths, overwrite=overwrite)
    on_progress(Progress("Generating the island", 0, 1))
    capture = load(island().points(_POINTS))
    stylize(
        capture,
        text=text,
        output=styled,
        preview=preview,
        video=video,
        overwrite=overwrite,
        on_progress=on_progress,
        **options,
    )
    capture.save(original, overwrite=overwrite)
    return paths
