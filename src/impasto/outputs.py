"""Writing files so that nothing is lost: no overwriting by accident, and no partial files."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from impasto.errors import InputError, Unwritable


def check_outputs(outputs: Iterable[Path], *, inputs: Iterable[Path] = (), overwrite: bool) -> None:
    """Refuse, before any work is done, every output that could not or should not be written."""
    inputs = list(inputs)
    seen: set[Path] = set()
    for path in outputs:
        if path.resolve() in seen:
            raise InputError(f"{path}: named for two outputs. Give each its own name.")
        seen.add(path.resolve())
        try:
            _check_output(path, inputs, overwrite)
        except OSError as error:
            raise _unwritable(path, error) from error


def _check_output(path: Path, inputs: list[Path], overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder. Give a file name.")
    for source in inputs:
        if source.is_dir() and path.resolve().is_relative_to(source.resolve()):
            raise InputError(
                f"{source}: is an input, so nothing is written into it. Choose another place."
            )
    if path.exists():
        if any(source.exists() and path.samefile(source) for source in inputs):
            raise InputError(f"{path}: is an input, which is never modified. Choose another name.")
        if not overwrite:
            raise InputError(f"{path}: already exists. Pass --overwrite to replace it.")
    # Missing folders are made at the time of writing, so try the nearest one that is there.
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    tempfile.TemporaryFile(dir=folder).close()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which becomes `path` only if the block succeeds."""
    with scratch_beside(path) as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A folder on the same disk as `path`, which is removed however the block ends."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".impasto-", dir=path.parent) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: Path, error: OSError) -> Unwritable:
    cause = os.strerror(error.errno) if error.errno else error
    return Unwritable(f"{path}: cannot be written ({cause}). Choose another place.")
