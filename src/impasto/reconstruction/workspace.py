"""The scene folder while it is being made: what may be replaced, and what a rerun can reuse."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout

from impasto.errors import InputError, Unwritable
from impasto.formats import scene
from impasto.outputs import check_outputs

_WORK = ".unfinished"
_MOST_FILES = 100_000


def fingerprint(source: Path, settings: str) -> str:
    """Changes when a file of the source is added, removed, renamed or saved again."""
    if (source / _WORK).exists():
        raise InputError(f"{source}: is an unfinished scene. Run impasto reconstruct again.")
    walk = os.walk(source, followlinks=True)  # Projects often link to their pictures.
    found = (Path(home, name) for home, folders, names in walk for name in folders + names)
    paths = list(islice(found, _MOST_FILES + 1)) if source.is_dir() else [source]
    if len(paths) > _MOST_FILES:
        raise InputError(f"{source}: holds over {_MOST_FILES:,} files. Give one capture's folder.")
    files = [(path.relative_to(source), path.stat()) for path in sorted(paths) if path.is_file()]
    facts = [(n.as_posix(), s.st_size, s.st_mtime_ns) for n, s in files if n.name[:1] != "."]
    return hashlib.sha256(ascii([settings, facts]).encode()).hexdigest()[:20]


def check_folder(folder: Path, source: Path, overwrite: bool) -> None:
    """Only a scene that Impasto made is ever replaced."""
    if folder.is_file():
        raise InputError(f"{folder}: is a file. Give a folder for the scene.")
    check_outputs([folder / _WORK / "lock"], inputs=[source], overwrite=True)
    taken = [folder / name for name in scene.PARTS if (folder / name).exists()]
    if any(source.resolve().is_relative_to(part.resolve()) for part in taken):
        raise InputError(f"{folder}: holds the input, which is never modified. Choose another.")
    if taken and not (scene.is_scene(folder) or (folder / _WORK / "delivering").exists()):
        raise InputError(f"{taken[0]}: is in the way, and is not Impasto's. Choose another folder.")
    if scene.is_scene(folder) and not overwrite:
        raise InputError(f"{folder}: holds another scene. Pass --overwrite to replace it.")


@contextmanager
def workspace(folder: Path, key: str) -> Iterator[Path]:
    """A working folder that outlives an interruption. On success its `scene/` moves to `folder`."""
    root = folder / _WORK
    root.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(root / "lock", blocking=False):
            for stale in root.iterdir():
                if stale.is_dir() and stale.name != key:
                    shutil.rmtree(stale)
            (root / key).mkdir(exist_ok=True)
            yield root / key
            _deliver(root / key / "scene", folder)
    except Timeout as error:
        raise InputError(f"{folder}: another run is making it. Wait for that one.") from error
    except Unwritable:
        raise
    except InputError:
        shutil.rmtree(root)
        with suppress(OSError):
            folder.rmdir()
        raise
    shutil.rmtree(root)


def _deliver(made: Path, folder: Path) -> None:
    """The index goes first and comes last, so half a scene is never taken for a whole one."""
    (folder / _WORK / "delivering").touch()
    for name in scene.PARTS:
        if (folder / name).exists():
            (folder / name).replace(made.parent / f"old-{name}")
    for name in reversed(scene.PARTS):
        if (made / name).exists():
            (made / name).replace(folder / name)
