"""Judging a result."""

from typing import TYPE_CHECKING

from impasto.api.inputs import CaptureInput, PictureInput, load
from impasto.api.mixtures import load_style, weighted
from impasto.axes import Axis
from impasto.errors import InputError
from impasto.geometry.neighbors import extent
from impasto.options import DEFAULT_GUIDE, Subject, Viewing

if TYPE_CHECKING:
    from impasto.evaluation.report import Report


def evaluate(
    original: CaptureInput,
    styled: CaptureInput,
    *,
    text: str | None = None,
    image: PictureInput | None = None,
    guide: str = DEFAULT_GUIDE,
    up: Axis | None = None,
    subject: Subject | None = None,
    device: str | None = None,
) -> "Report":
    """Measure style, content and consistency on views that no fit uses."""
    viewing = Viewing(up=up, subject=subject)
    if len(weighted(text) + weighted(image)) != 1:
        raise InputError("Give the one style to measure against: --text or --image.")
    style = load_style(text, image)
    original, styled = load(original), load(styled)
    size, other_size = extent(original.positions), extent(styled.positions)
    if abs(styled.origin - original.origin).max() > size / 2 or not 0.5 < other_size / size < 2:
        raise InputError(
            f"{styled.name}: is not in the same place as {original.name}. "
            "Give the original and its own restyled copy."
        )

    from impasto.devices import choose_device
    from impasto.evaluation.report import measure
    from impasto.perception.guide import load_guide

    judge = load_guide(guide, choose_device(device))
    for prompt, _ in style.texts:
        judge.check_prompt(prompt)
    return measure(original, styled, style, judge, original.layout(viewing))
