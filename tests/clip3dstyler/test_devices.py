"""The path that a GPU takes, on the meta device: reading a value or mixing devices raises."""

from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import torch

import impasto
from impasto.perception.guide import Guide
from impasto.progress import ignore
from impasto.training.clip3dstyler.dataset import load_dataset
from impasto.training.clip3dstyler.loop import Trainer
from impasto.training.clip3dstyler.objective import Objective
from impasto.training.clip3dstyler.scenes import Scene
from impasto.training.clip3dstyler.starting import starting_model
from impasto.training.team import Team

CPU, META = torch.device("cpu"), torch.device("meta")


def test_no_training_step_copies_to_the_host(shrunk, small, tmp_path, monkeypatch):
    recipe = shrunk("clip3dstyler", tmp_path, batch=6)
    recipe = replace(
        recipe, data=replace(recipe.data, scenes=(small / "scan.ply",), photo_share=0.5)
    )
    sizes, team = recipe.model, Team(META)
    here, there = (Guide(sizes.guide, device, torch.float32) for device in (CPU, META))
    dataset = load_dataset(recipe, sizes, here, impasto.load, Team(CPU), ignore)
    model = starting_model(recipe, dataset, None)
    captures, photos = (
        [Scene(scene.tensors, META) for scene in group]
        for group in (dataset.captures, dataset.photos)
    )
    dataset = replace(dataset, captures=captures, photos=photos)
    objective = Objective(recipe, sizes.encoder, there, dataset.source, team)
    trainer = Trainer(recipe, model, dataset, objective, team)
    monkeypatch.setattr(trainer.optimizer, "step", lambda: None)
    monkeypatch.setattr(
        "impasto.training.clip3dstyler.loop.mixed_precision", lambda *_: nullcontext()
    )
    monkeypatch.setattr(
        "impasto.methods.clip3dstyler.network.torch.autocast", lambda *_, **__: nullcontext()
    )
    monkeypatch.setattr("torch.is_autocast_enabled", lambda _: False)
    monkeypatch.setattr("torch.Generator", lambda *_: SimpleNamespace(manual_seed=lambda _: None))
    assert trainer._step(model.network, 3, {})["divergence"].is_meta
    assert all(parameter.grad.is_meta for parameter in model.network.parameters())
