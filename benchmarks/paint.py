"""`paint` through the command line, beside CLIPstyler's recipe for one 2D view.

Each run is a fresh process, timed from start to exit, and is judged from the file that it wrote.
The recipe is 12,800 crops of 49 tokens, forward and backward, through the same guide in
`transformers`. Its time is extrapolated from a batch of 64 just before each run.
"""

import time
from pathlib import Path

import torch
import transformers
from common import CAPTURES, main, table, timed

import impasto
from impasto.devices import fast_dtype
from impasto.options import DEFAULT_GUIDE
from impasto.perception import hub

PROMPTS = (
    "carved jade",
    "a patchwork quilt",
    "gingerbread with white icing",
    "rusted iron with peeling paint",
    "a coral reef",
)
"""One for each capture. None is among the 21."""
_RECIPE_CROPS = 200 * 64


def plain_tower(device: torch.device) -> transformers.SiglipVisionModel:
    folder = hub.fetch(DEFAULT_GUIDE, "config.json").parent
    tower = transformers.SiglipVisionModel.from_pretrained(folder, dtype=fast_dtype(device))
    return tower.to(device).requires_grad_(False)


def time_recipe(tower: transformers.SiglipVisionModel, batches: int = 2) -> float:
    """From the quickest batch."""
    times = []
    for _ in range(batches):
        crops = torch.rand(64, 3, 112, 112).to(tower.device, tower.dtype).requires_grad_()
        started = time.perf_counter()
        tower(crops, interpolate_pos_encoding=True)[1][:, 0].sum().backward()
        crops.grad.sum().item()  # Waits for a GPU.
        times.append(time.perf_counter() - started)
    return min(times) * _RECIPE_CROPS / 64


def run(data: Path, out: Path) -> None:
    tower = plain_tower(torch.device("cpu"))
    row = table(
        *("Capture", "Prompt", "Style", "Rank", "Content", "DINOv2", "Short", "Long"),
        *("Peak GB", "Seconds", "Recipe, s", "Ratio"),
    )
    for (name, path), prompt in zip(CAPTURES.items(), PROMPTS, strict=True):
        source, recipe = data / path, time_recipe(tower)
        output = out / f"{name}{source.suffix}"
        used = timed(
            "-m", "impasto", "stylize", source, "--text", prompt, "-o", output, "--overwrite"
        )
        report = impasto.evaluate(source, output, text=prompt)
        new, old = report.consistency, report.original_consistency
        row(
            *(name, prompt, f"{report.style_score:.3f}", report.style_rank),
            *(f"{report.content:.3f}", f"{report.self_similarity:.2f}"),
            *(f"{new.short:.3f} ({old.short:.3f})", f"{new.long:.3f} ({old.long:.3f})"),
            *(f"{used['gigabytes']:.1f}", f"{used['seconds']:.1f}", f"{recipe:.0f}"),
            f"{recipe / used['seconds']:.0f}",
        )


if __name__ == "__main__":
    main(run)
