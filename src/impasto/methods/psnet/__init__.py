"""PSNet (Cao, Wang, Nagao and Nakamura, WACV 2020): Gram matching on a PointNet's features."""

from impasto.capture import Capture
from impasto.methods.psnet.fitting import Transfer, transfer
from impasto.options import Options
from impasto.progress import OnProgress, ignore
from impasto.restyling.restyling import Restyling
from impasto.style import Style

__all__ = ["Transfer", "fit", "transfer"]


def fit(
    capture: Capture,
    style: Style,
    options: Options,
    *,
    start: Restyling | None = None,
    on_progress: OnProgress = ignore,
) -> Restyling:
    """A colour map, a warp or both, as `options.change` asks."""
    return transfer(capture, style, options, start=start, on_progress=on_progress).restyling
