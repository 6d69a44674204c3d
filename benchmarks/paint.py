"""Looks, scores, speed and memory of `paint` at its defaults, through the command line.

    python benchmarks/paint.py DATA_FOLDER [--out runs/paint] [--captures lion ...] [--all]

Each run is a fresh process, timed from start to exit, and is judged from the file that it wrote.
Finished runs are kept in OUT/runs.jsonl and skipped next time. Needs Linux, for peak memory.
"""

import argparse
import json
import os
import time
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
import transformers
from common import CAPTURES, machine, timed

import impasto
from impasto.evaluation.style import RIVALS
from impasto.formats.pictures import write_picture
from impasto.methods.stage import choose_stage
from impasto.options import DEFAULT_GUIDE, Options
from impasto.perception import hub
from impasto.perception.guide import load_guide
from impasto.rendering.sheet import contact_sheet

UNLISTED = (
    "carved jade",
    "a patchwork quilt",
    "gingerbread with white icing",
    "rusted iron with peeling paint",
    "a coral reef",
    "autumn leaves",
)
PICTURES = "great_wave.jpg", "the_scream.jpg", "picabia_udnie.jpg"
SHARES = {"lion": 0, "kitchen": 1, "beach": 2, "office": 1}
"""Without --all, a capture gets every ninth style of each list from here, so none is picked."""
RECIPE_CROPS = 200 * 64
"""CLIPstyler's recipe for one picture."""


def time_recipe() -> dict[str, float]:
    """Seconds that the recipe's crops would take, extrapolated from the quicker of two batches."""
    guide = load_guide(DEFAULT_GUIDE, torch.device("cpu"))
    folder = hub.fetch(DEFAULT_GUIDE, "config.json").parent
    stock = transformers.SiglipVisionModel.from_pretrained(folder, dtype=guide.dtype)
    stock.requires_grad_(False)
    towers = {
        "transformers": lambda x: stock(x.to(guide.dtype), interpolate_pos_encoding=True)[1],
        "impasto": guide.embed_pictures,
    }
    seconds = {}
    for name, tower in towers.items():
        times = []
        for _ in range(2):
            started = time.perf_counter()
            tower(torch.rand(64, 3, 112, 112, requires_grad=True))[:, 0].sum().backward()
            times.append(time.perf_counter() - started)
        seconds[name] = min(times) * RECIPE_CROPS / 64
    return seconds


def share_seen(capture: impasto.Capture) -> float:
    """Of all the file's points, not only those that the fit keeps."""
    views = choose_stage(capture, Options(), np.random.default_rng(0)).views
    surface, seen = capture.surface, np.zeros(len(capture.surface.rows), bool)
    for view, near in zip(views.projections, views.nears, strict=True):
        seen |= surface.visible(
            view.camera, surface.project(view.camera, near=near).depth, near=near
        )
    return float(seen.mean())


def front_view(capture: impasto.Capture, original: impasto.Capture) -> np.ndarray:
    return next(capture.frames(original.layout(Options()).tour(1, (400, 400)))).as_bytes()


def summarize(runs: list[dict]) -> None:
    print("| Capture | Styles | Runs | Style | Unstyled | First | Content | DINOv2 ", end="")
    print("| Short | Long | Unstyled short | Unstyled long | Seconds | Peak GB |")
    print("|---" * 14 + "|")
    for group in dict.fromkeys(run["group"] for run in runs):
        for name in [*dict.fromkeys(run["capture"] for run in runs), "all"]:
            rows = [r for r in runs if r["group"] == group and name in (r["capture"], "all")]
            if not rows:
                continue

            def mean(key: str, part: str | None = None, rows: list[dict] = rows) -> str:
                return f"{np.mean([r[key][part] if part else r[key] for r in rows]):.3f}"

            cells = [name, group, len(rows), mean("style_score"), mean("original_style_score")]
            cells += [
                sum(r["style_rank"] == 1 for r in rows),
                mean("content"),
                mean("self_similarity"),
            ]
            cells += [
                mean(k, p)
                for k in ("consistency", "original_consistency")
                for p in ("short", "long")
            ]
            cells += [f"{float(mean('seconds')):.1f}", f"{max(r['gigabytes'] for r in rows):.2f}"]
            print("| " + " | ".join(map(str, cells)) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/paint"))
    parser.add_argument("--captures", nargs="+", default=["lion", "kitchen", "beach"])
    parser.add_argument("--all", action="store_true", help="every style on every capture")
    parser.add_argument("--groups", nargs="+", default=["listed", "unlisted", "pictures"])
    arguments = parser.parse_args()
    out, log = arguments.out, arguments.out / "runs.jsonl"
    sources = {name: arguments.data / path for name, path in CAPTURES.items()}
    runs = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    pictures = [os.fspath(arguments.data / "styles" / name) for name in PICTURES]
    groups = {"listed": RIVALS, "unlisted": UNLISTED, "pictures": pictures}

    print(machine())
    for name in arguments.captures:
        original = impasto.load(sources[name])
        recipe = time_recipe()
        tiles = [("Original", front_view(original, original))]
        for group in arguments.groups:
            styles = list(enumerate(groups[group]))
            for index, style in styles if arguments.all else styles[SHARES[name] :: 9]:
                flag = "image" if group == "pictures" else "text"
                output = out / f"{name}-{group}-{index}{sources[name].suffix}"
                if not any((run["capture"], run["style"]) == (name, style) for run in runs):
                    run = {"capture": name, "group": group, "style": style, "recipe": recipe}
                    run |= timed(
                        "-m",
                        "impasto",
                        "stylize",
                        sources[name],
                        f"--{flag}",
                        style,
                        "-o",
                        output,
                        "--overwrite",
                    )
                    runs.append(run | asdict(impasto.evaluate(original, output, **{flag: style})))
                    log.write_text("".join(json.dumps(run) + "\n" for run in runs))
                tiles.append((Path(style).name, front_view(impasto.load(output), original)))
        write_picture(out / f"{name}.jpg", contact_sheet(tiles, 4))
        print(f"{name}: fitting views see {share_seen(original):.1%} of the points", flush=True)

    summarize(runs)
    texts = [run for run in runs if run["group"] != "pictures"]
    seconds = np.mean([run["seconds"] for run in texts])
    for tower in texts[0]["recipe"]:
        recipe = np.mean([run["recipe"][tower] for run in texts])
        print(
            f"CLIPstyler's recipe through the {tower} tower: {recipe:.0f} s (extrapolated), "
            f"{recipe / seconds:.1f} times {seconds:.1f} s"
        )


if __name__ == "__main__":
    main()
