"""The style loss of a picture, through the encoder."""

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.arrays import F32
from impasto.methods.paint.crops import Batch
from impasto.perception.encoder import Encoder
from impasto.style import Weighted, pooled

_PICTURE_SIDE = 400
"""A style picture is brought to the area of a square this many pixels across."""
_LAYER_WEIGHTS = (0.08, 0.12, 0.16, 0.16)


class EncoderCritic:
    """Matches the means and covariances of the encoder's features, and the spread of colours."""

    def __init__(self, encoder: Encoder, images: Weighted[F32], random: torch.Generator) -> None:
        self.encoder, self.random, total = encoder, random, sum(weight for _, weight in images)
        pictures = [(at_stroke_scale(image), weight / total) for image, weight in images]
        colors = pooled([(picture[0].flatten(1).T.numpy(), share) for picture, share in pictures])
        self.colors = torch.from_numpy(colors).to(encoder.device)
        self.leaning = self.colors.new_zeros(())
        wholes = [torch.ones_like(p[:, :1], device=encoder.device) for p, _ in pictures]
        shares = self.colors.new_tensor([share for _, share in pictures])
        self.targets = []
        """For each layer, the pictures' weighted mean and covariance."""
        for maps in zip(*(encoder(p.to(encoder.device)) for p, _ in pictures), strict=True):
            moments = zip(*map(_moments, maps, wholes), strict=True)
            self.targets.append([torch.stack(moment, dim=-1) @ shares for moment in moments])

    def side(self, patches: int) -> int:
        return 16 * patches

    def __call__(self, batch: Batch) -> Tensor:
        loss = self._color_distance(batch)
        layers = zip(self.encoder(batch.painted), self.targets, _LAYER_WEIGHTS, strict=True)
        for features, (target_mean, target_covariance), weight in layers:
            mean, covariance = _moments(features, batch.coverage)
            # In units of each channel's spread in the picture, so that all channels count alike.
            variance = target_covariance.diagonal()
            unit = (variance + 0.1 * variance.mean() + 1e-4).rsqrt()
            shift = ((mean - target_mean) * unit).square().mean()
            gap = ((covariance - target_covariance) * unit * unit[:, None]).square().sum(1).mean()
            loss = loss + weight * (shift + gap + 1e-6).sqrt()
        return loss

    def _color_distance(self, batch: Batch, count: int = 1024) -> Tensor:
        """The sliced Wasserstein distance between some pixels of the surface and of the picture."""
        device, random = self.colors.device, self.random
        solid = batch.coverage.flatten()
        rows = (solid * torch.rand(solid.shape, generator=random, device=device)).topk(count)[1]
        ours = batch.painted.transpose(0, 1).flatten(1).index_select(1, rows)
        theirs = self.colors[
            torch.randint(len(self.colors), (count,), generator=random, device=device)
        ]
        directions = F.normalize(torch.randn(12, 3, generator=random, device=device))
        return (
            ((directions @ ours).sort().values - (directions @ theirs.T).sort().values).abs().mean()
        )


def at_stroke_scale(image: F32) -> Tensor:
    """[H, W, 3] to [1, 3, h, w]."""
    scale = _PICTURE_SIDE / (image.shape[0] * image.shape[1]) ** 0.5
    size = [min(max(round(side * scale), 32), 1024) for side in image.shape[:2]]
    picture = torch.from_numpy(image).permute(2, 0, 1)[None]
    resized: Tensor = F.interpolate(picture, size, mode="bilinear", antialias=True)
    return resized


def _moments(features: Tensor, coverage: Tensor) -> tuple[Tensor, Tensor]:
    """The mean [C] and covariance [C, C] of maps [B, C, h, w] where the surface is."""
    weights = (F.interpolate(coverage, features.shape[2:], mode="area") > 0.9).flatten()
    count = weights.sum().clamp_min(1)
    mask = weights.to(features.dtype)
    rows = features.permute(0, 2, 3, 1).flatten(0, 2)
    mean = (mask @ rows).float() / count
    centered = (rows - mean.detach().to(rows.dtype)) * mask[:, None]
    return mean, (centered.T @ centered).float() / count
