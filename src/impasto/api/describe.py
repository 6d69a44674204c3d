"""What is in a capture, and how Impasto will look at it."""

from typing import Any

from impasto.api.inputs import CaptureInput, load
from impasto.options import Viewing
from impasto.progress import OnProgress, ignore


def info(capture: CaptureInput, *, on_progress: OnProgress = ignore) -> dict[str, Any]:
    """Plain values, ready for JSON."""
    capture = load(capture, on_progress=on_progress)
    summary, layout = capture.source.summary, capture.layout(Viewing())
    return {
        "format": summary.format,
        "points": summary.count,
        "finite_points": summary.finite_count,
        "color": capture.has_color,
        "fields": list(summary.fields),
        "low": summary.low.tolist(),
        "high": summary.high.tolist(),
        "crs": summary.crs,
        "photos": len(capture.photos),
        "subject": layout.subject,
        "up": (layout.up.round(3) + 0.0).tolist(),
        "stroke_size": float(f"{layout.stroke_size:.3g}"),
        "notes": capture.notes,
    }
