"""The picture and text towers of CLIP and SigLIP, from checkpoints in the transformers layout."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.perception.transformer import Damping, Stack, Weights, attend, mlp, norm

_SIGLIP = {"hidden_act": "gelu_pytorch_tanh", "layer_norm_eps": 1e-6, "num_attention_heads": 12}
_CLIP = {"hidden_act": "quick_gelu", "layer_norm_eps": 1e-5, "num_attention_heads": 12}
# A checkpoint's configuration lists only what differs from these.
DEFAULTS: dict[str, dict[str, dict[str, Any]]] = {
    "siglip": {
        "vision_config": _SIGLIP | {"num_hidden_layers": 12, "patch_size": 16, "image_size": 224},
        "text_config": _SIGLIP | {"num_hidden_layers": 12, "max_position_embeddings": 64},
    },
    "clip": {
        "vision_config": _CLIP | {"num_hidden_layers": 12, "patch_size": 32, "image_size": 224},
        "text_config": _CLIP
        | {"num_hidden_layers": 12, "max_position_embeddings": 77, "num_attention_heads": 8},
    },
}


class PictureTower:
    def __init__(self, checkpoint: Weights, config: Mapping[str, Any], family: str) -> None:
        weights = checkpoint / "vision_model"
        embeddings = weights / "embeddings"
        self.patch = config["patch_size"]
        self.patches = embeddings.linear("patch_embedding")
        places = embeddings["position_embedding.weight"]
        self.side = int(len(places) ** 0.5)
        self.places = places[-(self.side**2) :].unflatten(0, (self.side, self.side))
        self.stack = Stack(weights, config)
        last_norm = norm(weights / "post_layernorm", config)
        self.enter: Callable[[Tensor], Tensor]
        self.pool: Callable[[Tensor, Damping], Tensor]
        if family == "clip":
            first = embeddings["class_embedding"] + places[0]
            first_norm = norm(weights / "pre_layrnorm", config)  # Misspelt in the checkpoints.
            project = checkpoint.linear("visual_projection")
            self.enter = lambda x: first_norm(torch.cat([first.expand(len(x), 1, -1), x], dim=1))
            self.pool = lambda x, _: project(last_norm(x[:, 0]))
        else:
            head = _attention_pool(weights / "head", config)
            self.enter = lambda x: x
            self.pool = lambda x, damping: head(last_norm(x), damping)

    def __call__(self, pixels: Tensor, damping: Damping) -> Tensor:
        """Normalised square pictures [B, 3, S, S], of at most the trained size, to [B, C]."""
        side = pixels.shape[-1] // self.patch
        whole = pixels[..., : side * self.patch, : side * self.patch]
        squares = whole.unflatten(3, (side, -1)).unflatten(2, (side, -1))
        squares = squares.permute(0, 2, 4, 1, 3, 5).flatten(3).flatten(1, 2)
        tokens = self.patches(squares.to(self.places.dtype))
        # A small picture takes evenly spaced rows of the position table. Interpolating the table
        # instead leaves SigLIP nearly blind.
        rows = (torch.arange(side, device=pixels.device) * 2 + 1) * self.side // (2 * side)
        places = self.places[rows][:, rows].flatten(0, 1)
        return self.pool(self.stack(self.enter(tokens + places), damping), damping)


def _attention_pool(
    weights: Weights, config: Mapping[str, Any]
) -> Callable[[Tensor, Damping], Tensor]:
    """SigLIP's head, in which one learned query reads all the tokens."""
    weight, bias = weights["attention.in_proj_weight"], weights["attention.in_proj_bias"]
    width = weight.shape[1]
    query = F.linear(weights["probe"], weight[:width], bias[:width])
    keys_and_values = weights.product(weight[width:], bias[width:])
    out = weights.linear("attention.out_proj")
    normalize, feed = norm(weights / "layernorm", config), mlp(weights / "mlp", config)

    def pool(x: Tensor, damping: Damping) -> Tensor:
        key, value = keys_and_values(x).chunk(2, dim=2)
        read = out(
            attend(query.expand(len(x), 1, -1), key, value, config["num_attention_heads"], damping)
        )
        return (read + feed(normalize(read)))[:, 0]

    return pool


class TextTower:
    def __init__(self, checkpoint: Weights, config: Mapping[str, Any], family: str) -> None:
        weights = checkpoint / "text_model"
        self.words = weights["embeddings.token_embedding.weight"]
        self.places = weights["embeddings.position_embedding.weight"]
        self.causal = family == "clip"
        self.stack = Stack(weights, config, self.causal)
        self.norm = norm(weights / "final_layer_norm", config)
        self.head = checkpoint.linear("text_projection") if self.causal else weights.linear("head")

    def __call__(self, tokens: Tensor, lengths: Tensor) -> Tensor:
        """Padded tokens [B, T] to [B, C]. CLIP reads the end mark, SigLIP the last of all."""
        x = self.stack(self.words[tokens] + self.places)
        return self.head(self.norm(x[torch.arange(len(x)), lengths - 1 if self.causal else -1]))
