"""Colours for generated objects: each kind leans to its own materials."""

import colorsys

import numpy as np
from numpy.random import Generator

from impasto.arrays import F32, F64, I64

# The ranges of hue, saturation and value.
_MATERIALS = {
    "wood": ((0.03, 0.12), (0.35, 0.8), (0.25, 0.9)),
    "metal": ((0.5, 0.7), (0, 0.15), (0.4, 0.9)),
    "black": ((0, 1), (0, 0.4), (0.02, 0.25)),
    "white": ((0, 1), (0, 0.12), (0.82, 1)),
    "glass": ((0.48, 0.66), (0.2, 0.8), (0.15, 0.85)),
    "glow": ((0.06, 0.17), (0.15, 0.8), (0.85, 1)),
    "cloth": ((0, 1), (0.15, 0.65), (0.2, 0.85)),
    "paint": ((0, 1), (0.55, 1), (0.45, 1)),
    "olive": ((0.14, 0.4), (0.25, 0.7), (0.2, 0.6)),
}
# The usual materials of each kind's body, trim and detail.
_USUAL = {
    "airplane": ("white olive", "metal white", "paint"),
    "bag": ("cloth wood", "black wood", "cloth"),
    "cap": ("cloth paint", "cloth", "white"),
    "car": ("paint", "glass", "black"),
    "chair": ("cloth wood", "wood metal", "wood black"),
    "earphone": ("black paint", "black metal", "black"),
    "guitar": ("wood paint", "wood", "black white"),
    "knife": ("metal", "black wood", "metal glow"),
    "lamp": ("glow white", "metal wood", "black metal"),
    "laptop": ("metal black", "glass paint", "black"),
    "motorbike": ("paint", "metal", "black"),
    "mug": ("paint white", "white", "white paint"),
    "pistol": ("black metal", "wood black", "metal"),
    "rocket": ("white olive", "paint", "metal paint"),
    "skateboard": ("black wood paint", "glow paint", "metal"),
    "table": ("wood glass", "wood metal", "wood"),
}
_UNUSUAL_SHARE = 0.25


def finish(kind: str, positions: F64, materials: I64, rng: Generator) -> F32:
    """sRGB [N, 3] for points at `positions` [N, 3] with `materials` [N]."""
    colors = np.empty_like(positions)
    for material, usual in enumerate(_USUAL[kind]):
        names = list(_MATERIALS) if rng.random() < _UNUSUAL_SHARE else usual.split()
        chosen = materials == material
        colors[chosen] = _patterned(_color(names, rng), positions[chosen], rng)
    shading = 1 + rng.uniform(0, 0.35) * _wave(positions, 2, rng)
    grain = rng.normal(0, rng.uniform(0, 0.03), colors.shape)
    return np.asarray(np.clip(colors * shading + grain, 0, 1), np.float32)


def _color(names: list[str], rng: Generator) -> F64:
    low, high = np.transpose(_MATERIALS[names[rng.integers(len(names))]])
    hue, saturation, value = np.asarray(rng.uniform(low, high))
    return np.array(colorsys.hsv_to_rgb(hue, saturation, value), np.float64)


def _patterned(base: F64, positions: F64, rng: Generator) -> F64:
    """Plain, or overlaid with up to two gradients, blotches or stripes of other colours."""
    colors = np.tile(base, (len(positions), 1))
    for _ in range(rng.choice(3, p=[0.55, 0.3, 0.15])):
        wave = _wave(positions, rng.uniform(1, 15), rng) - rng.uniform(0, 0.7)
        cover = np.clip(wave * rng.choice([1, 20]), 0, 1)
        colors += cover * (_color(list(_MATERIALS), rng) - colors)
    return colors


def _wave(positions: F64, frequency: float, rng: Generator) -> F64:
    """[N, 1], in -1..1."""
    return np.sin(positions @ rng.normal(0, frequency, (3, 1)) + rng.uniform(0, 2 * np.pi))
