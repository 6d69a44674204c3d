"""CLIP3Dstyler on four unseen scenes, as the paper's Tables 1 to 4, with its speed and a gallery.

    python benchmarks/clip3dstyler.py DATA_FOLDER [--parts baked ...] [--all]

Without --all, the baked file is judged with each prompt on two scenes, and the slower rows take a
fixed sample of those pairs. Finished runs are kept in OUT/runs.jsonl and skipped next time.
"""

import argparse
import json
import subprocess
import sys
import time
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from common import machine

import impasto
from impasto.api.mixtures import load_style
from impasto.api.scenes import open_scene
from impasto.devices import mixed_precision
from impasto.evaluation import consistency
from impasto.evaluation.style import RIVALS, mean_embedding, rank
from impasto.evaluation.views import CropPairs, draw
from impasto.formats.pictures import write_picture
from impasto.methods.clip3dstyler import Decoded
from impasto.methods.clip3dstyler.cloud import View
from impasto.methods.clip3dstyler.decoded import as_frame
from impasto.methods.clip3dstyler.lifting import flat_cloud
from impasto.methods.clip3dstyler.templates import embed_prompts
from impasto.methods.clip3dstyler.weights import Model, open_model
from impasto.options import DEFAULT_GUIDE, Options
from impasto.perception.content import luminance_correlation
from impasto.perception.encoder import load_encoder
from impasto.perception.guide import load_guide
from impasto.rendering.sheet import contact_sheet
from impasto.training import clip3dstyler as training
from impasto.training.recipes import read_recipe

CPU = torch.device("cpu")
RECIPES = Path(__file__).resolve().parents[1] / "recipes"
SCENES = "fountain_p11", "sceaux_castle", "llff_fern", "redkitchen_rgbd"
EVERY = [(scene, prompt) for scene in SCENES for prompt in RIVALS]
HALF = [(SCENES[(n + k) % 4], prompt) for n, prompt in enumerate(RIVALS) for k in (0, 2)]
"""Each prompt on two scenes."""
SAMPLE = HALF[::6]
"""Every third prompt, with the scenes in turn."""
PAINTED = [SAMPLE[0], *SAMPLE[2:4]]
PAINTINGS = {SAMPLE[0]: "starry_night.jpg"}
ABLATIONS = {
    "full": {},
    "no global feature": {"model": {"global_widths": ()}},
    "no divergence loss": {"losses": {"divergence": 0.0}},
    "equation 6 as written": {"losses": {"disparity": "written"}},
}
ABLATION_STYLES, ABLATION_STEPS = (0, 3, 6, 10), 150
"""Three kinds of painting, which are easily mixed up, and one other style."""
REWORDED = (
    "in the style of van Gogh's Starry Night",
    "a Japanese woodcut print",
    "a watercolour illustration",
    "a sketch drawn in pencil",
    "a cathedral's stained-glass windows",
    "hot flowing lava",
    "frosty and icy",
    "a wall of graffiti",
)
"""Untrained wordings of trained styles."""
FOREIGN = (
    "gingerbread with white icing",
    "zebra stripes",
    "a painting by Piet Mondrian",
    "pink cherry blossom",
    "made of Lego bricks",
    "a Persian carpet",
    "a red crayon drawing",
    "pixel art",
)


class FrameByFrame:
    """The 2D baseline: render, then give each frame to the same network as a flat picture."""

    def __init__(self, capture: impasto.Capture, text: str, model: Model) -> None:
        self.capture, self.origin = capture, capture.origin
        self.network, self.prompts = model.network, model.read_prompt(text)

    def frames(self, cameras, *, backdrop):
        sizes = self.network.model
        encoder = load_encoder(sizes.encoder, CPU)
        for camera in cameras:
            frame = next(self.capture.frames([camera], backdrop=backdrop))
            picture = torch.from_numpy(frame.colors).permute(2, 0, 1)
            cloud = flat_cloud(picture, encoder, sizes, np.random.default_rng(0))
            with mixed_precision(CPU):
                styled = self.network([cloud], [View.flat(*picture.shape[1:])], self.prompts)[0]
            yield as_frame(styled, frame, camera, backdrop)


