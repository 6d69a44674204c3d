"""Many captures in many styles, here or on a Ray cluster."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from impasto.api.inputs import PathInput, default_output, load
from impasto.api.restyle import stylize
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.extras import require
from impasto.options import Options
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, Progress, ignore

_CORES_A_JOB = 2


@dataclass(frozen=True)
class Outcome:
    input: str
    style: str
    output: str
    status: Literal["written", "skipped", "failed"]
    notes: tuple[str, ...] = ()
    """For a failure, its cause."""


@dataclass(frozen=True)
class _Job:
    input: Path
    kind: str
    style: str
    output: Path
    settings: dict[str, Any]

    def outcome(self, status: Literal["written", "skipped", "failed"], *notes: str) -> Outcome:
        return Outcome(str(self.input), self.style, str(self.output), status, notes)


def batch(
    inputs: Sequence[PathInput],
    output: PathInput,
    *,
    texts: Sequence[str] = (),
    images: Sequence[PathInput] = (),
    clouds: Sequence[PathInput] = (),
    recenter: bool = False,
    preview: bool = False,
    video: bool = False,
    ray: str | None = None,
    overwrite: bool = False,
    on_progress: OnProgress = ignore,
    **options: Any,
) -> list[Outcome]:
    """Restyle every input in every style, into the folder `output`. A job that fails, fails alone.

    A name ends in a digest of its input, style and options, so a rerun skips just what is done.
    `ray` is the address of a cluster whose machines all see these paths.
    """
    if any(isinstance(part, str | os.PathLike) for part in (inputs, texts, images, clouds)):
        raise InputError("inputs, texts, images and clouds are lists. Put a single one in a list.")
    chosen, folder = Options(**options), Path(output).absolute()
    weights, branches = (p and Path(p).absolute() for p in (chosen.weights, chosen.psnet.branches))
    chosen = replace(chosen, weights=weights, psnet=replace(chosen.psnet, branches=branches))
    styles = [("text", text) for text in texts]
    for kind, paths in ("image", images), ("cloud", clouds):
        styles += [(kind, str(Path(path).absolute())) for path in paths]
    if not inputs or not styles:
        raise InputError("Give at least one input, and one --text, --image or --cloud.")
    check_outputs([folder / "result"], inputs=map(Path, inputs), overwrite=True)
    jobs = {}
    for path in (Path(path).absolute() for path in inputs):
        for kind, style in styles:
            target = folder / _name(path, kind, style, chosen, recenter)
            settings = vars(chosen) | {"recenter": recenter}
            settings["preview"] = target.with_suffix(".png") if preview else None
            settings["video"] = target.with_suffix(".mp4") if video else None
            jobs[target] = _Job(path, kind, style, target, settings)
    waiting = [job for job in jobs.values() if overwrite or not _is_done(job)]
    outcomes = {str(job.output): job.outcome("skipped") for job in jobs.values()}
    try:
        on_progress(Progress("Restyling", 0, max(len(waiting), 1)))
        finished = _on_cluster(waiting, ray) if ray else map(_run, waiting)
        for done, outcome in enumerate(finished, 1):
            outcomes[outcome.output] = outcome
            on_progress(Progress("Restyling", done, len(waiting)))
    finally:
        _loaded.cache_clear()
    return list(outcomes.values())


def _name(path: Path, kind: str, style: str, options: Options, recenter: bool) -> str:
    files = [path, *([] if kind == "text" else [Path(style)])]
    files += filter(None, [options.weights, options.psnet.branches])
    facts = style, [_stamp(file) for file in files], replace(options, device=None), recenter
    digest = hashlib.sha256(ascii(facts).encode()).hexdigest()[:8]
    words = re.sub(r"\W+", "-", style if kind == "text" else Path(style).stem).strip("-").lower()
    try:
        usual = default_output(path, recenter=recenter).name
    except InputError:  # The job will say why.
        usual = f"{path.name}-styled"
    stem, _, suffix = usual.rpartition("-styled")
    return f"{stem}-{words[:40]}-{digest}{suffix}"


def _stamp(path: Path) -> tuple[str, int]:
    """Changes when the file, or one in the folder, is saved again."""
    files = [path, *path.glob("*")] if path.is_dir() else [path]
    return str(path), max((file.stat().st_mtime_ns for file in files if file.exists()), default=0)


def _is_done(job: _Job) -> bool:
    files = job.output, job.settings["preview"], job.settings["video"]
    return all(file.exists() for file in files if file)


@lru_cache(maxsize=1)
def _loaded(stamp: tuple[str, int]) -> Capture:
    return load(stamp[0])


def _run(job: _Job) -> Outcome:
    try:
        settings: dict[str, Any] = {job.kind: job.style, **job.settings}
        result = stylize(_loaded(_stamp(job.input)), output=job.output, overwrite=True, **settings)
    except Exception as error:
        return job.outcome("failed", str(error) if isinstance(error, InputError) else repr(error))
    return job.outcome("written", *result.notes)


def _on_cluster(jobs: list[_Job], address: str) -> Iterator[Outcome]:
    """Ray runs a job again if its worker dies."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    ray = require("ray", "ray")
    try:
        connected = ray.is_initialized()
        if not connected:
            ray.init(address, log_to_driver=False, logging_level="ERROR")
    except (OSError, ValueError) as error:
        raise InputError(
            f"--ray {address}: no cluster answers there. Check the address."
        ) from error
    try:
        machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        cores = min(
            _CORES_A_JOB, max(machine.get("CPU", 0) for machine in machines) or _CORES_A_JOB
        )
        gpus = any(machine.get("GPU") for machine in machines)
        task = ray.remote(num_cpus=cores, max_retries=2, max_calls=0)(_run)
        running = {
            task.options(num_gpus=int(gpus and job.settings["device"] != "cpu")).remote(job): job
            for job in jobs
        }
        while running:
            (ready,), _ = ray.wait(list(running))
            job = running.pop(ready)
            try:
                yield ray.get(ready)
            except ray.exceptions.RayError as error:
                yield job.outcome("failed", f"{job.input}: Ray gave up ({type(error).__name__}).")
    finally:
        if not connected:
            ray.shutdown()
