"""The train command."""

from pathlib import Path
from typing import Literal

from impasto.cli import console


def train(
    network: Literal["psnet"], recipe: Path, /, *, device: str | None = None, json: bool = False
) -> None:
    """Train a network. A run that was stopped goes on from its last epoch.

    Args:
        network: The network to train.
        recipe: A TOML file of settings, such as recipes/psnet.toml.
        device: cpu, cuda or cuda:N. By default CUDA where present.
        json: Print the result as JSON.
    """
    from impasto.training import psnet
    from impasto.training.recipes import read_recipe

    chosen = read_recipe(recipe, psnet.Recipe)
    with console.progress() as report:
        result = psnet.train(chosen, device=device, on_progress=report)
    console.show({"branches": result["branches"], **result["test"]}, as_json=json)
