"""Reading labelled clouds: one folder for each class, with optional lists of the splits."""

import json
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import numpy as np

from impasto import formats
from impasto.errors import InputError
from impasto.geometry.points import Points
from impasto.progress import OnProgress, Progress, ignore
from impasto.training.psnet.dataset import SPLITS, Dataset, Split

_SUFFIXES = (".ply", ".las", ".laz")
_HELD_OUT = {"validation": 0.1, "test": 0.17}
"""DensePoint's shares, for folders without lists."""
_SAMPLE_SIZE = 100_000


def read_dataset(
    folder: Path, kept_points: int, seed: int, on_progress: OnProgress = ignore
) -> Dataset:
    members = _classes(folder)
    rng = np.random.default_rng(seed)
    labels = {path: label for label, paths in enumerate(members.values()) for path in paths}
    splits = _listed_splits(folder, list(labels)) or _random_splits(members, rng)
    for name, paths in splits.items():
        if len({labels[path] for path in paths}) < 2:
            raise InputError(f"{folder}: the {name} split has fewer than two classes. Add clouds.")
    done, total = 0, sum(map(len, splits.values()))

    def read(paths: list[Path]) -> Iterator[tuple[Points, int]]:
        nonlocal done
        for path in paths:
            on_progress(Progress("Reading clouds", done, total))
            done += 1
            source = formats.scan(path, sample_size=max(kept_points, _SAMPLE_SIZE))
            if not source.summary.has_color:
                raise InputError(f"{path}: has no colours. Remove it from the data set.")
            yield source.sample, labels[path]

    loaded = (Split.from_points(read(splits[name]), kept_points, rng) for name in SPLITS)
    return Dataset(tuple(members), *loaded)


def _classes(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise InputError(f"{folder}: is not a folder. Correct data.folder in the recipe.")
    found = {
        child.name: sorted(path for path in child.rglob("*") if path.suffix.lower() in _SUFFIXES)
        for child in sorted(folder.iterdir())
        if child.is_dir()
    }
    classes = {name: paths for name, paths in found.items() if paths}
    if len(classes) < 2:
        raise InputError(
            f"{folder}: has fewer than two classes. Give each a subfolder of PLY, LAS or LAZ files."
        )
    return classes


def _listed_splits(folder: Path, clouds: list[Path]) -> dict[str, list[Path]] | None:
    """From train.txt, validation.txt and test.txt, or the same names with .json."""
    lists = {
        name: path
        for name in SPLITS
        for path in (folder / f"{name}.txt", folder / f"{name}.json")
        if path.is_file()
    }
    if not lists:
        return None
    if missing := [name for name in SPLITS if name not in lists]:
        raise InputError(f"{folder}: has no {missing[0]}.txt. Give all three lists, or none.")
    # An entry is a file's stem, after its class's folder where the stem alone is ambiguous.
    named: dict[tuple[str, ...], list[Path]] = {}
    for path in clouds:
        for key in (path.stem,), (path.relative_to(folder).parts[0], path.stem):
            named.setdefault(key, []).append(path)
    splits: dict[str, list[Path]] = {name: [] for name in SPLITS}
    used: set[Path] = set()
    for name, listing in lists.items():
        for entry in _entries(listing):
            stem = entry.stem if entry.suffix.lower() in _SUFFIXES else entry.name
            matches = next(
                (named[key] for part in entry.parts[:-1] if (key := (part, stem)) in named),
                named.get((stem,), []),
            )
            if len(matches) > 1:
                raise InputError(f"{listing}: {entry} names several clouds. Write CLASS/NAME.")
            if used.intersection(matches):
                raise InputError(f"{listing}: {entry} is listed twice. Keep it in one split.")
            used.update(matches)
            splits[name] += matches  # ShapeNet's lists also name models that DensePoint lacks.
    return splits


def _entries(listing: Path) -> list[PurePosixPath]:
    try:
        text = listing.read_text(encoding="utf-8")
        lines = json.loads(text) if listing.suffix == ".json" else text.splitlines()
        return [PurePosixPath(line.strip()) for line in lines if line.strip()]
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{listing}: is not a list of names. Give one for each cloud.") from error


def _random_splits(
    members: dict[str, list[Path]], rng: np.random.Generator
) -> dict[str, list[Path]]:
    splits: dict[str, list[Path]] = {name: [] for name in SPLITS}
    for paths in members.values():
        if len(paths) < len(SPLITS):
            raise InputError(f"{paths[0].parent}: has fewer than three clouds. Add some.")
        rest = [paths[row] for row in rng.permutation(len(paths))]
        for name, share in _HELD_OUT.items():
            splits[name] += [rest.pop() for _ in range(max(round(share * len(paths)), 1))]
        splits["train"] += rest
    return splits
