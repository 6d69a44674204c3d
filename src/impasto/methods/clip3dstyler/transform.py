"""The style module (section 3.2): a linear transformation of features, predicted from text."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from impasto.methods.clip3dstyler.architecture import Architecture


def transfer(features: Tensor, matrix: Tensor, content_mean: Tensor, style_mean: Tensor) -> Tensor:
    """Equation 1, and the second line of equation 2: T (f - mean of f) + the style's mean."""
    return (features - content_mean) @ matrix.mT + style_mean


class CovarianceBranch(nn.Module):
    """Predicts T^c from a cloud's features, or T^s from a prompt's."""

    def __init__(self, channels: int, rank: int) -> None:
        super().__init__()
        self.layers = _mlp(channels, channels, channels)
        entries = channels**2
        narrow = [nn.Linear(entries, rank, bias=False)] if rank else []
        last = nn.Linear(rank or entries, entries)
        self.connected = nn.Sequential(*narrow, last)
        with torch.no_grad():  # It starts near the identity.
            last.weight *= 0.1
            last.bias.copy_(torch.eye(channels).flatten())

    def forward(self, features: Tensor) -> Tensor:
        """[B, P, C] to [B, C, C]."""
        x = self.layers(features - features.mean(dim=1, keepdim=True))
        covariance = x.mT @ x / x.shape[1]
        matrix: Tensor = self.connected(covariance.flatten(1) / x.shape[2] ** 0.5)
        return matrix.view_as(covariance)


class GlobalBranch(nn.Module):
    def __init__(self, channels: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.widen, self.narrow = _mlp(channels, *widths), nn.Linear(widths[-1], channels)

    def forward(self, features: Tensor) -> Tensor:
        """The first line of equation 2, MaxPool(conv(f)): [B, P, C] to [B, 1, C]."""
        pooled: Tensor = self.narrow(self.widen(features).max(dim=1, keepdim=True).values)
        return pooled


class StyleModule(nn.Module):
    def __init__(self, model: Architecture, channels: int, text_channels: int) -> None:
        super().__init__()
        small = model.compressed
        self.compress = _mlp(channels, (channels + small) // 2, small)
        self.compress_text = _mlp(text_channels, 2 * small, small)
        self.content_matrix = CovarianceBranch(small, model.matrix_rank)
        self.style_matrix = CovarianceBranch(small, model.matrix_rank)
        self.uncompress = nn.Linear(small, channels)
        self.whole = GlobalBranch(channels, model.global_widths) if model.global_widths else None
        self.fuse = nn.Linear(2 * channels, channels) if self.whole else None

    def forward(self, clouds: list[Tensor], summaries: Tensor, texts: Tensor) -> list[Tensor]:
        """Restyle B clouds [M, C], given their summaries [B, P, C] and unit texts [B, T, D]."""
        content = self.compress(summaries)
        style = self.compress_text(texts * texts.shape[2] ** 0.5)
        matrices = self.style_matrix(style) @ self.content_matrix(content)  # T = T^s T^c
        parts = matrices, content.mean(dim=1, keepdim=True), style.mean(dim=1, keepdim=True)
        restyled = [
            self.uncompress(transfer(self.compress(features), *own))
            for features, *own in zip(clouds, *parts, strict=True)
        ]
        if self.whole is None or self.fuse is None:
            return restyled
        wholes = self.uncompress(transfer(self.compress(self.whole(summaries)), *parts))
        return [
            self.fuse(torch.cat([points, whole.expand_as(points)], dim=1))
            for points, whole in zip(restyled, wholes, strict=True)
        ]


def _mlp(*widths: int) -> nn.Sequential:
    """Point-wise convolutions, with ReLU between them."""
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        layer = nn.Linear(before, after)
        nn.init.kaiming_normal_(layer.weight)
        layers += [layer, nn.ReLU()]
    return nn.Sequential(*layers[:-1])
