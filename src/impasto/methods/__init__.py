"""Ways to fit a restyling. Each package exports a `fit` of one signature; none imports another."""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from impasto.capture import Capture
    from impasto.options import Options
    from impasto.progress import OnProgress
    from impasto.restyling.restyling import Restyling
    from impasto.style import Style


class Method(Protocol):
    def __call__(
        self,
        capture: "Capture",
        style: "Style",
        options: "Options",
        *,
        start: "Restyling | None",
        on_progress: "OnProgress",
    ) -> "Restyling": ...
