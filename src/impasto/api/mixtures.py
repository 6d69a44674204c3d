"""Styles as callers give them: one, several, or several with weights."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias, TypeVar

from impasto.api.inputs import CaptureInput, PictureInput, load, load_picture
from impasto.errors import InputError
from impasto.style import Style

T = TypeVar("T")
Mixture: TypeAlias = T | Mapping[T, float] | Sequence[T | tuple[T, float]] | None

_MOST = 16


def load_style(
    text: Mixture[str] = None,
    image: Mixture[PictureInput] = None,
    cloud: Mixture[CaptureInput] = None,
) -> Style:
    texts, images, clouds = weighted(text), weighted(image), weighted(cloud)
    if (count := len(texts + images + clouds)) > _MOST:
        raise InputError(f"That is a mixture of {count} styles. Give {_MOST} at most.")
    if not all(isinstance(words, str) for words, _ in texts):
        raise InputError("text: give words, a list of them, or a dictionary with their weights.")
    most = max((weight for _, weight in texts + images + clouds), default=1)  # Fits use float32.
    return Style(
        texts=[(words, weight / most) for words, weight in texts],
        images=[(load_picture(picture), weight / most) for picture, weight in images],
        clouds=[(load(capture), weight / most) for capture, weight in clouds],
    )


def weighted(mixture: Any) -> list[tuple[Any, float]]:
    """Its parts, each with a weight. Those of weight 0 are left out."""
    if isinstance(mixture, Mapping):
        mixture = list(mixture.items())
    elif not isinstance(mixture, list | tuple):
        mixture = [] if mixture is None else [mixture]
    pairs = [part if isinstance(part, tuple) and len(part) == 2 else (part, 1) for part in mixture]
    for _, weight in pairs:
        if not (isinstance(weight, Real) and 0 <= float(weight) < math.inf):
            raise InputError(
                f"A style has the weight {weight!r}. Give 0 or more; --avoid steers away."
            )
    return [(part, float(weight)) for part, weight in pairs if weight]