class Benchmark:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.data, self.out, self.folder = arguments.data.resolve(), arguments.out, arguments.scenes
        self.weights, self.log = arguments.weights, arguments.out / "runs.jsonl"
        self.pairs, self.current = EVERY if arguments.all else HALF, SCENES[0]
        self.sample = EVERY if arguments.all else SAMPLE
        self.painted = EVERY if arguments.all else PAINTED
        self.out.mkdir(parents=True, exist_ok=True)
        lines = self.log.read_text().splitlines() if self.log.exists() else []
        self.runs = [json.loads(line) for line in lines]

    def scene(self, name: str) -> impasto.Capture:
        if not (self.folder / name).exists():
            impasto.reconstruct(self.data / "scenes" / name, self.folder / name)
        return _load(self.folder / name)

    def options(self, weights: Path | None = None) -> Options:
        return Options(method="clip3dstyler", weights=weights or self.weights)

    def rows(self, row: str, pairs=None) -> list[dict]:
        return [
            run
            for run in self.runs
            if run["row"] == row and (pairs is None or (run["scene"], run["prompt"]) in pairs)
        ]

    def each(self, row: str, pairs, measure) -> None:
        """Record `measure(capture, scene, prompt)` for the current scene's pairs, if need be."""
        for scene, prompt in pairs:
            if scene == self.current and not self.rows(row, [(scene, prompt)]):
                run = {"row": row, "scene": scene, "prompt": prompt}
                self.runs.append(run | measure(self.scene(scene), scene, prompt))
                with self.log.open("a") as file:
                    print(json.dumps(self.runs[-1]), file=file)

    def from_file(self, capture, prompt: str, *, steady: bool, **style) -> dict:
        """Restyle, write the file, and judge what it holds."""
        started = time.perf_counter()
        result = impasto.stylize(capture, **style)
        seconds = time.perf_counter() - started
        result.save(self.out / "styled.ply", overwrite=True)
        if "method" not in style and "text" in style:  # These are slow to make again.
            result.restyling.save(self.out / f"paint-{self.current}.safetensors", overwrite=True)
        written = open_scene(replace(capture.scene, cloud=self.out / "styled.ply"))
        return judge(capture, written, prompt, steady=steady) | {"seconds": seconds}

    def bake(self, capture, prompt: str, *, steady: bool = False, weights=None) -> dict:
        options = vars(self.options(weights))
        if not self.rows("baked", [(self.current, p) for p in RIVALS]):
            impasto.stylize(capture, text=prompt, **options)  # Times are on a prepared scene.
        return self.from_file(capture, prompt, steady=steady, text=prompt, **options)

    def baked(self) -> None:
        self.each(
            "baked", self.pairs, lambda c, s, p: self.bake(c, p, steady=(s, p) in self.sample)
        )

    def decoded(self) -> None:
        self.each(
            "decoded",
            self.sample,
            lambda c, _, p: judge(c, Decoded(c, load_style(p), self.options()), p),
        )

    def flat(self) -> None:
        model = open_model(self.weights, CPU)
        self.each("2D", self.sample, lambda c, _, p: judge(c, FrameByFrame(c, p, model), p))

    def paint(self) -> None:
        def from_painting(capture, scene, prompt):
            image = self.data / "styles" / PAINTINGS[scene, prompt]
            return self.from_file(capture, prompt, steady=True, image=image)

        self.each("paint", self.painted, lambda c, _, p: self.from_file(c, p, steady=True, text=p))
        self.each("paint from a painting", PAINTINGS, from_painting)
        self.each("unstyled", PAINTED, lambda c, _, p: judge(c, c, p))

    def speed(self) -> None:
        def measure(capture, scene, prompt):
            command = [sys.executable, "-m", "impasto", "stylize", self.folder / scene]
            command += ["--text", prompt, "--method", "clip3dstyler", "--overwrite"]
            command += ["-o", self.out / "styled.ply"]
            command += ["--weights", self.weights] if self.weights else []
            cameras, options = capture.layout(Options()).tour(20, (512, 512)), self.options()
            impasto.stylize(capture, text=RIVALS[-1], **vars(options))
            return {
                "command": _seconds(
                    lambda: subprocess.run(command, check=True, capture_output=True)
                ),
                "style": _seconds(lambda: impasto.stylize(capture, text=prompt, **vars(options))),
                "rate": 20
                / _seconds(
                    lambda: list(Decoded(capture, load_style(prompt), options).frames(cameras))
                ),
            }

        self.each("speed", PAINTED[:2], measure)

    def ablations(self) -> None:
        recipe = read_recipe(RECIPES / "clip3dstyler.toml", training.Recipe)

        def moved(path: Path) -> Path:
            return self.data / path.relative_to((RECIPES.parent / "data").resolve())

        data = replace(recipe.data, held_out=(), cache=self.out / "cache")
        data = replace(data, scenes=tuple(map(moved, data.scenes)), photos=moved(data.photos))
        styles = tuple(recipe.styles[n] for n in ABLATION_STYLES)
        recipe = replace(recipe, data=data, styles=styles, style_steps=ABLATION_STEPS, batch=4)
        recipe = replace(recipe, patches=replace(recipe.patches, tokens=(7,)), save_every=1000)
        pairs = [(scene, style[0]) for scene, style in zip(SCENES, styles, strict=True)]
        for name, changes in ABLATIONS.items():
            parts = {key: replace(getattr(recipe, key), **new) for key, new in changes.items()}
            options = self.options(self.trained(replace(recipe, **parts), name))
            self.each(
                name,
                pairs,
                lambda c, _, p, o=options: judge(c, Decoded(c, load_style(p), o), p, steady=False),
            )

    def trained(self, recipe: training.Recipe, name: str) -> Path:
        folder = self.out / name.replace(" ", "-")
        if not (folder / "report.json").exists():
            training.train(replace(recipe, output=folder), impasto.load)
        return folder / "weights.safetensors"

    def untrained(self) -> None:
        """Prompts that are out of reach are put through all the same, to show what that gives."""
        model = open_model(self.weights, CPU)
        known, sizes = model.repertoire, model.network.model
        forced = self.out / "no-refusals.safetensors"
        Model(model.network, replace(known, reach=-1.0)).save(forced)

        def measure(capture, _, prompt):
            texts = embed_prompts(load_guide(sizes.guide, CPU), [prompt], sizes.templates)
            likeness = known.likeness(texts)[0]
            result = judge(
                capture, Decoded(capture, load_style(prompt), self.options(forced)), prompt, False
            )
            return result | {
                "likeness": float(likeness.max()),
                "nearest": known.names[likeness.argmax()],
                "accepted": bool(likeness.max() >= known.reach),
            }

        for row, prompts in ("reworded", REWORDED), ("foreign", FOREIGN):
            self.each(row, [(SCENES[n % 4], prompt) for n, prompt in enumerate(prompts)], measure)

    def teach(self) -> None:
        recipe = read_recipe(RECIPES / "clip3dstyler-teach.toml", training.Recipe)
        recipe = replace(recipe, start=self.weights, start_from_shipped=not self.weights)

        def measure(capture, _, prompt):
            started = time.perf_counter()
            weights = self.trained(recipe, "taught")
            seconds = time.perf_counter() - started
            return self.bake(capture, prompt, weights=weights) | {"seconds": seconds}

        self.each("taught", [(SCENES[0], recipe.styles[0][0])], measure)

    def gallery(self) -> None:
        if self.current != SCENES[0]:
            return
        capture = self.scene(SCENES[0])
        camera, options = capture.layout(Options()).camera(0, (512, 512)), vars(self.options())
        tiles = [("Original", next(capture.frames([camera])).as_bytes())]
        for prompt in impasto.styles(self.weights):
            styled = impasto.stylize(capture, text=prompt, **options)
            tiles.append((prompt, next(styled.frames([camera])).as_bytes()))
        write_picture(self.out / "gallery.jpg", contact_sheet(tiles, 5))

    def report(self) -> None:
        print(machine())
        table(
            "The baked file",
            [(s, self.rows("baked", [p for p in EVERY if p[0] == s])) for s in SCENES]
            + [("all", self.rows("baked"))],
        )
        rows = "unstyled", "2D", "decoded", "baked"
        table("Beside the 2D baseline", [(row, self.rows(row, self.sample)) for row in rows])
        for row in rows[1:]:
            parts = [(s, self.rows(row, [p for p in self.sample if p[0] == s])) for s in SCENES]
            table(f"By scene: {row}", parts)
        for title, pairs in ("paint", self.painted), ("paint from a painting", PAINTINGS):
            table(f"Beside {title}", [(row, self.rows(row, pairs)) for row in (title, "baked")])
        table("Ablations", [(name, self.rows(name)) for name in ABLATIONS])
        table("Untrained prompts", [(r, self.rows(r)) for r in ("reworded", "foreign", "taught")])
        for run in self.rows("reworded") + self.rows("foreign"):
            verdict = "accepted" if run["accepted"] else "refused"
            print(
                f"{run['prompt']}: {verdict} at {run['likeness']:.3f} from {run['nearest']!r}; "
                f"style {run['style']:.3f}"
            )
        for run in self.rows("speed"):
            print(
                f"{run['scene']}: {run['command']:.1f} s for the command, {run['style']:.2f} s "
                f"for a new style, {run['rate']:.1f} decoded frames a second"
            )


