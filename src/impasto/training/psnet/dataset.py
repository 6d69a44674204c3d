"""Labelled clouds in memory, and the class balancing of section 4.1."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from impasto.arrays import I64
from impasto.geometry.points import Points
from impasto.methods.psnet.frame import Frame, signed
from impasto.progress import OnProgress, Progress, ignore
from impasto.synthetic import objects

SPLITS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Split:
    clouds: NDArray[np.float16]
    """[clouds, N, 6], in the network's frame, each with its points in random order."""
    labels: I64
    """[clouds]."""

    @classmethod
    def from_points(
        cls, labelled: Iterable[tuple[Points, int]], kept_points: int, rng: np.random.Generator
    ) -> "Split":
        clouds, labels = [], []
        for points, label in labelled:
            assert points.colors is not None
            kept = resample(len(points), kept_points, rng)
            positions = Frame.around(points.positions).to_network(points.positions[kept])
            clouds.append(np.hstack([positions, signed(points.colors[kept])]).astype(np.float16))
            labels.append(label)
        return cls(np.array(clouds, np.float16), np.array(labels, np.int64))

    def balanced(self, per_class: int, rng: np.random.Generator) -> I64:
        """Shuffled rows with `per_class` of each class: undersampled or oversampled."""
        members = [np.flatnonzero(self.labels == label) for label in np.unique(self.labels)]
        return rng.permutation(
            np.concatenate([rows[resample(len(rows), per_class, rng)] for rows in members])
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    classes: tuple[str, ...]
    train: Split
    validation: Split
    test: Split


def resample(available: int, count: int, rng: np.random.Generator) -> I64:
    """`count` random indices below `available`, none repeated until all have been used."""
    return np.resize(rng.permutation(available), count)


def generated_dataset(
    counts: tuple[int, ...], kept_points: int, seed: int, on_progress: OnProgress = ignore
) -> Dataset:
    """`counts` objects of each kind for the three splits."""
    splits = []
    for index, count in enumerate(counts):
        on_progress(Progress("Generating objects", sum(counts[:index]), sum(counts)))
        rng = np.random.default_rng([seed, index])
        labelled = (
            (objects.generate(kind, kept_points, rng), label)
            for label, kind in enumerate(objects.KINDS)
            for _ in range(count)
        )
        splits.append(Split.from_points(labelled, kept_points, rng))
    return Dataset(objects.KINDS, *splits)
