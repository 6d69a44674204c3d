"""Finding a pretrained model's files: in a folder, in the download cache, or on the hub."""

import json
from pathlib import Path
from typing import Any

import huggingface_hub
from huggingface_hub import errors
from safetensors import SafetensorError, safe_open
from torch import Tensor

from impasto.errors import InputError

_WEIGHTS = "model.safetensors"


class MissingFile(InputError):
    """The model was reached, but has no file of that name."""


def fetch(model: str, name: str, *, revision: str | None = None) -> Path:
    """A cached file is used without asking the network. A download shows a progress bar."""
    if Path(model).is_dir():
        if not (path := Path(model, name)).is_file():
            raise MissingFile(f"{model}: has no {name}. Give the folder of a whole model.")
        return path
    try:
        cached = huggingface_hub.try_to_load_from_cache(model, name, revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        if cached is None:  # Otherwise the cache remembers that there is no such file.
            return Path(huggingface_hub.hf_hub_download(model, name, revision=revision))
    except errors.RemoteEntryNotFoundError:
        pass
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise InputError(
            f"{model}: is neither a folder nor a public model on huggingface.co. Check the name."
        ) from error
    except OSError as error:
        raise InputError(
            f"{model}: is not downloaded yet, and huggingface.co could not supply it. "
            "Go online for the first run, or give a folder that holds the model."
        ) from error
    raise MissingFile(f"{model}: has no {name}. Choose another model.")


def read_json(model: str, name: str) -> Any:
    path = fetch(model, name)
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is damaged. Delete it and fetch it again.") from error


def read_weights(model: str, prefix: str | tuple[str, ...] = "") -> dict[str, Tensor]:
    """The tensors whose names start with `prefix`. Pickled weights are never read."""
    tensors: dict[str, Tensor] = {}
    for path in _weight_files(model):
        try:
            with safe_open(path, framework="pt") as file:
                names = file.keys()
                tensors |= {key: file.get_tensor(key) for key in names if key.startswith(prefix)}
        except SafetensorError as error:
            raise InputError(f"{path}: is damaged. Delete it and fetch it again.") from error
    return tensors


def _weight_files(model: str) -> list[Path]:
    try:
        return [fetch(model, _WEIGHTS)]
    except MissingFile:
        pass
    try:
        shards = set(read_json(model, f"{_WEIGHTS}.index.json")["weight_map"].values())
    except MissingFile:
        return [_converted_weights(model)]
    return [fetch(model, shard) for shard in sorted(shards)]


def _converted_weights(model: str) -> Path:
    """Older models, the first CLIPs among them, have safetensors only in the hub's pull request."""
    if not Path(model).is_dir():
        snapshots = fetch(model, "config.json").parent.parent
        for cached in snapshots.glob(f"*/{_WEIGHTS}"):
            return cached
        try:
            for request in huggingface_hub.get_repo_discussions(model, author="SFconvertbot"):
                return fetch(model, _WEIGHTS, revision=request.git_reference)
        except OSError:
            pass
    raise InputError(f"{model}: no {_WEIGHTS} was found. Convert its weights to safetensors.")
