"""Training CLIP3Dstyler's decoder and style module, over many scenes and styles."""

import json
from typing import Any

import torch

from impasto.devices import fast_dtype
from impasto.errors import InputError
from impasto.extras import check_installed
from impasto.outputs import atomic, check_outputs
from impasto.perception.guide import Guide
from impasto.progress import OnProgress, ignore
from impasto.training.clip3dstyler.dataset import Load, check_files, load_dataset
from impasto.training.clip3dstyler.loop import Trainer
from impasto.training.clip3dstyler.monitor import Monitor, weights_path
from impasto.training.clip3dstyler.objective import Objective
from impasto.training.clip3dstyler.recipe import Recipe
from impasto.training.clip3dstyler.starting import earlier_model, starting_model
from impasto.training.team import join_team

__all__ = ["Recipe", "train"]


def train(
    recipe: Recipe, load: Load, *, device: str | None = None, on_progress: OnProgress = ignore
) -> dict[str, Any] | None:
    """Train, or go on training, and return the report. `load` is `impasto.load`.

    Under torchrun only the first process writes and reports; the others return None.
    """
    weights, report_file = weights_path(recipe), recipe.output / "report.json"
    check_outputs([weights, report_file], inputs=filter(None, [recipe.start]), overwrite=True)
    check_files(recipe)
    check_installed("train", "tensorboard")
    earlier = earlier_model(recipe)
    sizes = earlier.network.model if earlier else recipe.model
    if recipe.window % (step := 2 ** (len(sizes.widths) - 1)):
        raise InputError(f"window is {recipe.window}. Give a multiple of {step} for this decoder.")
    with join_team(device) as team, torch.enable_grad():
        on_progress = on_progress if team.leads else ignore
        dtype = fast_dtype(team.device) if recipe.precision == "mixed" else torch.float32
        guide = Guide(sizes.guide, team.device, dtype)
        dataset = load_dataset(recipe, sizes, guide, load, team, on_progress)
        model = starting_model(recipe, dataset, earlier)
        objective = Objective(recipe, sizes.encoder, guide, dataset.source, team)
        trainer = Trainer(recipe, model, dataset, objective, team)
        monitor = Monitor(recipe, model, dataset) if team.leads else None
        try:
            log = trainer.run(monitor, on_progress)
        finally:
            if monitor:
                monitor.close()
    if not team.leads:
        return None
    model.save(weights)
    report = {"weights": str(weights), "styles": model.repertoire.names, "log": log}
    with atomic(report_file) as scratch:
        scratch.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report
