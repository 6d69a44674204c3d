"""What a CLIP3Dstyler recipe may say. The defaults are the paper's, from its section 6."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from impasto.errors import InputError
from impasto.methods.clip3dstyler.architecture import Architecture
from impasto.methods.clip3dstyler.repertoire import plain


@dataclass(frozen=True)
class Data:
    scenes: tuple[Path, ...] = ()
    """Captures: anything that `impasto.load` opens."""
    islands: int = 0
    """Generated scenes."""
    island_points: int = 500_000
    photos: Path | None = None
    """A folder of pictures, each of which serves as a flat scene."""
    photo_share: float = 0.5
    """The share of a batch that is drawn from them, where there are scenes too."""
    held_out: tuple[Path, ...] = ()
    """Captures or pictures for the sample sheets. Nothing is learned from them."""
    views: int = 64
    """The most that are kept of one scene."""
    cache: Path | None = None
    """The folder for feature clouds, projections and embeddings. By default OUTPUT/cache."""


@dataclass(frozen=True)
class Losses:
    style: float = 15.0
    whole: float = 1 / 18
    """The whole-image directional term, as a share of the patch term."""
    divergence: float = 1.0
    """Likewise."""
    feature: float = 1.0
    rgb: float = 5e-3
    variation: float = 1.3e-6
    threshold: float = 0.7
    pairs: float = 0.8
    """The share of a batch's pairs of styles that the divergence term samples."""
    disparity: Literal["written", "subtracted"] = "written"
    """Equation 6 as it stands, or the content pair's difference taken out inside equation 5."""
    source: float = 1.0
    """How much of "a photo", and of the content, the directions of equations 3 and 4 take away."""
    content: float = 0.0
    """A luminance correlation with the original that each style is held to. 0 is none."""
    clipping: float = 0.0


@dataclass(frozen=True)
class Patches:
    count: int = 64
    sizes: tuple[int, ...] = (96, 96)
    """The least and the greatest side, in pixels."""
    distortion: float = 0.5
    tokens: tuple[int, ...] = ()
    """The guide's patches across a crop, in each equal stretch of training. By default all."""
    as_whole: bool = False
    """Let the patches' mean embedding stand for the whole picture's, and save that pass."""
    steered: bool = False
    """Damp and equalise the guide's gradients, as `paint` does."""


@dataclass(frozen=True)
class Rates:
    decoder: float = 1e-4
    """While the decoder is trained alone."""
    style: float = 1e-4
    decoder_later: float = 0.0
    """While the style module is trained."""
    patterns: float = 0.0
    settings: float = 0.0
    betas: tuple[float, ...] = (0.9, 0.9999)
    decay: float = 0.0
    """The last share of the style steps, over which all rates fall to zero."""


@dataclass(frozen=True)
class Recipe:
    output: Path
    styles: tuple[tuple[str, ...], ...]
    """Each is a prompt followed by its paraphrases."""
    decoder_steps: int
    style_steps: int
    start: Path | None = None
    """A trained model to go on from. It keeps its styles and its sizes."""
    start_from_shipped: bool = False
    data: Data = field(default_factory=Data)
    model: Architecture = field(default_factory=Architecture)
    losses: Losses = field(default_factory=Losses)
    patches: Patches = field(default_factory=Patches)
    rates: Rates = field(default_factory=Rates)
    batch: int = 4
    """Views in a step, for each process."""
    window: int = 512
    """The side of the part of a view that is decoded."""
    mix_scenes: bool = False
    """Draw each view of a batch from a scene of its own."""
    paraphrase_share: float = 0.2
    reach: float = 0.9
    """The least cosine with a trained phrase at which the model will accept a prompt."""
    precision: Literal["float32", "mixed"] = "float32"
    """Mixed is bfloat16 where the hardware has it."""
    save_every: int = 500
    seed: int = 0

    def __post_init__(self) -> None:
        data, patches, rates, losses = self.data, self.patches, self.rates, self.losses
        phrases = [plain(phrase) for style in self.styles for phrase in style]
        numbers = [v for v in (vars(rates) | vars(losses)).values() if isinstance(v, float)]
        shares = data.photo_share, losses.pairs, rates.decay, self.paraphrase_share
        counts = self.batch, self.save_every, data.views, patches.count, *patches.tokens
        rules = {
            "styles must be lists of prompts": bool(self.styles)
            and all(self.styles)
            and all(phrases),
            "styles must not repeat a prompt": len(set(phrases)) == len(phrases),
            "data must name scenes, islands or photos": bool(
                data.scenes or data.islands > 0 or data.photos
            ),
            "data.held_out must not be trained on": not set(data.held_out) & set(data.scenes),
            "data.island_points must be at least 1000": data.island_points >= 1000,
            "start and start_from_shipped exclude each other": not (
                self.start and self.start_from_shipped
            ),
            "steps and seed must not be negative": (
                min(self.decoder_steps, self.style_steps, self.seed) >= 0
            ),
            "decoder_steps or style_steps must be positive": (
                self.decoder_steps + self.style_steps >= 1
            ),
            "batch, save_every, data.views, patches.count and patches.tokens must be positive": (
                min(counts) >= 1
            ),
            "window must be a multiple of 8, from 32 up": self.window >= 32
            and self.window % 8 == 0,
            "patches.sizes must be a least and a greatest side, within the window": (
                len(patches.sizes) == 2 and 1 <= patches.sizes[0] <= patches.sizes[1] <= self.window
            ),
            "patches.distortion must be from 0 to 0.9": 0 <= patches.distortion <= 0.9,
            "rates and losses must not be negative": all(number >= 0 for number in numbers),
            "rates.betas must be two numbers from 0 to below 1": (
                len(rates.betas) == 2 and all(0 <= beta < 1 for beta in rates.betas)
            ),
            "shares must be from 0 to 1": all(0 <= share <= 1 for share in shares),
        }
        for rule, holds in rules.items():
            if not holds:
                raise InputError(f"{rule}. Correct it.")
