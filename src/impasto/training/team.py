"""The processes that train together under torchrun, or the one that trains alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
from torch import Tensor, distributed, nn

from impasto.devices import choose_device


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes the results."""
        return self.rank == 0

    def wait(self) -> None:
        if self.size > 1:
            distributed.barrier()

    def total(self, values: Tensor) -> Tensor:
        """The sum over all processes, in place."""
        if self.size > 1:
            distributed.all_reduce(values)
        return values

    def gather(self, number: int) -> list[int]:
        """Each process's number."""
        numbers = torch.zeros(self.size, dtype=torch.long, device=self.device)
        numbers[self.rank] = number
        return self.total(numbers).tolist()

    def share(self, model: nn.Module) -> nn.Module:
        """The model, with its gradients averaged over all processes."""
        if self.size == 1:
            return model
        return nn.parallel.DistributedDataParallel(model, find_unused_parameters=True)


@contextmanager
def join_team(device: str | None) -> Iterator[Team]:
    """Under torchrun each process takes the GPU of its local rank, unless one is named."""
    chosen = choose_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Team(chosen)
        return
    if chosen.type == "cuda":
        chosen = chosen if chosen.index is not None else choose_device(_own_gpu())
        torch.cuda.set_device(chosen)
    distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        yield Team(chosen, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _own_gpu() -> str:
    return f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
