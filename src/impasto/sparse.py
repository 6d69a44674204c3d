"""Sparse matrices with a few weights in each row: views, field lookups and resampling alike."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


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
        columns = self.columns.flatten().long().expand_as(spread)
        return spread.new_zeros(len(spread), self.width).scatter_add_(1, columns, spread).T

    def __getitem__(self, rows: Tensor) -> "Sparse":
        return Sparse(
            self.columns.index_select(0, rows), self.weights.index_select(0, rows), self.width
        )

    def reused(self) -> "ReusedSparse":
        return ReusedSparse(self.columns, self.weights, self.width)

    def compacted(self) -> tuple["Sparse", Tensor]:
        """This matrix without its empty columns, and which columns remain."""
        columns = self.columns.flatten()
        used = torch.zeros(self.width, dtype=torch.bool, device=columns.device)
        used.index_fill_(0, columns.long(), True)
        renumbered = (used.cumsum(0, dtype=torch.int32) - 1).index_select(0, columns)
        kept = used.nonzero()[:, 0]
        return Sparse(renumbered.view_as(self.columns), self.weights, len(kept)), kept


class ReusedSparse(Sparse):
    """Sorts its entries by column once, which makes every later transposed product quicker."""

    @cached_property
    def _by_column(self) -> tuple[Tensor, Tensor, Tensor]:
        columns = self.columns.flatten()
        order = columns.argsort(stable=True)
        counts = torch.bincount(columns, minlength=self.width)
        rows = order // self.columns.shape[1]
        return rows.int(), (counts.cumsum(0) - counts).int(), self.weights.flatten()[order]

    def transposed(self, values: Tensor) -> Tensor:
        rows, starts, weights = self._by_column
        return F.embedding_bag(
            rows, values.contiguous(), starts, mode="sum", per_sample_weights=weights
        )


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, matrix: Sparse) -> Tensor:
        ctx.matrix = matrix
        dense = values.detach().contiguous()
        return F.embedding_bag(matrix.columns, dense, mode="sum", per_sample_weights=matrix.weights)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.matrix.transposed(gradient), None
