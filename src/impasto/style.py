"""What a capture should come to look like."""

from dataclasses import dataclass

from impasto.arrays import F32
from impasto.capture import Capture
from impasto.errors import InputError

LONGEST_PROMPT = 300
"""In characters. The guide's own limit, in tokens, is checked before its weights load."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Style:
    """Exactly one of words, a picture or another scan."""

    text: str | None = None
    image: F32 | None = None
    """[H, W, 3], sRGB in 0..1."""
    cloud: Capture | None = None

    def __post_init__(self) -> None:
        if sum(part is not None for part in (self.text, self.image, self.cloud)) != 1:
            raise InputError("Give one style: --text, --image or --cloud.")
        if self.text is None:
            return
        if not any(character.isalnum() for character in self.text):
            raise InputError('--text: the prompt has no words. Try "a watercolor painting".')
        if len(self.text) > LONGEST_PROMPT:
            raise InputError(
                f"--text: the prompt has {len(self.text)} characters. "
                f"Shorten it to {LONGEST_PROMPT} at most."
            )
