"""The choices that shape a restyling, shared by the Python API and the command line."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

from impasto.errors import InputError
from impasto.methods.psnet_settings import PSNetSettings

Axis = Literal["x", "y", "z", "-x", "-y", "-z"]
Subject = Literal["object", "room", "terrain"]
Quality = Literal["draft", "normal", "best"]

DEFAULT_GUIDE = "google/siglip-base-patch16-224"


@dataclass(frozen=True, kw_only=True)
class Viewing:
    """How to look at a capture. Neither choice is ever written into a 3D file."""

    up: Axis | None = None
    """The axis that points up, such as z or -y. Estimated from the shape by default."""
    subject: Subject | None = None
    """Look round an object, inside a room or down on a terrain. Estimated by default."""

    def __post_init__(self) -> None:
        for name, hint in get_type_hints(type(self)).items():
            value = getattr(self, name)
            if value is None and type(None) in get_args(hint):
                continue
            for part in hint, *get_args(hint):
                if get_origin(part) is Literal and value not in get_args(part):
                    choices = ", ".join(get_args(part))
                    raise InputError(f"--{name} {value!r}: unknown. Choose from {choices}.")


@dataclass(frozen=True, kw_only=True)
class Options(Viewing):
    method: Literal["paint", "clip3dstyler", "psnet"] | None = None
    """paint is the default for --text and --image, psnet for --cloud. clip3dstyler is quick,
    and takes the prompts that the styles command lists."""
    strength: float = 1.0
    """From 0 (the original) to 1 (the full style)."""
    stroke_size: float | None = None
    """The width of a brush stroke in the capture's own units. By default it follows the extent."""
    change: Literal["color", "geometry", "both"] = "color"
    """What to restyle. Geometry needs --cloud."""
    quality: Quality = "normal"
    """Trades time for finish."""
    guide: str = DEFAULT_GUIDE
    """The CLIP or SigLIP model that reads the prompt: a hub name or a folder."""
    encoder: str = "resnet18"
    """The network that reads a style picture: resnet18, vgg19, or a hub name or folder of one."""
    weights: Path | None = None
    """A model for --method clip3dstyler, from the train command. By default the shipped one."""
    seed: int = 0
    """Another seed gives other strokes."""
    device: str | None = None
    """cpu, cuda or cuda:N. By default CUDA where present."""
    psnet: PSNetSettings = field(default_factory=PSNetSettings)
    """The weights, layers and solver of --method psnet."""

    def __post_init__(self) -> None:
        super().__post_init__()
        check_strength(self.strength)
        if not isinstance(self.psnet, PSNetSettings):
            raise InputError(f"psnet={self.psnet!r}: give an impasto.PSNetSettings.")
        if self.weights is not None and self.method != "clip3dstyler":
            raise InputError("--weights: only clip3dstyler has them. Add --method clip3dstyler.")
        if self.stroke_size is not None and not 0 < self.stroke_size < math.inf:
            raise InputError(f"--stroke-size {self.stroke_size}: give a length above 0.")
        if not 0 <= self.seed < 2**63:
            raise InputError(f"--seed {self.seed}: give a whole number from 0 to 2^63 - 1.")


def check_strength(strength: float) -> None:
    if not 0 <= strength <= 1:
        raise InputError(f"--strength {strength}: give a number from 0 to 1.")
