"""A restyling from the trained model: its decoded views, baked on to the surface."""

from impasto.capture import Capture
from impasto.methods.clip3dstyler.decoded import Decoded
from impasto.options import Options
from impasto.progress import OnProgress, Progress, ignore
from impasto.restyling.restyling import Restyling
from impasto.style import Style


def fit(
    capture: Capture,
    style: Style,
    options: Options,
    *,
    start: Restyling | None = None,
    on_progress: OnProgress = ignore,
) -> Restyling:
    """Nothing is optimised, so there is no use for `start`."""
    decoded, pictures = Decoded(capture, style, options, on_progress), []
    for view in decoded.prepared.views:
        pictures.append(decoded.decode(view).cpu())
        on_progress(Progress("Decoding", len(pictures), len(decoded.prepared.views)))
    return decoded.prepared.baker(pictures, capture.origin)
