"""The trainable network of Figure 2. Style transfer uses its branches, frozen, without PyTorch."""

from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from impasto.methods.psnet.architecture import COLUMNS, LEAK, Architecture
from impasto.methods.psnet.branch import Branch, Layer


class EncodingLayer(nn.Module):
    """Figure 2(b). The appended max is the same for every point, so it enters as a cloud's bias."""

    def __init__(self, inputs: int, outputs: int, *, reads_max: bool) -> None:
        super().__init__()
        self.point = nn.Linear(inputs, outputs, bias=False)
        self.cloud = nn.Linear(inputs, outputs, bias=False) if reads_max else None
        self.norm = nn.BatchNorm1d(outputs)

    def forward(self, features: Tensor) -> Tensor:
        """[B, N, inputs] to [B, N, outputs]."""
        mixed = self.point(features)
        if self.cloud is not None:
            mixed += self.cloud(_pool(features))[:, None]
        normalized = self.norm(mixed.flatten(0, 1))
        return functional.leaky_relu_(normalized, LEAK).view_as(mixed)

    @torch.no_grad()
    def frozen(self) -> Layer:
        norm = self.norm
        assert norm.running_mean is not None and norm.running_var is not None
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        return Layer(
            (self.point.weight.T * gain).cpu().numpy(),
            None if self.cloud is None else (self.cloud.weight.T * gain).cpu().numpy(),
            (norm.bias - norm.running_mean * gain).cpu().numpy(),
        )


class Classifier(nn.Module):
    """Figure 2(a)."""

    def __init__(self, architecture: Architecture, classes: int) -> None:
        super().__init__()
        self.architecture = architecture
        self.branches = nn.ModuleDict(
            {name: _branch(name, architecture) for name in architecture.branches}
        )
        # The max over a layer's output holds the max twice when it has been appended.
        self.copies = 2 if architecture.append_max else 1
        inputs = len(self.branches) * self.copies * architecture.widths[-1]
        self.head = nn.Sequential()
        for width in architecture.head:
            self.head.append(nn.Linear(inputs, width, bias=False))
            self.head.extend([nn.BatchNorm1d(width), nn.LeakyReLU(LEAK)])
            self.head.append(nn.Dropout(architecture.dropout))
            inputs = width
        self.head.append(nn.Linear(inputs, classes))

    def forward(self, clouds: Tensor) -> Tensor:
        """Clouds [B, N, 6] in -1..1 to logits [B, classes]."""
        pooled = [
            _pool(branch(clouds[..., COLUMNS[name]])).repeat(1, self.copies)
            for name, branch in self.branches.items()
        ]
        logits: Tensor = self.head(torch.cat(pooled, dim=1))
        return logits

    def frozen(self) -> dict[str, Branch]:
        """The branches as they act in inference mode."""
        return {
            name: Branch(tuple(cast(EncodingLayer, layer).frozen() for layer in branch.children()))
            for name, branch in self.branches.items()
        }


def _branch(name: str, architecture: Architecture) -> nn.Sequential:
    widths = (COLUMNS[name].stop - COLUMNS[name].start, *architecture.widths)
    return nn.Sequential(
        *(
            EncodingLayer(widths[i], widths[i + 1], reads_max=architecture.append_max and i > 0)
            for i in range(len(architecture.widths))
        )
    )


def _pool(features: Tensor) -> Tensor:
    """The max over points, [B, N, C] to [B, C]. This kernel is the fast one on a CPU."""
    as_picture = features[:, None].permute(0, 3, 1, 2)
    return functional.max_pool2d(as_picture, (1, features.shape[1])).flatten(1)
