"""Sparse matrices with a few weights in each row: views, field lookups and resampling alike."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.arrays import F32, I32
from impasto.jit import kernel


@dataclass(frozen=True, eq=False)
class Sparse:
    """An [R, M] matrix. `matrix @ values` is differentiable in the values, on any device."""

    columns: Tensor
    """[R, K], int32."""
    weights: Tensor
    """[R, K]."""
    width: int
    """M."""

    def __matmul__(self, values: Tensor) -> Tensor:
        """[M, C] to [R, C]."""
        product: Tensor = _Product.apply(values, self)  # type: ignore[no-untyped-call]
        return product

    def transposed(self, values: Tensor) -> Tensor:
        """The transpose's product: [R, C] to [M, C]."""
        spread = (values.T.contiguous()[:, :, None] * self.weights).flatten(1)  # [C, R K]
        add = _summed if values.is_cpu else summed_in_any_order
        return add(spread, self.columns.flatten().long(), self.width).T

    def __getitem__(self, rows: Tensor) -> "Sparse":
        return Sparse(
            self.columns.index_select(0, rows), self.weights.index_select(0, rows), self.width
        )

    def reused(self) -> "ReusedSparse":
        """With its entries also sorted by column, which makes transposed products quicker."""
        arrays = _sorted_by_column(self.columns.numpy(), self.weights.numpy(), self.width)
        by_column = tuple(map(torch.from_numpy, arrays))
        return ReusedSparse(self.columns, self.weights, self.width, by_column)

    def to(self, device: torch.device) -> "Sparse":
        return type(self)(self.columns.to(device), self.weights.to(device), self.width)

    def compacted(self) -> tuple["Sparse", Tensor]:
        """This matrix without its empty columns, and which columns remain."""
        columns = self.columns.flatten()
        used = torch.zeros(self.width, dtype=torch.bool, device=columns.device)
        used.index_fill_(0, columns.long(), True)
        renumbered = (used.cumsum(0, dtype=torch.int32) - 1).index_select(0, columns)
        kept = used.nonzero()[:, 0]
        return Sparse(renumbered.view_as(self.columns), self.weights, len(kept)), kept


class Identity(Sparse):
    @classmethod
    def of(cls, count: int) -> "Identity":
        return cls(torch.arange(count, dtype=torch.int32)[:, None], torch.ones(count, 1), count)

    def __matmul__(self, values: Tensor) -> Tensor:
        return values


@dataclass(frozen=True, eq=False)
class ReusedSparse(Sparse):
    by_column: tuple[Tensor, ...]
    """See `_sorted_by_column`."""

    def to(self, device: torch.device) -> "ReusedSparse":
        by_column = tuple(part.to(device) for part in self.by_column)
        return ReusedSparse(self.columns.to(device), self.weights.to(device), self.width, by_column)

    def transposed(self, values: Tensor) -> Tensor:
        rows, starts, weights = self.by_column
        return F.embedding_bag(
            rows, values.contiguous(), starts, mode="sum", per_sample_weights=weights
        )


def _summed(values: Tensor, columns: Tensor, width: int) -> Tensor:
    """[C, E] into their `columns` [E] of [C, width]."""
    return values.new_zeros(len(values), width).scatter_add_(1, columns.expand_as(values), values)


def summed_in_any_order(values: Tensor, columns: Tensor, width: int) -> Tensor:
    """The same in whole numbers, since a GPU adds in no fixed order and a seed must repeat."""
    sizes = values.abs().amax(dim=0)
    unit = sizes.amax().clamp_min(1e-24) * 2**-38
    # Empty slots all name one column, and would queue for it.
    anywhere = torch.arange(len(columns), device=values.device) % width
    return _summed((values / unit).long(), columns.where(sizes > 0, anywhere), width) * unit


@kernel
def _sorted_by_column(columns: I32, weights: F32, width: int) -> tuple[I32, I32, F32]:
    """The rows, each column's start and the weights of the entries that are not zero."""
    ends = np.zeros(width + 1, np.int32)
    for row in range(len(columns)):
        for k in range(columns.shape[1]):
            ends[columns[row, k] + 1] += weights[row, k] != 0
    ends[:] = np.cumsum(ends)
    starts, rows, kept = (
        ends[:-1].copy(),
        np.empty(ends[-1], np.int32),
        np.empty(ends[-1], weights.dtype),
    )
    for row in range(len(columns)):
        for k in range(columns.shape[1]):
            if weights[row, k]:
                column = columns[row, k]
                rows[ends[column]], kept[ends[column]] = row, weights[row, k]
                ends[column] += 1
    return rows, starts, kept


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, matrix: Sparse) -> Tensor:
        ctx.matrix = matrix
        dense = values.detach().contiguous()
        return F.embedding_bag(matrix.columns, dense, mode="sum", per_sample_weights=matrix.weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.transposed(gradient), None
