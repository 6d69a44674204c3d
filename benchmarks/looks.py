"""Contact sheets of `paint`: 21 prompts and 10 paintings, on five kinds of capture.

Each result is scored on 16 of the measure's crops. Finished ones are kept and skipped next time. A
run that is cut short has still covered the captures and styles evenly. A GPU takes the batches of a
CPU here, so that the sheets stand for both.
"""

import json
from pathlib import Path

import numpy as np
from common import CAPTURES, main, table
from PIL import Image

import impasto
from impasto.devices import choose_device
from impasto.evaluation.style import RIVALS, mean_embedding, rank
from impasto.evaluation.views import CropPairs
from impasto.formats.pictures import write_picture
from impasto.methods.paint.recipe import Recipe
from impasto.options import DEFAULT_GUIDE, Viewing
from impasto.perception.content import luminance_correlation
from impasto.perception.guide import load_guide
from impasto.rendering.sheet import contact_sheet

PAINTINGS = (
    "degas_dance_foyer",
    "gauguin_tahiti",
    "great_wave",
    "kandinsky",
    "matisse_woman_with_hat",
    "mondrian",
    "monet_san_giorgio",
    "picabia_udnie",
    "the_scream",
    "vangogh_cafe",
)
STYLES = *RIVALS, *PAINTINGS


def front_view(capture: impasto.Capture, side: int = 400) -> np.ndarray:
    return next(capture.frames(capture.layout(Viewing()).tour(1, (side, side)))).as_bytes()


def judge(result: impasto.Restyled, prompt: str | None, count: int = 16) -> dict[str, float]:
    crops = CropPairs.from_captures(result.original, result, result.layout(Viewing()), count)
    scores = {"content": float(luminance_correlation(crops.styled, crops.original))}
    if prompt:
        guide = load_guide(DEFAULT_GUIDE, choose_device(None))
        seen = mean_embedding(crops.styled, guide)
        scores["style"] = float(seen @ guide.embed_texts([prompt])[0])
        scores["first"] = rank(seen, prompt, scores["style"], guide) == 1
    return scores


def run(data: Path, out: Path) -> None:
    captures = {name: impasto.load(data / path) for name, path in CAPTURES.items()}
    names, Recipe.on = list(captures), lambda recipe, _: recipe
    for turn in range(len(names)):
        for index, style in enumerate(STYLES):
            name = names[(turn + index) % len(names)]
            if not (record := out / f"{name}-{index}.json").exists():
                prompt = style if style in RIVALS else None
                image = None if prompt else data / f"styles/{style}.jpg"
                result = impasto.stylize(captures[name], text=prompt, image=image)
                write_picture(record.with_suffix(".png"), front_view(result))
                record.write_text(json.dumps(judge(result, prompt)))
    report(captures, out)


def report(captures: dict[str, impasto.Capture], out: Path) -> None:
    row = table("Capture", "Prompts", "Style", "First", "Content", "Paintings", "Content")
    for name in *captures, "*":
        records = [json.loads(path.read_text()) for path in out.glob(f"{name}-*.json")]
        texts, images = ([r for r in records if ("style" in r) == kind] for kind in (True, False))
        style, content = (f"{np.mean([r[k] for r in texts]):.3f}" for k in ("style", "content"))
        first, kept = sum(r["first"] for r in texts), np.mean([r["content"] for r in images])
        row(name.replace("*", "all"), len(texts), style, first, content, len(images), f"{kept:.3f}")
    for name, capture in captures.items():
        tiles = [("Original", front_view(capture))]
        for index, style in enumerate(STYLES):
            if (path := out / f"{name}-{index}.png").exists():
                tiles.append((style.replace("_", " "), np.asarray(Image.open(path))))
        write_picture(out / f"{name}.jpg", contact_sheet(tiles, 8))


if __name__ == "__main__":
    main(run)
