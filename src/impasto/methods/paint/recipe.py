"""The numbers that `paint` runs on. Lengths are in pixels of a fitting view."""

from dataclasses import dataclass, replace

import torch


@dataclass(frozen=True)
class Recipe:
    steps: int
    tokens: int
    """The patches that the critic sees in a step, over all crops. A step costs in proportion."""
    patches: tuple[int, ...]
    """How many patches across a crop is, in each equal stretch of the fit."""
    crop_sizes: tuple[float, float]
    field_rate: float
    palette_rate: float
    content: float
    """The luminance correlation with the original that the fit holds itself to."""
    finest_cell: float = 1.5
    luminance_gains: tuple[float, ...] = (0.6, 1.0, 1.1, 0.7, 0.35, 0.2)
    """How readily each level of the field changes, finest first. Cells double at each level."""
    chroma_gains: tuple[float, ...] = (0.1, 0.3, 0.5, 0.6, 0.5, 0.3)

    def on(self, device: torch.device) -> "Recipe":
        """A GPU's step costs what its launches do, so it takes more crops in the same time."""
        return self if device.type == "cpu" else replace(self, tokens=4 * self.tokens)

    def crops(self, progress: float) -> tuple[int, int]:
        """The number of crops, and the patches across each, this far (0 to 1) through the fit."""
        patches = self.patches[int(progress * len(self.patches))]
        return max(round(self.tokens / patches**2), 1), patches


_TEXT = Recipe(
    steps=120,
    tokens=200,
    patches=(7, 10, 10),
    crop_sizes=(100, 175),
    field_rate=0.04,
    palette_rate=0.02,
    content=0.892,
    luminance_gains=(0.8, 1.1, 1.0, 0.6, 0.3, 0.2),
)
TEXT = {
    "draft": replace(_TEXT, steps=45, patches=(7,), field_rate=0.045, palette_rate=0.04),
    "normal": _TEXT,
    "best": replace(
        _TEXT,
        steps=280,
        tokens=400,
        patches=(7, 10, 10, 14),
        field_rate=0.035,
        palette_rate=0.005,
        content=0.915,
        finest_cell=1.1,
    ),
}

_PICTURE = Recipe(
    steps=70,
    tokens=200,
    patches=(7,),
    crop_sizes=(110, 175),
    field_rate=0.05,
    palette_rate=0.05,
    content=0.89,
    chroma_gains=(0.15, 0.35, 0.6, 0.7, 0.5, 0.3),
)
PICTURE = {
    "draft": replace(_PICTURE, steps=40, patches=(8,), crop_sizes=(130, 180)),
    "normal": _PICTURE,
    "best": replace(
        _PICTURE, steps=220, tokens=300, patches=(7, 10), field_rate=0.035, finest_cell=1.1
    ),
}
