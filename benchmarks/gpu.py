"""`paint` and `clip3dstyler` on a GPU, beside CLIPstyler's recipe for one 2D view on the same one.

Cold is the whole command. Warm is a call of the API on a loaded capture, after another prompt.
Results are scored on 16 crops. Decoded views are those of a tour, from camera to bytes in memory.
"""

import time
import timeit
from functools import partial
from pathlib import Path

import torch
from common import CAPTURES, main, table, timed
from looks import judge
from paint import PROMPTS, plain_tower, time_recipe

import impasto
from impasto.api.mixtures import load_style
from impasto.evaluation.style import RIVALS
from impasto.methods.clip3dstyler import Decoded
from impasto.methods.clip3dstyler.lifting import padded

_SIZE, _FRAMES = (1920, 1080), 120


def paint(data: Path, out: Path, captures: dict[str, impasto.Capture]) -> None:
    recipe = time_recipe(plain_tower(torch.device("cuda")), batches=20)
    print(f"\nCLIPstyler's recipe: {recipe:.1f} s")
    row = table("Capture", "Prompt", "Style", "First", "Content", "Warm, s", "A picture, s")
    for (name, capture), prompt in zip(captures.items(), PROMPTS, strict=True):
        impasto.stylize(
            capture, text=RIVALS[0], image=data / "styles/mondrian.jpg", quality="draft"
        )
        started = time.perf_counter()
        result = impasto.stylize(capture, text=prompt)
        seconds, scores = time.perf_counter() - started, judge(result, prompt)
        work = partial(impasto.stylize, capture, image=data / "styles/great_wave.jpg")
        row(
            *(name, prompt, f"{scores['style']:.3f}", scores["first"], f"{scores['content']:.3f}"),
            *(f"{seconds:.1f}", f"{timeit.timeit(work, number=1):.1f}"),
        )
    command = "stylize", data / CAPTURES["lion"], "--text", PROMPTS[0], "--overwrite"
    cold = timed("-m", "impasto", *command, "-o", out / "lion.laz")["seconds"]
    bare = timed("-c", "import torch; torch.ones(1).cuda()")["seconds"]
    print(f"\nCold, on the lion: {cold:.1f} s. Starting PyTorch and CUDA alone: {bare:.1f} s")


def decode(capture: impasto.Capture) -> tuple[str, ...]:
    options = impasto.Options(method="clip3dstyler")
    style = partial(impasto.stylize, capture, text=RIVALS[0], **vars(options))
    baked = min(timeit.repeat(style, number=1, repeat=2))
    decoded = Decoded(capture, load_style(RIVALS[0]), options)
    cameras, projector = capture.layout(options).tour(_FRAMES, _SIZE), decoded.prepared.projector
    view = projector.view(projector.stage.surface.project(padded(cameras[0]))).to(decoded.device)
    alone = min(timeit.repeat(lambda: decoded.decode(view).sum().item(), number=1, repeat=10))
    tour = timeit.timeit(lambda: [f.as_bytes().size for f in decoded.frames(cameras)], number=1)
    return f"{baked:.2f}", f"{_FRAMES / tour:.0f}", f"{1 / alone:.0f}"


def run(data: Path, out: Path) -> None:
    if not torch.cuda.is_available():
        print("There is no GPU here.")
        return
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    captures = {name: impasto.load(data / path) for name, path in CAPTURES.items()}
    paint(data, out, captures)
    row = table("Capture", "A shipped style, s", "1080p frames a second", "The network alone")
    for name in "lion", "beach":
        row(name, *decode(captures[name]))


if __name__ == "__main__":
    main(run)
