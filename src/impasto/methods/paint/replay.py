"""CUDA graphs. A step's losses are a thousand small kernels, slower to launch than to run."""

from collections.abc import Callable
from functools import cache
from threading import Lock

import torch
from torch import Tensor

_RECORDING = Lock()
"""A process can record only one graph at a time."""


class Replay:
    """On a GPU, records what a function does to inputs of each size, and later replays that.

    The function must keep its state in tensors that it changes in place, and draw only from
    `random`. A result is overwritten by the next.
    """

    def __init__(self, function: Callable[..., Tensor], random: torch.Generator) -> None:
        self.function, self.random = function, random
        self.recordings: dict[torch.Size, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def __call__(self, *inputs: Tensor) -> Tensor:
        if not inputs[0].is_cuda:
            return self.function(*inputs)
        with torch.cuda.device(inputs[0].device):
            if inputs[0].shape not in self.recordings:
                return self._record([given.clone() for given in inputs])
            graph, slots, result = self.recordings[inputs[0].shape]
            for slot, given in zip(slots, inputs, strict=True):
                slot.copy_(given)
            graph.replay()
        return result

    def _record(self, slots: list[Tensor]) -> Tensor:
        """Recording runs nothing. A plain call gives the result, and lets libraries set up."""
        graph, stream = torch.cuda.CUDAGraph(), _side_stream(slots[0].device)
        graph.register_generator_state(self.random)
        with _RECORDING:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                first = self.function(*slots)
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                self.recordings[slots[0].shape] = graph, slots, self.function(*slots)
        return first


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)
