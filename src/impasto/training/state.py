"""Saving a model with its optimiser, so that a stopped run goes on exactly where it was."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from impasto import checkpoints
from impasto.errors import InputError

_VERSION = 1


@dataclass(frozen=True)
class TrainingState:
    path: Path
    network: str
    """The name of what is being trained."""
    settings: dict[str, Any]
    """What must be the same for a run to be resumed."""
    model: nn.Module
    optimizer: torch.optim.Optimizer

    @property
    def _kind(self) -> str:
        return f"{self.network} training state"

    def save(self, log: list[dict[str, float]]) -> None:
        """`log` has one entry for each finished epoch."""
        tensors = {f"model/{name}": value for name, value in self.model.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": value for name, value in moments.items()}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        config = {"settings": self.settings, "log": log}
        checkpoints.write(self.path, arrays, kind=self._kind, version=_VERSION, config=config)

    def resume(self) -> list[dict[str, float]]:
        """Load the model and the optimiser if they were saved, and return the log so far."""
        if not self.path.exists():
            return []
        arrays, config = checkpoints.read(self.path, kind=self._kind, version=_VERSION)
        for name, value in json.loads(json.dumps(self.settings)).items():
            if config["settings"].get(name) != value:
                raise InputError(
                    f"{self.path}: was started with another setting of {name}. "
                    "Restore that setting, or choose another output folder."
                )
        weights: dict[str, Tensor] = {}
        moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, array in arrays.items():
            owner, *index, name = key.split("/")
            (weights if owner == "model" else moments[int(index[0])])[name] = torch.tensor(array)
        self.model.load_state_dict(weights)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        return list(config["log"])
