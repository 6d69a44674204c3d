"""Reading a TOML recipe into a dataclass. Tables become nested dataclasses."""

import tomllib
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, cast, get_args, get_origin, get_type_hints

from impasto.errors import InputError

R = TypeVar("R")

_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}


def read_recipe(path: Path, kind: type[R]) -> R:
    """Relative paths in the recipe are taken from the recipe's own folder."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8"))
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Give a recipe.") from error
    except ValueError as error:
        raise InputError(f"{path}: is not valid TOML ({error}). Correct it.") from error
    try:
        return cast(R, _convert(table, kind, "", path.parent))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _convert(value: object, kind: Any, key: str, folder: Path) -> object:
    if isinstance(kind, UnionType):  # TOML has no null, so a value that is there is not None.
        return _convert(value, get_args(kind)[0], key, folder)
    if is_dataclass(kind):
        _require(isinstance(value, dict), key, value, "a table")
        return _convert_table(cast(dict[str, object], value), kind, key, folder)
    if get_origin(kind) is Literal:
        _require(value in get_args(kind), key, value, " or ".join(map(repr, get_args(kind))))
        return value
    if get_origin(kind) is tuple:
        _require(isinstance(value, list), key, value, "a list")
        return tuple(
            _convert(item, get_args(kind)[0], key, folder) for item in cast(list[Any], value)
        )
    if kind is Path:
        return (folder / Path(str(_convert(value, str, key, folder))).expanduser()).resolve()
    _require(
        type(value) is kind or (kind is float and type(value) is int), key, value, _NAMES[kind]
    )
    return kind(value)


def _convert_table(table: dict[str, object], kind: Any, key: str, folder: Path) -> object:
    prefix = f"{key}." if key else ""
    hints = get_type_hints(kind)
    for name in table:
        if name not in hints:
            raise InputError(f"{prefix}{name} is not a setting. Use one of: {', '.join(hints)}.")
    for field in fields(kind):
        if field.name not in table and field.default is field.default_factory is MISSING:
            raise InputError(f"{prefix}{field.name} is missing. Add it.")
    return kind(**{k: _convert(v, hints[k], prefix + k, folder) for k, v in table.items()})


def _require(condition: bool, key: str, value: object, wanted: str) -> None:
    if not condition:
        raise InputError(f"{key} is {value!r}. Give {wanted}.")
