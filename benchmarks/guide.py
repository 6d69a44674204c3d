"""The guide's rate in a step of `paint`, beside this processor's rate on one large matrix product.

A step is four crops of 49 tokens, forward and backward; only its products with weights are counted.
Each time is the least of several. For AVX2, the libraries are told to use nothing newer.
"""

import os
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np
import torch
from common import main, table

from impasto.options import DEFAULT_GUIDE
from impasto.perception import rounded
from impasto.perception.guide import Guide
from impasto.perception.transformer import EXACT

_STEP = 2 * 2 * 4 * 49 * 12 * 12 * 768**2
"""Operations: two for each weight, in each direction, for each token."""
_SIDE = 2048
_AVX2 = dict(ONEDNN_MAX_CPU_ISA="AVX2", ATEN_CPU_CAPABILITY="avx2", MKL_ENABLE_INSTRUCTIONS="AVX2")


def measure(processor: str, precision: str) -> None:
    rough, square = precision == "int8", torch.randn(_SIDE, _SIDE)
    dtype = torch.float32 if rough else getattr(torch, precision)
    guide, square = Guide(DEFAULT_GUIDE, torch.device("cpu"), dtype), square.to(dtype)
    matrix, ones = rounded.RoundedLinear(square.float()).forward, np.ones(square.shape, np.uint8)

    def step() -> None:
        crops = torch.rand(4, 3, 112, 112, requires_grad=True)
        embedded = guide.embed_roughly(crops, EXACT) if rough else guide.embed_pictures(crops)
        embedded[:, 0].sum().backward()

    product = (lambda: matrix(ones)) if rough else (lambda: square @ square)
    seconds, least = (min(timeit.repeat(work, number=1, repeat=7)) for work in (step, product))
    rate, peak = _STEP / seconds / 1e9, 2 * _SIDE**3 / least / 1e9
    cells = f"{1000 * seconds:.0f} | {rate:.0f} | {peak:.0f} | {rate / peak:.0%}"
    print(f"| {processor} | {precision} | {cells} |", flush=True)


def run(data: Path, out: Path) -> None:
    table("Instructions", "Products", "Step, ms", "G ops/s", "Peak", "Share")
    for precision in "int8", "bfloat16":
        measure("All", precision)
    child = [sys.executable, "-c", "import guide; guide.with_avx2()"]
    subprocess.run(child, env=os.environ | _AVX2, cwd=Path(__file__).parent, check=True)


def with_avx2() -> None:
    for name in "int8", "float32":
        measure("AVX2", name)


if __name__ == "__main__":
    main(run)
