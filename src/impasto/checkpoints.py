"""Stored arrays: safetensors files that carry their kind, format version and configuration."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from impasto.errors import InputError
from impasto.outputs import atomic

Arrays = Mapping[str, NDArray[Any]]


def write(path: Path, arrays: Arrays, *, kind: str, version: int, config: object) -> None:
    # One metadata key, because safetensors orders several differently from run to run.
    header = json.dumps({"kind": kind, "version": version, "config": config})
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(contiguous, metadata={"impasto": header}))


def read(path: Path, *, kind: str, version: int) -> tuple[Arrays, Any]:
    """The arrays and the configuration of a file of this kind, written at `version` or earlier."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Give the path of a saved {kind}.")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()["impasto"])
            if header["kind"] != kind:
                raise InputError(f"{path}: holds a {header['kind']}. Give a saved {kind}.")
            if header["version"] > version:
                raise InputError(f"{path}: was saved by a newer Impasto. Upgrade to open it.")
            names = file.keys()
            return {name: file.get_tensor(name) for name in names}, header["config"]
    except (SafetensorError, OSError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{path}: is not a saved {kind}, or is damaged. Save it again.") from error
