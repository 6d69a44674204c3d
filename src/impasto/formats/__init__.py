"""Reading captures in bounded memory, and writing them back with everything else intact."""

from impasto.formats.inputs import from_points, is_capture, scan
from impasto.formats.source import Edit, Source, Summary
from impasto.formats.targets import check_target, default_target

__all__ = [
    "Edit",
    "Source",
    "Summary",
    "check_target",
    "default_target",
    "from_points",
    "is_capture",
    "scan",
]
