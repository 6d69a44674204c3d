"""Access to input files, and the complaints about them that all formats share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from impasto.errors import InputError

_PIECE = 1 << 20


def damaged(path: Path, cause: str) -> InputError:
    return InputError(f"{path}: is damaged ({cause}). Export it again.")


def truncated(path: Path, missing: str) -> InputError:
    return InputError(f"{path}: is cut short ({missing}). Copy or export it again.")


@contextmanager
def reading(path: Path) -> Iterator[BinaryIO]:
    """Open an input. Only reading belongs in the block, which takes the blame for any OSError."""
    try:
        if path.is_dir():
            raise InputError(f"{path}: is a folder. Give the name of a file.")
        with path.open("rb") as file:
            yield file
    except FileNotFoundError as error:
        raise InputError(f"{path}: does not exist. Check the name and the folder.") from error
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Check its name and permissions."
        ) from error


def copy_bytes(path: Path, start: int, end: int, file: BinaryIO) -> None:
    """Append a stretch of an input to an output."""

    def pieces() -> Iterator[bytes]:
        with reading(path) as source:
            source.seek(start)
            for at in range(start, end, _PIECE):
                yield source.read(min(_PIECE, end - at))

    file.writelines(pieces())
