"""Adam without `torch.optim.Optimizer`, which spends over a second importing the compiler."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """Its memory is short, because a cell of the field is in a crop only now and then."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        self.parameters = [p for p in parameters if p.requires_grad]
        self.means = [torch.zeros_like(p) for p in self.parameters]
        self.squares = [torch.zeros_like(p) for p in self.parameters]
        self.counts = [p.new_zeros(()) for p in self.parameters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Follow the parameters' gradients, and clear them."""
        gradients = [p.grad for p in self.parameters if p.grad is not None]
        adam(
            self.parameters,
            gradients,
            self.means,
            self.squares,
            [],
            self.counts,
            fused=True,
            amsgrad=False,
            beta1=0.6,
            beta2=0.9,
            lr=rate,
            weight_decay=0.0,
            eps=1e-12,
            maximize=False,
        )
        for parameter in self.parameters:
            parameter.grad = None
