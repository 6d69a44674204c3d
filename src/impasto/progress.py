"""How long work reports on itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from impasto.restyling.restyling import Restyling


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    snapshot: "Callable[[], Restyling] | None" = None
    """During a fit, call this inside the callback for the result so far."""


OnProgress = Callable[[Progress], None]
"""May raise `Cancelled` to stop the work."""


def ignore(progress: Progress) -> None:
    """The callback for callers who want no reports."""
