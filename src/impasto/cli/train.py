"""The train command."""

from pathlib import Path
from typing import Any, Literal

import impasto
from impasto.cli import console
from impasto.cli.shared import Device, Json
from impasto.progress import OnProgress
from impasto.training.recipes import read_recipe


def train(
    network: Literal["clip3dstyler", "psnet"],
    recipe: Path,
    /,
    *,
    device: Device = None,
    json: Json = False,
) -> None:
    """Train a network. A run that was stopped goes on from its last save.

    Args:
        network: The network to train.
        recipe: A TOML file of settings, such as recipes/clip3dstyler.toml.
    """
    with console.progress() as report:
        run = _train_psnet if network == "psnet" else _train_clip3dstyler
        result = run(recipe, device, report)
    if result:
        console.show(result, as_json=json)


def _train_psnet(recipe: Path, device: str | None, report: OnProgress) -> dict[str, Any]:
    from impasto.training import psnet

    result = psnet.train(read_recipe(recipe, psnet.Recipe), device=device, on_progress=report)
    return {"branches": result["branches"], **result["test"]}


def _train_clip3dstyler(
    recipe: Path, device: str | None, report: OnProgress
) -> dict[str, Any] | None:
    from impasto.training import clip3dstyler

    chosen = read_recipe(recipe, clip3dstyler.Recipe)
    result = clip3dstyler.train(chosen, impasto.load, device=device, on_progress=report)
    return result and {"weights": result["weights"], **result["log"][-1]}
