import pytest
import torch

from impasto.sparse import Sparse


def random_matrix(kind):
    random = torch.Generator().manual_seed(0)
    columns = torch.randint(40, (30, 4), generator=random, dtype=torch.int32)
    weights = torch.rand(30, 4, generator=random)
    dense = torch.zeros(30, 200).scatter_add_(1, columns.long(), weights)
    return kind(columns, weights, 200), dense


@pytest.mark.parametrize("kind", [Sparse, lambda *parts: Sparse(*parts).reused()])
def test_product_and_gradient_match_the_dense_matrix(kind):
    matrix, dense = random_matrix(kind)
    values, gradient = torch.rand(200, 3, requires_grad=True), torch.rand(30, 3)
    product = matrix @ values
    product.backward(gradient)
    torch.testing.assert_close(product, dense @ values)
    torch.testing.assert_close(values.grad, dense.T @ gradient)


def test_compacting_keeps_the_product():
    matrix, dense = random_matrix(Sparse)
    compact, kept = matrix.compacted()
    values = torch.rand(200, 3)
    assert kept.tolist() == dense.any(dim=0).nonzero()[:, 0].tolist()
    torch.testing.assert_close(compact @ values[kept], dense @ values)
