"""All the measures of one result."""

from dataclasses import dataclass

from impasto.capture import Capture
from impasto.evaluation import consistency
from impasto.evaluation.consistency import Consistency
from impasto.evaluation.structure import self_similarity
from impasto.evaluation.style import mean_embedding, rank, style_embedding
from impasto.evaluation.views import CropPairs, draw
from impasto.perception.content import luminance_correlation
from impasto.perception.guide import Guide
from impasto.rendering.layout import Layout
from impasto.style import Style


@dataclass(frozen=True)
class Report:
    style_score: float
    """The mean cosine between crops and the style. It counts only together with `content`."""
    original_style_score: float
    style_rank: int | None
    """The prompt's place among 21 others. None for a picture."""
    content: float
    self_similarity: float
    consistency: Consistency
    original_consistency: Consistency
    """The floor that resampling alone sets."""


def measure(
    original: Capture, styled: Capture, style: Style, guide: Guide, layout: Layout
) -> Report:
    crops = CropPairs.from_captures(original, styled, layout)
    target, seen = style_embedding(style, guide), mean_embedding(crops.styled, guide)
    score = float(seen @ target)
    cameras = consistency.path(layout)
    return Report(
        style_score=score,
        original_style_score=float(mean_embedding(crops.original, guide) @ target),
        style_rank=rank(seen, style.texts[0][0], score, guide) if style.texts else None,
        content=float(luminance_correlation(crops.styled, crops.original)),
        self_similarity=self_similarity(crops.styled, crops.original, guide.device),
        consistency=consistency.consistency(draw(styled, cameras, original.origin), cameras),
        original_consistency=consistency.consistency(
            draw(original, cameras, original.origin), cameras
        ),
    )
