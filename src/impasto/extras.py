"""Libraries that only some features need."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from impasto.errors import InputError


def check_installed(extra: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise InputError(
                f'This needs {module}, which is not installed. Run: pip install "impasto[{extra}]"'
            )


def require(extra: str, module: str) -> ModuleType:
    check_installed(extra, module)
    return import_module(module)
