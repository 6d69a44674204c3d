"""The shape of the classifier of section 3.1, and its ablations of section 4.4."""

from dataclasses import dataclass
from typing import Literal

Property = Literal["geometry", "color"]

LEAK = 0.2
"""The slope of the leaky ReLU below zero."""

COLUMNS = {"geometry": slice(0, 3), "color": slice(3, 6), "both": slice(0, 6)}
"""Where each property lies in a cloud [N, 6]. Branches are named after what they read."""


@dataclass(frozen=True)
class Architecture:
    fusion: Literal["late", "early"] = "late"
    """Late: a branch for positions and one for colours. Early: one branch for all six values."""
    append_max: bool = True
    """True for feature encoding layers, false for PointNet's plain shared layers."""
    widths: tuple[int, ...] = (32, 128, 512, 1024)
    """Channels of each layer before the max is appended: half of the paper's FEL-64 to FEL-2048."""
    head: tuple[int, ...] = (1024, 512, 128)
    dropout: float = 0.3

    @property
    def branches(self) -> tuple[str, ...]:
        return ("geometry", "color") if self.fusion == "late" else ("both",)
