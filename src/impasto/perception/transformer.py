"""The frozen transformer that both towers of CLIP and SigLIP are made of.

It is written out here, and tested against the transformers library, because importing that library
takes seconds and because weights that never change can be laid out once for the processor.
"""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": F.gelu,
    "gelu_pytorch_tanh": partial(F.gelu, approximate="tanh"),
    "quick_gelu": lambda x: x * torch.sigmoid(1.702 * x),
}


class Weights:
    """A checkpoint's tensors under some prefix, delivered on one device at one precision."""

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
        return self.tensors[self.prefix + name].to(self.device, self.dtype, copy=True)


class Linear:
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.weight, self.bias = weight, bias

    @classmethod
    def from_weights(cls, weights: Weights) -> "Linear":
        return cls(weights["weight"], weights["bias"] if "bias" in weights else None)

    def __call__(self, x: Tensor) -> Tensor:
        if x.requires_grad and x.is_cpu and x.dtype == torch.bfloat16:
            product: Tensor = _PackedProduct.apply(x, self.bias, *self._packed)
            return product
        return F.linear(x, self.weight, self.bias)

    @cached_property
    def _packed(self) -> tuple[Tensor, Tensor]:
        """The weight and its transpose in oneDNN's layout, which it otherwise redoes each call."""
        pack = torch.ops.mkldnn._reorder_linear_weight
        return pack(self.weight, 256), pack(self.weight.T.contiguous(), 256)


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
    widen, narrow = Linear.from_weights(weights / "fc1"), Linear.from_weights(weights / "fc2")
    activation = ACTIVATIONS[config["hidden_act"]]
    return lambda x: narrow(activation(widen(x)))


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int, causal: bool = False) -> Tensor:
    """Each is [B, tokens, C]."""
    q, k, v = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (query, key, value))
    return F.scaled_dot_product_attention(q, k, v, is_causal=causal).transpose(1, 2).flatten(2)


class Layer:
    def __init__(self, weights: Weights, config: Mapping[str, Any], causal: bool) -> None:
        parts = [weights / "self_attn" / f"{part}_proj" for part in "qkv"]
        self.qkv = Linear(*(torch.cat([p[name] for p in parts]) for name in ("weight", "bias")))
        self.out = Linear.from_weights(weights / "self_attn" / "out_proj")
        self.norms = norm(weights / "layer_norm1", config), norm(weights / "layer_norm2", config)
        self.mlp = mlp(weights / "mlp", config)
        self.heads, self.causal = config["num_attention_heads"], causal

    def __call__(self, x: Tensor) -> Tensor:
        query, key, value = self.qkv(self.norms[0](x)).chunk(3, dim=2)
        x = x + self.out(attend(query, key, value, self.heads, self.causal))
        return x + self.mlp(self.norms[1](x))


class Stack:
    def __init__(self, weights: Weights, config: Mapping[str, Any], causal: bool = False) -> None:
        self.layers = [
            Layer(weights / f"encoder.layers.{index}", config, causal)
            for index in range(config["num_hidden_layers"])
        ]

    def __call__(self, x: Tensor) -> Tensor:
        """[B, tokens, C] to the same."""
        for layer in self.layers:
            x = layer(x)
        return x
