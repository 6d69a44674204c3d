"""Each style that a model knows, on one small picture of a lit ball."""

import numpy as np
import torch

from impasto.arrays import U8
from impasto.devices import mixed_precision
from impasto.methods.clip3dstyler.cloud import View
from impasto.methods.clip3dstyler.lifting import flat_cloud
from impasto.methods.clip3dstyler.weights import Model
from impasto.perception.encoder import load_encoder

_SIDE = 128


@torch.no_grad()
def swatches(model: Model) -> dict[str, U8]:
    """[128, 128, 3] for each name."""
    network, device = model.network, model.network.feature_scale.device
    y, x = torch.meshgrid(*[torch.linspace(-1.4, 1.4, _SIDE)] * 2, indexing="ij")
    height = (1 - x**2 - y**2).clamp_min(0).sqrt()
    light = torch.where(height > 0, 0.5 + 0.25 * (height - x - y), 0.4 + 0.12 * (x + y))
    ball = (light * torch.tensor([1.0, 0.95, 0.88])[:, None, None]).clamp(0, 1)
    encoder, view = load_encoder(network.model.encoder, device), View.flat(_SIDE, _SIDE).to(device)
    cloud, pictures = flat_cloud(ball, encoder, network.model, np.random.default_rng(0)), {}
    for name in model.repertoire.names:
        with mixed_precision(device):
            picture = network([cloud.to(device)], [view], model.read_prompt(name).to(device))[0]
        pictures[name] = (255 * picture).byte().permute(1, 2, 0).contiguous().cpu().numpy()
    return pictures
