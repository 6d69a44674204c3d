"""The frozen transformer that both towers of CLIP and SigLIP are made of.

It is written out here, and tested against the transformers library, because importing that library
takes seconds and because weights that never change can be laid out once for the processor.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.perception.rounded import RoundedLinear, rounded_mlp

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": F.gelu,
    "gelu_pytorch_tanh": partial(F.gelu, approximate="tanh"),
    "quick_gelu": lambda x: x * torch.sigmoid(1.702 * x),
}


@dataclass(frozen=True)
class Damping:
    """Factors on the gradient through each layer's attention scores and its MLP.

    Values are untouched. Below 1, a picture that follows the gradient gains bold, whole shapes
    where the exact gradient would give it faint patterns that only this network responds to.
    """

    attention: float = 1.0
    mlp: float = 1.0


EXACT = Damping()


class Weights:
    """A checkpoint's tensors under some prefix, delivered on one device at one precision.

    At int8, products are rounded and all else is float32.
    """

    def __init__(
        self,
        tensors: Mapping[str, Tensor],
        device: torch.device,
        dtype: torch.dtype,
        prefix: str = "",
    ) -> None:
        self.tensors, self.device, self.dtype, self.prefix = tensors, device, dtype, prefix

    def __truediv__(self, name: str) -> "Weights":
        return Weights(self.tensors, self.device, self.dtype, f"{self.prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.tensors

    def __getitem__(self, name: str) -> Tensor:
        # A copy, so that the checkpoint's memory map can be released.
        dtype = torch.float32 if self.dtype == torch.int8 else self.dtype
        return self.tensors[self.prefix + name].to(self.device).to(dtype, copy=True)

    def linear(self, name: str) -> "Product":
        part, has_bias = self / name, f"{name}.bias" in self
        return self.product(part["weight"].flatten(1), part["bias"] if has_bias else None)

    def product(self, weight: Tensor, bias: Tensor | None) -> "Product":
        return (RoundedLinear if self.dtype == torch.int8 else Linear)(weight, bias)


class Linear:
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.weight, self.bias = weight, bias

    def __call__(self, x: Tensor) -> Tensor:
        if x.requires_grad and x.is_cpu and x.dtype == torch.bfloat16:
            product: Tensor = _PackedProduct.apply(x, self.bias, *self._packed)  # type: ignore[no-untyped-call]
            return product
        return F.linear(x, self.weight, self.bias)

    @cached_property
    def _packed(self) -> tuple[Tensor, Tensor]:
        """The weight and its transpose in oneDNN's layout, which it otherwise redoes each call."""
        pack = torch.ops.mkldnn._reorder_linear_weight
        return pack(self.weight, 256), pack(self.weight.T.contiguous(), 256)


Product = Linear | RoundedLinear


class _PackedProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, bias: Tensor | None, weight: Tensor, transpose: Tensor) -> Any:
        ctx.transpose = transpose
        return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        back = torch.ops.mkldnn._linear_pointwise(gradient, ctx.transpose, None, "none", [], "")
        return back, None, None, None


def norm(weights: Weights, config: Mapping[str, Any]) -> Callable[[Tensor], Tensor]:
    weight, bias = weights["weight"], weights["bias"]
    return lambda x: F.layer_norm(x, weight.shape, weight, bias, config["layer_norm_eps"])


def mlp(weights: Weights, config: Mapping[str, Any]) -> Callable[[Tensor], Tensor]:
    widen, narrow = weights.linear("fc1"), weights.linear("fc2")
    name = config["hidden_act"]
    if name == "gelu_pytorch_tanh" and weights.dtype == torch.bfloat16:
        name = "gelu"  # The same to within bfloat16's rounding, and four times as fast.
    activation = ACTIVATIONS[name]
    if isinstance(widen, RoundedLinear) and isinstance(narrow, RoundedLinear):
        return lambda x: rounded_mlp(x, widen, narrow, name)
    return lambda x: narrow(activation(widen(x)))


def attend(
    query: Tensor, key: Tensor, value: Tensor, heads: int, damping: Damping, causal: bool = False
) -> Tensor:
    """Each is [B, tokens, C]."""
    q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    if v.requires_grad and not causal:  # On few tokens, the fused kernel's backward pass is slow.
        scores: Tensor = q * q.shape[-1] ** -0.5 @ k.contiguous().mT
        mixed = damped(scores, damping.attention).softmax(dim=-1) @ v
    else:
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=causal)
    merged: Tensor = mixed.transpose(1, 2).flatten(2)
    return merged


def damped(x: Tensor, factor: float) -> Tensor:
    """`x` itself, whose gradient will be multiplied by `factor`."""
    if x.requires_grad and factor != 1:
        x.register_hook(lambda gradient: gradient * factor)
    return x


class Layer:
    def __init__(self, weights: Weights, config: Mapping[str, Any], causal: bool) -> None:
        parts = [weights / "self_attn" / f"{part}_proj" for part in "qkv"]
        weight, bias = (torch.cat([p[name] for p in parts]) for name in ("weight", "bias"))
        self.qkv, self.out = weights.product(weight, bias), weights.linear("self_attn.out_proj")
        self.norms = norm(weights / "layer_norm1", config), norm(weights / "layer_norm2", config)
        self.mlp = mlp(weights / "mlp", config)
        self.heads, self.causal = config["num_attention_heads"], causal

    def __call__(self, x: Tensor, damping: Damping) -> Tensor:
        query, key, value = self.qkv(self.norms[0](x)).chunk(3, dim=2)
        x = x + self.out(attend(query, key, value, self.heads, damping, self.causal))
        return x + damped(self.mlp(self.norms[1](x)), damping.mlp)


class Stack:
    def __init__(self, weights: Weights, config: Mapping[str, Any], causal: bool = False) -> None:
        self.layers = [
            Layer(weights / f"encoder.layers.{index}", config, causal)
            for index in range(config["num_hidden_layers"])
        ]

    def __call__(self, x: Tensor, damping: Damping = EXACT) -> Tensor:
        """[B, tokens, C] to the same."""
        for layer in self.layers:
            x = layer(x, damping)
        return x
