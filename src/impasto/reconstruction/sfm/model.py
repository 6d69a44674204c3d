"""Asking the worker process for a sparse model."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from impasto import checkpoints
from impasto.errors import InputError
from impasto.extras import check_installed
from impasto.geometry.camera import Camera
from impasto.progress import OnProgress, Progress
from impasto.reconstruction.project import PLAIN_MODELS, Landmarks, Lens, Shot

KIND, VERSION = "sparse model", 1
_FISHEYE = "SIMPLE_RADIAL_FISHEYE", "RADIAL_FISHEYE", "OPENCV_FISHEYE"


@dataclass(frozen=True, eq=False)
class Model:
    shots: list[Shot]
    """Their pictures are paths within the folder of images."""
    landmarks: Landmarks
    facts: Mapping[str, Any]
    """`sizes` counts the photos of every model found. A solve adds `overlap` and `moved`."""


def obtain(job: dict[str, Any], result: Path, subject: Path, on_progress: OnProgress) -> Model:
    """Run a job of `worker.py` on `subject`, unless its result is there already."""
    if not result.exists():
        _run(job | {"result": str(result)}, subject, on_progress)
    arrays, facts = checkpoints.read(result, kind=KIND, version=VERSION)
    shots = [_shot(image, subject) for image in facts["images"]]
    seen = [arrays[f"seen.{n}"] for n in range(len(shots))]
    return Model(shots, Landmarks(arrays["positions"], seen), facts)


def _run(job: dict[str, Any], subject: Path, on_progress: OnProgress) -> None:
    check_installed("photos", "pycolmap")
    # -P keeps the working folder, which may hold anything, off the module path.
    command = [sys.executable, "-P", "-m", "impasto.reconstruction.sfm.worker"]
    pipe = subprocess.PIPE
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log) as worker:
            assert worker.stdin and worker.stdout
            try:
                with worker.stdin:
                    worker.stdin.write(json.dumps(job).encode())
                for line in worker.stdout:
                    if line.startswith(b'["'):
                        on_progress(Progress(*json.loads(line)))
            except BaseException:
                worker.kill()
                raise
        if worker.returncode:
            log.seek(0)
            last = (log.read().decode(errors="replace").strip().splitlines() or ["no message"])[-1]
            raise ChildProcessError(f"{subject}: COLMAP stopped with {worker.returncode} ({last}).")


def _shot(image: Mapping[str, Any], subject: Path) -> Shot:
    if image["model"] not in PLAIN_MODELS + _FISHEYE:
        raise InputError(
            f"{subject}: its {image['model']} camera is not supported. "
            "Run colmap image_undistorter, and give the folder that it writes."
        )
    lens = dict(image["lens"])
    fx, fy = (lens.pop("f"),) * 2 if "f" in lens else (lens.pop("fx"), lens.pop("fy"))
    camera = Camera(np.array(image["pose"]), fx, fy, lens.pop("cx"), lens.pop("cy"), *image["size"])
    distortion = Lens(tuple(lens.values()), image["model"] in _FISHEYE)
    return Shot(image["name"], Path(image["name"].replace("\\", "/")), camera, distortion)
