"""Products with frozen weights in 8-bit integers, which x86 processors multiply fastest.

The rounding moves the guide's gradient less than shifting a crop by a pixel does. Measures never
use it.
"""

from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from impasto.arrays import F32, U8
from impasto.jit import kernel

I8 = NDArray[np.int8]
_GATES = {"quick_gelu": (1.702, 0.0)}
_GELU = 1.595769, 0.0713548
"""Each activation is x sigmoid(a x + b x^3), and these are its a and b."""
_ZERO, _MOST = 128, 127
"""The byte that stands for 0, and how far values go to either side of it."""
_SLOPE_STEPS = 100
"""An activation's slope is kept in a byte, in so many steps from 0 to 1."""


def is_native(device: torch.device) -> bool:
    return device.type == "cpu" and torch.cpu._is_avx2_supported()


class _Matrix:
    """In oneDNN's layout, with a scale for each row."""

    def __init__(self, weight: Tensor, most: int) -> None:
        integers, scales = _rounded(weight.contiguous().numpy(), most)
        self.packed = torch.ops.onednn.qlinear_prepack(
            torch.from_numpy((integers ^ _ZERO).view(np.int8)), [256, weight.shape[1]]
        )
        self.scales = torch.from_numpy(scales)
        self.zeros = torch.zeros(len(scales), dtype=torch.long)

    def __call__(self, integers: U8) -> F32:
        x, weight = (torch.from_numpy(integers), 1.0, _ZERO), (self.packed, self.scales, self.zeros)
        product: Tensor = torch.ops.onednn.qlinear_pointwise(
            *x, *weight, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return product.numpy()


@cache
def _largest_weight() -> int:
    """Without VNNI, pairs of products are summed in 16 bits, which only 7-bit weights fit."""
    sums = _Matrix(torch.ones(64, 64), _MOST)(np.full((64, 64), _ZERO + _MOST, np.uint8))
    return _MOST if np.allclose(sums, 64 * _MOST, rtol=1e-3) else _MOST // 2


class RoundedLinear:
    """Takes and gives float32. Each token is rounded on a scale of its own."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.forward, self.backward = (_Matrix(w, _largest_weight()) for w in (weight, weight.T))
        self.bias = np.zeros(len(weight), np.float32) if bias is None else bias.numpy()

    def __call__(self, x: Tensor) -> Tensor:
        product: Tensor = _Chain.apply(x, self, None, None)  # type: ignore[no-untyped-call]
        return product


def rounded_mlp(x: Tensor, widen: RoundedLinear, narrow: RoundedLinear, activation: str) -> Tensor:
    """One pass takes the wide layer from the first product, through the activation, to bytes."""
    gate = np.array(_GATES.get(activation, _GELU), np.float32)
    product: Tensor = _Chain.apply(x, narrow, widen, gate)  # type: ignore[no-untyped-call]
    return product


class _Chain(torch.autograd.Function):
    """One product, or two with an activation between them."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, last: RoundedLinear, first: RoundedLinear | None, gate: F32
    ) -> Tensor:
        ctx.last, ctx.first = last, first
        integers, scales = _rounded(_rows(x), _MOST)
        if first:
            sums = first.forward(integers)
            integers, scales, ctx.slopes = _activated(sums, scales, first.bias, gate)
        _rescale(result := last.forward(integers), scales, last.bias)
        return torch.from_numpy(result.reshape(*x.shape[:-1], -1))

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        integers, scales = _rounded(_rows(gradient), _MOST)
        result = ctx.last.backward(integers)
        if ctx.first:
            integers, scales = _sloped(result, scales, ctx.slopes)
            result = ctx.first.backward(integers)
        result *= scales[:, None]
        return torch.from_numpy(result.reshape(*gradient.shape[:-1], -1)), None, None, None


def _rows(x: Tensor) -> F32:
    return x.detach().float().contiguous().view(-1, x.shape[-1]).numpy()


@kernel
def _round_row(row: F32, integers: U8, most: int) -> float:
    """Fills `integers`, and returns their scale."""
    bits, largest = row.view(np.int32), np.int32(0)
    for k in range(len(row)):  # Sizes compare as their bits do, and that loop vectorises.
        largest = max(largest, np.int32(bits[k] & 0x7FFFFFFF))
    scale = np.float32(np.int32(largest).view(np.float32) / most + 1e-30)
    inverse = np.float32(1) / scale
    for k in range(len(row)):
        integers[k] = np.int32(row[k] * inverse + np.float32(_ZERO + 0.5))
    return float(scale)


@kernel
def _rounded(x: F32, most: int) -> tuple[U8, F32]:
    """[R, C] as bytes, and the scale [R] of each row."""
    integers, scales = np.empty(x.shape, np.uint8), np.empty(len(x), np.float32)
    for r in range(len(x)):
        scales[r] = _round_row(x[r], integers[r], most)
    return integers, scales


@kernel
def _rescale(sums: F32, scales: F32, bias: F32) -> None:
    for r in range(len(sums)):
        row, scale = sums[r], scales[r]
        for k in range(len(row)):
            row[k] = row[k] * scale + bias[k]


@kernel
def _activated(sums: F32, scales: F32, bias: F32, gate: F32) -> tuple[U8, F32, I8]:
    """The activation's values as `_rounded` gives them, and its slopes. Uses up `sums`."""
    integers, slopes = np.empty(sums.shape, np.uint8), np.empty(sums.shape, np.int8)
    f, (a, b), new = np.float32, gate, np.empty_like(scales)
    for r in range(len(sums)):
        scale, row, kept = scales[r], sums[r], slopes[r]
        for k in range(len(row)):
            x = row[k] * scale + bias[k]
            # A Pade approximant of tanh, which reaches 1 at this limit. numba's exp is not SIMD.
            u = min(max(f(0.5) * x * (a + b * x * x), f(-3.6467)), f(3.6467))
            v = u * u
            tanh = u * (f(945) + v * (f(105) + v)) / (f(945) + v * (f(420) + v * f(15)))
            share = f(0.5) + f(0.5) * tanh
            row[k] = x * share
            rise = share * (f(1) - share) * x * (a + f(3) * b * x * x) if v < f(13.2) else f(0)
            kept[k] = np.int32(np.rint((share + rise) * f(_SLOPE_STEPS)))
        new[r] = _round_row(row, integers[r], _MOST)
    return integers, new, slopes


@kernel
def _sloped(sums: F32, scales: F32, slopes: I8) -> tuple[U8, F32]:
    """A gradient carried back through the activation, as `_rounded` gives it. Uses up `sums`."""
    integers, new = np.empty(sums.shape, np.uint8), np.empty_like(scales)
    for r in range(len(sums)):
        row, kept = sums[r], slopes[r]
        for k in range(len(row)):
            row[k] *= np.float32(kept[k])
        new[r] = _round_row(row, integers[r], _MOST) * scales[r] / _SLOPE_STEPS
    return integers, new
