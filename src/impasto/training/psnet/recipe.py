"""What a PSNet recipe may say. The defaults are the paper's, from its section 4.1."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from impasto.errors import InputError
from impasto.methods.psnet.architecture import Architecture


@dataclass(frozen=True)
class Data:
    folder: Path | None = None
    """One subfolder of coloured clouds for each class. Without it, objects are generated."""
    generated: tuple[int, ...] = (320, 40, 100)
    """Generated objects of each class for training, validation and test."""
    kept_points: int = 4096
    """Points of each cloud that are held in memory."""


@dataclass(frozen=True)
class Recipe:
    output: Path
    """The folder for the training state, the branches and the report."""
    data: Data = field(default_factory=Data)
    model: Architecture = field(default_factory=Architecture)
    epochs: int = 50
    per_class: int = 320
    """Clouds of each class in an epoch."""
    batch: int = 32
    points: int = 4096
    """Points of each cloud in a step, drawn afresh each epoch."""
    learning_rate: float = 0.01
    """Adam's initial rate. It falls to zero along a cosine."""
    precision: Literal["float32", "bfloat16"] = "float32"
    seed: int = 0

    def __post_init__(self) -> None:
        data, model = self.data, self.model
        rules = {
            "epochs must be at least 1": self.epochs >= 1,
            "batch must be at least 2": self.batch >= 2,
            "per_class must be at least 1": self.per_class >= 1,
            "points must be between 1 and data.kept_points": 1 <= self.points <= data.kept_points,
            "learning_rate must be above 0": self.learning_rate > 0,
            "seed must not be negative": self.seed >= 0,
            "data.generated must be three positive counts": (
                len(data.generated) == 3 and min(data.generated) >= 1
            ),
            "model.widths and model.head must be positive": (
                bool(model.widths) and min(model.widths + model.head) >= 1
            ),
            "model.dropout must be at least 0 and below 1": 0 <= model.dropout < 1,
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"{rule}. Correct it.")
