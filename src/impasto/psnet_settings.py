"""The factors of PSNet that its paper studies, apart from the code that `Options` need not load."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from impasto.axes import Axis
from impasto.errors import InputError

Optimizer = Literal["sgd", "momentum", "adagrad", "rmsprop", "adam"]
Solver = Literal["cells", "points"]
Start = Literal["content", "random"]


@dataclass(frozen=True, kw_only=True)
class PSNetSettings:
    geometry_weight: float = 3.0
    """How much the style's shape counts against the capture's own. The paper uses 1."""
    color_weight: float = 300.0
    """How much the style's colours count against the capture's own. The paper uses 100."""
    content_layers: tuple[int, ...] = (1,)
    """The layers, from 1 to 4, whose features are kept."""
    style_layers: tuple[int, ...] = (1,)
    """The layers whose Gram matrices are matched. For pictures the paper uses 3 and 4."""
    solver: Solver = "cells"
    """cells fits one smooth map. points is the paper's procedure, which moves each point."""
    start: Start = "content"
    """Where the points solver begins."""
    optimizer: Optimizer = "adam"
    """The points solver's."""
    learning_rate: float = 0.01
    """The points solver's."""
    steps: int = 4000
    """The points solver's."""
    style_up: Axis | None = None
    """The up axis of the style cloud, for a change of geometry. Estimated by default."""
    branches: Path | None = None
    """A file from impasto train psnet, in place of the shipped weights."""

    def __post_init__(self) -> None:
        for name, choices in ("solver", Solver), ("start", Start), ("optimizer", Optimizer):
            allowed = get_args(choices)
            self._require(name, getattr(self, name) in allowed, f"choose from {', '.join(allowed)}")
        self._require("style_up", self.style_up in (None, *get_args(Axis)), "give one like z or -y")
        for name in "geometry_weight", "color_weight":
            self._require(name, 0 <= getattr(self, name) <= 1e9, "give a number from 0 to 1e9")
        for name in "content_layers", "style_layers":
            layers = getattr(self, name)
            listed = isinstance(layers, tuple | list) and len(layers) > 0
            valid = listed and all(isinstance(layer, int) and layer >= 1 for layer in layers)
            self._require(name, valid, "list one or more layers, counted from 1")
        self._require("learning_rate", 0 < self.learning_rate < math.inf, "give a number above 0")
        self._require("steps", self.steps >= 1, "give at least 1")
        if self.solver == "cells":
            for name in "start", "optimizer", "learning_rate", "steps":
                untouched = getattr(self, name) == getattr(PSNetSettings, name)
                self._require(name, untouched, "only one solver has it. Add --psnet.solver points")

    def _require(self, name: str, holds: bool, remedy: str) -> None:
        if not holds:
            raise InputError(f"--psnet.{name.replace('_', '-')} {getattr(self, name)}: {remedy}.")
