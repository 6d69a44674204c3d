"""Restyle 3D captures from words, a picture or another scan.

Names are imported on first use, so that `import impasto` does not load PyTorch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from impasto.api.batches import batch as batch
    from impasto.api.demo import demo as demo
    from impasto.api.describe import info as info
    from impasto.api.inputs import load as load
    from impasto.api.measure import evaluate as evaluate
    from impasto.api.restyle import apply as apply
    from impasto.api.restyle import stylize as stylize
    from impasto.api.scenes import reconstruct as reconstruct
    from impasto.api.show import render as render
    from impasto.api.styles import styles as styles
    from impasto.capture import Capture as Capture
    from impasto.errors import Cancelled as Cancelled
    from impasto.errors import InputError as InputError
    from impasto.geometry.points import Points as Points
    from impasto.options import Finish as Finish
    from impasto.options import Options as Options
    from impasto.progress import Progress as Progress
    from impasto.psnet_settings import PSNetSettings as PSNetSettings
    from impasto.restyled import Restyled as Restyled
    from impasto.restyling.restyling import Restyling as Restyling

__version__ = "0.1.0"

_HOMES = {
    "Cancelled": "errors",
    "Capture": "capture",
    "Finish": "options",
    "InputError": "errors",
    "Options": "options",
    "PSNetSettings": "psnet_settings",
    "Points": "geometry.points",
    "Progress": "progress",
    "Restyled": "restyled",
    "Restyling": "restyling.restyling",
    "apply": "api.restyle",
    "batch": "api.batches",
    "demo": "api.demo",
    "evaluate": "api.measure",
    "info": "api.describe",
    "load": "api.inputs",
    "reconstruct": "api.scenes",
    "render": "api.show",
    "styles": "api.styles",
    "stylize": "api.restyle",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'impasto' has no attribute {name!r}")
    return getattr(import_module(f"impasto.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
