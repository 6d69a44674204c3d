"""Choosing, from the sparse model, the photos that each photo is compared with."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from impasto.geometry.camera import Camera, unit
from impasto.reconstruction.project import Landmarks

_BEST_ANGLE = 8.0
"""Between two rays to a point, in degrees. Less is imprecise, and more is hard to match."""
_PROBES = 400


def partners(cameras: Sequence[Camera], landmarks: Landmarks, count: int) -> list[list[int]]:
    """For each photo, up to `count` others, best first.

    Each next one is the best for the landmarks that those before it serve least, so that they come
    from different sides.
    """
    eyes = np.array([camera.eye for camera in cameras])
    focals = np.array([camera.fx for camera in cameras])
    rows = np.concatenate(landmarks.seen)
    shots = np.repeat(np.arange(len(cameras)), [len(seen) for seen in landmarks.seen])
    shown = csr_array((np.ones(len(rows)), (rows, shots)), (len(landmarks.positions), len(cameras)))
    chosen: list[list[int]] = []
    for index, seen in enumerate(landmarks.seen):
        probes = seen[:: len(seen) // _PROBES + 1]
        probe, other = shown[probes].nonzero()
        here, there = (landmarks.positions[probes[probe]] - eyes[n] for n in (index, other))
        angle = np.degrees(np.arccos((unit(here) * unit(there)).sum(axis=1).clip(-1, 1)))
        zoom = np.linalg.norm(here, axis=1) / np.linalg.norm(there, axis=1)
        zoom *= focals[other] / focals[index]
        merit = np.zeros((len(probes), len(cameras)))
        merit[probe, other] = (angle > 0.3) * np.exp(
            -0.8 * np.log(angle / _BEST_ANGLE + 1e-6) ** 2 - 4 * np.log(zoom) ** 2
        )
        need, best = np.ones(len(probes)), []
        for _ in range(count):
            gains = need @ merit
            if gains.max() <= 1e-4:
                break
            best.append(int(gains.argmax()))
            need *= 1 - 0.6 * merit[:, best[-1]] / merit.max()
            merit[:, best[-1]] = 0
        chosen.append(best)
    return chosen


def witnesses(cameras: Sequence[Camera], landmarks: Landmarks, count: int) -> list[list[int]]:
    """For each photo, up to `count` others that look at the same place, from all around it.

    A point in mid-air can pass for surface among close partners. From the side it cannot.
    """
    eyes = np.array([camera.eye for camera in cameras])
    probes = [landmarks.of(n) for n in range(len(cameras))]
    probes = [some[:: len(some) // 30 + 1] for some in probes]
    owners = np.repeat(np.arange(len(cameras)), [len(some) for some in probes])
    everything = np.concatenate(probes)
    framed = np.array([np.bincount(owners, c.frames(everything), len(cameras)) for c in cameras])
    chosen: list[list[int]] = []
    for index, some in enumerate(probes):
        gaps = np.linalg.norm(eyes - eyes[index], axis=1) * (framed[:, index] > 0.25 * len(some))
        chosen.append([])
        while len(chosen[-1]) < count and gaps.any():
            chosen[-1].append(int(gaps.argmax()))
            gaps = np.minimum(gaps, np.linalg.norm(eyes - eyes[chosen[-1][-1]], axis=1))
    return chosen
