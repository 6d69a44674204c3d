"""How much crops look like their style, in the eyes of the full guide."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.perception.guide import Guide
from impasto.style import Style

RIVALS = (
    "Starry Night by Vincent van Gogh",
    "The Scream by Edvard Munch",
    "a Japanese ukiyo-e woodblock print",
    "an impressionist oil painting by Claude Monet",
    "a cubist painting",
    "a pointillist painting by Georges Seurat",
    "a watercolor painting",
    "a pencil sketch",
    "a Chinese ink wash painting",
    "pop art comic with halftone dots",
    "a stained glass window",
    "a Byzantine gold mosaic",
    "blue and white Delft porcelain",
    "ancient bronze with green patina",
    "molten lava and glowing embers",
    "frozen ice and frost crystals",
    "knitted white wool",
    "overgrown with green moss",
    "neon lights at night",
    "desert sand dunes",
    "colorful graffiti",
)
"""The prompts that a result's own is ranked against. No method may use them as negatives."""


@torch.no_grad()
def mean_embedding(crops: Tensor, guide: Guide) -> Tensor:
    """[C], whose product with a unit vector is the crops' mean cosine with it."""
    full = F.interpolate(crops, guide.full_size, mode="bicubic", antialias=True).clamp(0, 1)
    return torch.cat([guide.embed_pictures(part.to(guide.device)) for part in full.split(8)]).mean(
        0
    )


def style_embedding(style: Style, guide: Guide) -> Tensor:
    """[C], of its one bare prompt, or of its one whole picture."""
    if style.texts:
        return guide.embed_texts([style.texts[0][0]])[0]
    return mean_embedding(torch.from_numpy(style.images[0][0]).permute(2, 0, 1)[None], guide)


def rank(seen: Tensor, prompt: str, score: float, guide: Guide) -> int:
    """1 if no other of the rival prompts scores higher than this one."""
    scores = (_rival_embeddings(guide) @ seen).tolist()
    own = prompt.strip().lower()
    return 1 + sum(
        s > score and name.lower() != own for name, s in zip(RIVALS, scores, strict=True)
    )


@lru_cache(maxsize=1)
def _rival_embeddings(guide: Guide) -> Tensor:
    return guide.embed_texts(RIVALS)
