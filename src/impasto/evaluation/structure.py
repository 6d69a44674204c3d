"""A content measure that no method optimises: the self-similarity of DINOv2's patches."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import Dinov2Model
from transformers.utils import logging

from impasto.perception import hub
from impasto.perception.encoder import normalize

_MODEL = "facebook/dinov2-small"


@torch.no_grad()
def self_similarity(styled: Tensor, original: Tensor, device: torch.device) -> float:
    """How alike two batches [B, 3, H, W] are in which of their patches resemble which.

    It is the correlation between their matrices of patch cosines, off the diagonal; 1 is the same.
    """

    def similarities(crops: Tensor) -> Tensor:
        tokens = _model(device)(normalize(crops.to(device))).last_hidden_state[:, 1:]
        cosines = F.normalize(tokens, dim=2) @ F.normalize(tokens, dim=2).mT
        pairs = cosines[:, torch.ones_like(cosines[0], dtype=torch.bool).triu(1)]
        return pairs - pairs.mean(dim=1, keepdim=True)

    return float(F.cosine_similarity(similarities(styled), similarities(original)).mean())


@lru_cache(maxsize=1)
def _model(device: torch.device) -> nn.Module:
    folder = hub.fetch(_MODEL, "config.json").parent
    hub.fetch(_MODEL, "model.safetensors")
    logging.disable_progress_bar()
    model: nn.Module = Dinov2Model.from_pretrained(folder, use_safetensors=True)
    return model.to(device).eval()
