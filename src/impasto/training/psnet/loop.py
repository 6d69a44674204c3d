"""The training loop of section 4.1."""

import math
import time
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from impasto.errors import InputError
from impasto.methods.psnet.classifier import Classifier
from impasto.progress import OnProgress, Progress
from impasto.training.psnet.dataset import Dataset, Split, resample
from impasto.training.psnet.metrics import accuracy, multiclass_auc
from impasto.training.psnet.recipe import Recipe
from impasto.training.state import TrainingState


def fit_classifier(
    recipe: Recipe, dataset: Dataset, device: torch.device, on_progress: OnProgress
) -> tuple[Classifier, list[dict[str, float]]]:
    """The model after the last epoch, and a log of each epoch. Saves after each, and resumes."""
    torch.manual_seed(recipe.seed)
    model = Classifier(recipe.model, len(dataset.classes)).to(device)
    optimizer = torch.optim.Adam(model.parameters(), betas=(0.9, 0.999), fused=True)
    # Folders may move between sittings, so the classes stand for the data.
    settings: dict[str, Any] = asdict(recipe) | {"output": None, "classes": dataset.classes}
    settings["data"]["folder"] = recipe.data.folder is not None
    state = TrainingState(recipe.output / "state.safetensors", "PSNet", settings, model, optimizer)
    log = state.resume()
    for epoch in range(len(log), recipe.epochs):
        began = time.perf_counter()
        loss = _train_epoch(model, optimizer, recipe, dataset.train, epoch, on_progress)
        scores = evaluate(model, recipe, dataset.validation)
        log.append({"loss": loss, **scores, "seconds": time.perf_counter() - began})
        state.save(log)
    return model, log


def _train_epoch(
    model: Classifier,
    optimizer: torch.optim.Optimizer,
    recipe: Recipe,
    split: Split,
    epoch: int,
    on_progress: OnProgress,
) -> float:
    # Each epoch seeds itself, so a resumed run needs no saved random state.
    rng = np.random.default_rng([recipe.seed, epoch, 1])
    torch.manual_seed(int(rng.integers(2**62)))
    order = split.balanced(recipe.per_class, rng)
    batches = np.array_split(order, max(len(order) // recipe.batch, 1))
    total = recipe.epochs * len(batches)
    model.train()
    losses = []
    for step, rows in enumerate(batches, epoch * len(batches)):
        rate = recipe.learning_rate * (1 + math.cos(math.pi * step / total)) / 2
        optimizer.param_groups[0]["lr"] = rate
        points = resample(split.clouds.shape[1], recipe.points, rng)
        logits = _logits(model, recipe, torch.from_numpy(split.clouds[rows[:, None], points]))
        loss = functional.cross_entropy(logits, torch.tensor(split.labels[rows]).to(logits.device))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
        if not math.isfinite(losses[-1]):
            raise InputError(f"{recipe.output}: training diverged. Lower learning_rate.")
        on_progress(Progress("Training", step + 1, total))
    return float(np.mean(losses))


@torch.no_grad()
def evaluate(model: Classifier, recipe: Recipe, split: Split) -> dict[str, float]:
    model.eval()
    batches = torch.from_numpy(split.clouds[:, : recipe.points]).split(recipe.batch)
    logits = torch.cat([_logits(model, recipe, clouds) for clouds in batches])
    scores = logits.log_softmax(dim=1).cpu().numpy()
    return {"accuracy": accuracy(scores, split.labels), "auc": multiclass_auc(scores, split.labels)}


def _logits(model: Classifier, recipe: Recipe, clouds: Tensor) -> Tensor:
    device = next(model.parameters()).device
    with torch.autocast(device.type, torch.bfloat16, enabled=recipe.precision == "bfloat16"):
        logits: Tensor = model(clouds.to(device, torch.float32))
    return logits.float()
