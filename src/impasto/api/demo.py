"""A first result that needs no file of one's own."""

from pathlib import Path
from typing import Any

import numpy as np

from impasto.api import show
from impasto.api.inputs import PathInput, load
from impasto.api.restyle import stylize
from impasto.arrays import F32
from impasto.capture import Capture
from impasto.options import Options
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, Progress, ignore
from impasto.synthetic.island import island

_POINTS = 600_000
_PAINTED, _TRAINED = "Starry Night by Vincent van Gogh", "frozen ice and frost crystals"
_SUNSET = (0.1, 0.06, 0.25), (0.42, 0.14, 0.42), (0.88, 0.33, 0.3), (1, 0.65, 0.3), (1, 0.93, 0.7)


def demo(
    output: PathInput = "impasto-demo",
    *,
    text: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore,
    **options: Any,
) -> list[Path]:
    """Generate an island and restyle it by each method. `text` is the style for paint.

    Returns the four 3D files, the sheet and the video.
    """
    text, chosen = _PAINTED if text is None else text, Options(**options)
    styles: dict[str, tuple[str, dict[str, Any]]] = {
        "paint": (text, {"text": text}),
        "clip3dstyler": (_TRAINED, {"text": _TRAINED}),
        "psnet": ("the colours of a sunset", {"image": _sunset()}),
    }
    names = "island.ply", *(f"island-{method}.ply" for method in styles), "sheet.png", "tour.mp4"
    paths = original, *files, sheet, video = [Path(output, name) for name in names]
    check_outputs(paths, overwrite=overwrite)
    on_progress(Progress("Generating the island", 0, 1))
    capture = demo_island()
    results = []
    for (method, (caption, style)), file in zip(styles.items(), files, strict=True):
        style.update(options, method=method)
        result = stylize(
            capture, output=file, overwrite=overwrite, on_progress=on_progress, **style
        )
        results.append((f"{method}: {caption}", result))
    capture.save(original, overwrite=overwrite)
    show.write_preview(sheet, results, chosen)
    show.render(results[0][1], video, overwrite=overwrite, on_progress=on_progress)
    return paths


def demo_island() -> Capture:
    """With colours in 8 bits and positions in float32, as island.ply has them."""
    points = island().points(_POINTS)
    assert points.colors is not None
    return load(points.positions.astype(np.float32), np.rint(255 * points.colors).astype(np.uint8))


def _sunset() -> F32:
    """A picture [64, 64, 3] that runs from night to glare."""
    steps = np.linspace(0, len(_SUNSET) - 1, 64 * 64)
    channels = [np.interp(steps, range(len(_SUNSET)), stops) for stops in np.transpose(_SUNSET)]
    return np.stack(channels, axis=1, dtype=np.float32).reshape(64, 64, 3)
