"""The choices that shape a restyling, shared by the Python API and the command line."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

from impasto.axes import Axis
from impasto.errors import InputError
from impasto.psnet_settings import PSNetSettings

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
class Finish(Viewing):
    """How a fitted style is put on a capture. Changing these needs no new fit."""

    strength: float = 1.0
    """From 0 (the original) to 1 (the full style)."""
    region: str | None = None
    """Restyle only box:X0,Y0,Z0,X1,Y1,Z1, sphere:X,Y,Z,RADIUS or FIELD=VALUE,... in the file's own
    coordinates. Put not: in front for everything else."""
    region_edge: float | None = None
    """The length over which the style fades in. By default a tenth of a box or sphere."""
    keep_colors: bool = False
    """Keep the capture's own colours, and take only the style's texture."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.strength <= 1:
            raise InputError(f"--strength {self.strength}: give a number from 0 to 1.")
        if self.region_edge is not None:
            if self.region is None:
                raise InputError("--region-edge: there is no region. Add --region.")
            if not 0 <= self.region_edge < math.inf:
                raise InputError(f"--region-edge {self.region_edge}: give a length of 0 or more.")


@dataclass(frozen=True, kw_only=True)
class Options(Finish):
    method: Literal["paint", "clip3dstyler", "psnet"] | None = None
    """paint is the default for --text and --image, psnet for --cloud. clip3dstyler is quick,
    and takes the prompts that the styles command lists."""
    avoid: str | None = None
    """Words for paint to steer away from."""
    stroke_size: float | None = None
    """The width of a brush stroke in the capture's own units. By default it follows the extent."""
    change: Literal["color", "geometry", "both"] = "color"
    """What to restyle. Geometry needs --cloud."""
    quality: Quality = "normal"
    """Trades time for finish."""
    guide: str = DEFAULT_GUIDE
    """The CLIP or SigLIP model that reads the style: a hub name or a folder."""
    encoder: str = "resnet18"
    """The network that reads a picture's colours: resnet18, vgg19, or a hub name or folder."""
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
        if not isinstance(self.psnet, PSNetSettings):
            raise InputError(f"psnet={self.psnet!r}: give an impasto.PSNetSettings.")
        if self.weights is not None and self.method != "clip3dstyler":
            raise InputError("--weights: only clip3dstyler has them. Add --method clip3dstyler.")
        if self.stroke_size is not None and not 0 < self.stroke_size < math.inf:
            raise InputError(f"--stroke-size {self.stroke_size}: give a length above 0.")
        if not 0 <= self.seed < 2**63:
            raise InputError(f"--seed {self.seed}: give a whole number from 0 to 2^63 - 1.")
