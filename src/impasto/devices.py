"""Where tensors live, and at what precision the networks run."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor

from impasto.errors import InputError


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise InputError(f"--device {name!r}: unknown. Choose cpu, cuda or cuda:N.")
    device = torch.device(name)
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(f"--device {name}: PyTorch finds no such GPU here. Use --device cpu.")
    return device


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware multiplies it natively. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


def mixed_precision(device: torch.device, enabled: bool = True) -> torch.autocast:
    """Run a trained network's products in bfloat16, where that is quicker."""
    native = enabled and fast_dtype(device) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def sent(values: object, device: torch.device) -> Tensor:
    """An array or a list, copied without waiting for the GPU to finish its work so far."""
    return torch.as_tensor(values).to(device, non_blocking=True)


@cache
def constant(values: tuple[object, ...], device: torch.device) -> Tensor:
    """Made once for each device. It must not be changed."""
    return torch.tensor(values, device=device)


@contextmanager
def repeatable() -> Iterator[None]:
    """Keep cuDNN to convolutions whose gradients are summed in a fixed order."""
    before, torch.backends.cudnn.deterministic = torch.backends.cudnn.deterministic, True
    try:
        yield
    finally:
        torch.backends.cudnn.deterministic = before
