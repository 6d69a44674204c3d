"""Each quick feature, in seconds: cold as a whole command, and warm through the API.

Warm is a call with the capture and the models already loaded. Both write their file. No method was
tuned on either input.
"""

import time
from pathlib import Path

from common import main, table, timed

import impasto
from impasto.formats import default_target

INPUTS = "clouds/pointsam_scene_ascii.ply", "meshes/egyptian_cat.glb"


def run(data: Path, out: Path) -> None:
    picture, saved = data / "styles/kandinsky.jpg", out / "style.safetensors"
    features = {
        "`info`": ("info", None, {}),
        "`psnet`": ("stylize", "", dict(image=picture, method="psnet")),
        "`clip3dstyler`": ("stylize", "", dict(text="neon lights at night", method="clip3dstyler")),
        "`paint` from a picture": ("stylize", "", dict(image=picture, save_restyling=saved)),
        "`apply`": ("apply", "", {}),
        "`render`, a picture": ("render", "view.png", {}),
        "`render`, a 6 s tour": ("render", "tour.mp4", {}),
    }
    captures = [impasto.load(data / name) for name in INPUTS]
    counts = [f"{capture.source.summary.count:,} points" for capture in captures]
    row = table("Feature", *(f"{count}, {state}" for count in counts for state in ("cold", "warm")))
    row("`--help`", f"{timed('-m', 'impasto', '--help')['seconds']:.1f}", "", "", "")
    rows = {label: [] for label in features}
    for capture in captures:
        for label, (verb, name, options) in features.items():
            first, flags = [saved] * (verb == "apply"), []
            if name is not None:
                options = options | {
                    "output": out / (name or default_target(capture.files[0]).name)
                }
                flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
                options, flags = options | {"overwrite": True}, [*flags, "--overwrite"]
            cold = timed("-m", "impasto", verb, *first, capture.files[0], *flags)["seconds"]
            for _ in range(1 if "paint" in label or "tour" in label else 2):
                started = time.perf_counter()
                getattr(impasto, verb)(*first, capture, **options)
            rows[label] += f"{cold:.1f}", f"{time.perf_counter() - started:.2f}"
    for label, cells in rows.items():
        row(label, *cells)


if __name__ == "__main__":
    main(run)
