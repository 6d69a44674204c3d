"""Training the classifier whose branches PSNet transfers styles with."""

import json
from typing import Any

from impasto.devices import choose_device, repeatable
from impasto.methods.psnet.branch import save_branches
from impasto.outputs import atomic, check_outputs
from impasto.progress import OnProgress, ignore
from impasto.training.psnet.dataset import generated_dataset
from impasto.training.psnet.folder import read_dataset
from impasto.training.psnet.loop import evaluate, fit_classifier
from impasto.training.psnet.recipe import Recipe

__all__ = ["Recipe", "train"]


def train(
    recipe: Recipe, *, device: str | None = None, on_progress: OnProgress = ignore
) -> dict[str, Any]:
    """Train, or go on training, then write the branches and the report that is also returned."""
    branches, report_file = recipe.output / "branches.safetensors", recipe.output / "report.json"
    check_outputs([branches, report_file], overwrite=True)
    chosen, data = choose_device(device), recipe.data
    if data.folder is None:
        dataset = generated_dataset(data.generated, data.kept_points, recipe.seed, on_progress)
    else:
        dataset = read_dataset(data.folder, data.kept_points, recipe.seed, on_progress)
    with repeatable():
        model, log = fit_classifier(recipe, dataset, chosen, on_progress)
        test = evaluate(model, recipe, dataset.test)
    save_branches(branches, model.frozen())
    report = {"branches": str(branches), "classes": dataset.classes, "test": test, "epochs": log}
    with atomic(report_file) as scratch:
        scratch.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return report
