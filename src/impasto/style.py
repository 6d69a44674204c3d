"""What a capture should come to look like."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from impasto.arrays import F32
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.options import Options
from impasto.restyled import NO_TEXTURE

T = TypeVar("T")
Weighted = Sequence[tuple[T, float]]

LONGEST_PROMPT = 300
"""In characters. The guide's own limit, in tokens, is checked before its weights load."""
_KINDS = {"paint": ("text", "image"), "clip3dstyler": ("text",), "psnet": ("cloud", "image")}
_POOLED = 200_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Style:
    """A mixture of words, pictures and other scans. Weights are above 0, and only ratios count."""

    texts: Weighted[str] = ()
    images: Weighted[F32] = ()
    """Each is [H, W, 3], sRGB in 0..1."""
    clouds: Weighted[Capture] = ()

    def __post_init__(self) -> None:
        if not self._kinds:
            raise InputError("Give a style: --text, --image or --cloud.")
        if self.texts and self.clouds:
            raise InputError("--text and --cloud: no method takes both. Run one after the other.")
        for text, _ in self.texts:
            _check_prompt(text, "--text")

    def check_for(self, method: str, options: Options) -> None:
        """Refuse a method, or an option, that this style cannot drive."""
        for kind in self._kinds:
            if kind not in _KINDS[method]:
                takes = " or ".join(f"--{name}" for name in _KINDS[method])
                raise InputError(
                    f"--method {method} takes {takes}. Use --method {self.method} for --{kind}."
                )
        if options.change != "color" and not self.clouds:
            raise InputError(
                f"--change {options.change}: words and pictures have no shape to give. Use --cloud."
            )
        if options.keep_colors and method == "psnet":
            raise InputError(NO_TEXTURE)
        if options.avoid is not None:
            _check_prompt(options.avoid, "--avoid")
            if method != "paint":
                raise InputError(f"--avoid: {method} cannot steer by words. Use --method paint.")

    @property
    def method(self) -> str:
        """The default for this kind of style."""
        return "psnet" if self.clouds else "paint"

    @property
    def _kinds(self) -> list[str]:
        return [name.removesuffix("s") for name, parts in vars(self).items() if parts]


def pooled(samples: Weighted[F32]) -> F32:
    """Rows [N, 3] from each, in proportion to its weight. A single one comes back whole."""
    if len(samples) == 1:
        return samples[0][0]
    rng, total = np.random.default_rng(0), sum(weight for _, weight in samples)
    return np.concatenate(
        [rng.choice(rows, round(_POOLED * weight / total)) for rows, weight in samples]
    )


def _check_prompt(prompt: str, flag: str) -> None:
    if not any(character.isalnum() for character in prompt):
        raise InputError(f'{flag}: the prompt has no words. Try "a watercolor painting".')
    if len(prompt) > LONGEST_PROMPT:
        raise InputError(
            f"{flag}: the prompt has {len(prompt)} characters. "
            f"Shorten it to {LONGEST_PROMPT} at most."
        )
