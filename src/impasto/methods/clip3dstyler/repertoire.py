"""The styles that a network was trained on, and how a prompt is matched with them."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.errors import InputError
from impasto.methods.clip3dstyler.network import Prompts

_TEMPERATURE = 0.03


@dataclass(frozen=True, eq=False)
class Repertoire:
    styles: tuple[tuple[str, ...], ...]
    """Each is a prompt and its paraphrases."""
    texts: Tensor
    """[S, T, D], each style's prompt in every template."""
    keys: Tensor
    """[phrases, D], every prompt and paraphrase in order: see `as_keys`."""
    reach: float
    """The least likeness to a known phrase at which a prompt is accepted."""

    @property
    def names(self) -> list[str]:
        return [phrases[0] for phrases in self.styles]

    def known(self, prompt: str) -> Prompts | None:
        """A style by its own name, which needs no guide."""
        names = [plain(name) for name in self.names]
        if plain(prompt) not in names:
            return None
        index = names.index(plain(prompt))
        return Prompts(self.texts[index, None], torch.eye(len(names))[index, None])

    def likeness(self, texts: Tensor) -> Tensor:
        """[B, T, D] to [B, S]: the cosine with each style's nearest phrase."""
        cosines = (as_keys(texts) @ self.keys.T).split([len(s) for s in self.styles], dim=1)
        return torch.stack([part.amax(dim=1) for part in cosines], dim=1)

    def blend(self, texts: Tensor) -> Prompts:
        """Any prompts [B, T, D], however far from the known ones."""
        shares = (self.likeness(texts) / _TEMPERATURE).softmax(dim=1)
        shares = shares * (shares >= 0.1 * shares.amax(dim=1, keepdim=True))
        return Prompts(texts, F.normalize(shares, p=1))

    def check_reach(self, prompt: str, texts: Tensor) -> None:
        likeness = self.likeness(texts)[0]
        if likeness.max() < self.reach:
            nearest = likeness.argsort(descending=True)[:3].tolist()
            names = ", ".join(f'"{self.names[index]}"' for index in nearest)
            raise InputError(
                f"--text {prompt!r}: is too far from the styles that clip3dstyler knows. "
                f"Use --method paint, which takes any prompt, or one of the nearest: {names}."
            )


def as_keys(texts: Tensor) -> Tensor:
    """[B, T, D] to unit [B, D], the mean over the templates."""
    return F.normalize(texts.mean(dim=1))


def plain(prompt: str) -> str:
    return " ".join(prompt.lower().split())
