"""What a capture should come to look like."""

from dataclasses import dataclass

from impasto.arrays import F32
from impasto.capture import Capture
from impasto.errors import InputError

LONGEST_PROMPT = 300
"""In characters. The guide's own limit, in tokens, is checked before its weights load."""
_KINDS = {"paint": ("text", "image"), "clip3dstyler": ("text",), "psnet": ("cloud", "image")}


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

    def check_for(self, method: str, change: str) -> None:
        """Refuse a method, or a change, that this kind of style cannot drive."""
        kind = next(name for name, part in vars(self).items() if part is not None)
        if kind not in _KINDS[method]:
            takes = " or ".join(f"--{name}" for name in _KINDS[method])
            raise InputError(
                f"--method {method} takes {takes}. Use --method {self.method} for --{kind}."
            )
        if change != "color" and not self.cloud:
            raise InputError(
                f"--change {change}: words and pictures have no shape to give. Use --cloud."
            )

    @property
    def method(self) -> str:
        """The default for this kind of style."""
        return "psnet" if self.cloud else "paint"