@lru_cache(maxsize=1)
def _load(folder: Path) -> impasto.Capture:
    return impasto.load(folder)


@lru_cache
def _embedding(prompt: str) -> torch.Tensor:
    return load_guide(DEFAULT_GUIDE, CPU).embed_texts([prompt])[0]


def _seconds(work) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def judge(original: impasto.Capture, styled, prompt: str, steady: bool = True) -> dict:
    """The measures of `impasto evaluate`, of anything that has frames and an origin."""
    guide, layout = load_guide(DEFAULT_GUIDE, CPU), original.layout(Options())
    crops = CropPairs.from_captures(original, styled, layout)
    seen = mean_embedding(crops.styled, guide)
    score = float(seen @ _embedding(prompt))
    result = {"style": score, "first": rank(seen, prompt, score, guide) == 1}
    result["content"] = float(luminance_correlation(crops.styled, crops.original))
    if steady:
        cameras = consistency.path(layout)
        result |= asdict(consistency.consistency(draw(styled, cameras, original.origin), cameras))
    return result


def table(title: str, rows: list[tuple[str, list[dict]]]) -> None:
    """A measure is left out unless all of a row's runs have it."""
    print(f"\n{title}\n\n| | Pairs | Style | First | Content | Short | Long | Seconds |")
    print("|---" * 8 + "|")
    for name, runs in rows:
        if runs:
            means = [
                f"{np.mean([run[key] for run in runs]):.{digits}f}"
                if all(run.get(key) is not None for run in runs)
                else ""
                for key, digits in dict(style=3, content=3, short=4, long=4, seconds=1).items()
            ]
            first = sum(run["first"] for run in runs)
            print(
                "| " + " | ".join(map(str, [name, len(runs), means[0], first, *means[1:]])) + " |"
            )


def main() -> None:
    parts = [
        "baked",
        "decoded",
        "flat",
        "paint",
        "speed",
        "ablations",
        "untrained",
        "teach",
        "gallery",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/clip3dstyler-benchmark"))
    parser.add_argument("--scenes", type=Path, default=Path("runs/scenes"))
    parser.add_argument("--weights", type=Path, help="by default the shipped ones")
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts)
    parser.add_argument("--all", action="store_true", help="every row on every pair")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments)
    for benchmark.current in SCENES:  # Each scene is prepared once.
        for part in arguments.parts:
            getattr(benchmark, part)()
    benchmark.report()


if __name__ == "__main__":
    main()
