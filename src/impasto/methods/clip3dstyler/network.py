"""The whole network: the style module, the projection and the decoder."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from impasto.devices import sent
from impasto.methods.clip3dstyler.architecture import STRIDE, Architecture
from impasto.methods.clip3dstyler.cloud import FeatureCloud, View
from impasto.methods.clip3dstyler.decoder import Decoder
from impasto.methods.clip3dstyler.patterns import CHANNELS, Patterns, read_pattern
from impasto.methods.clip3dstyler.transform import StyleModule


@dataclass(frozen=True, eq=False)
class Prompts:
    """B prompts, as the network takes them."""

    texts: Tensor
    """[B, T, D], the guide's embedding of each in every template."""
    mixtures: Tensor
    """[B, S], the share of each trained style's pattern and settings."""

    @classmethod
    def mixed(cls, parts: list[tuple["Prompts", float]]) -> "Prompts":
        """The weighted mean. Embeddings keep their length."""
        shares = F.normalize(torch.tensor([weight for _, weight in parts]), p=1, dim=0)
        texts = torch.stack([prompts.texts.cpu() for prompts, _ in parts], dim=-1)
        mixtures = torch.stack([prompts.mixtures.cpu() for prompts, _ in parts], dim=-1)
        lengths = texts.norm(dim=2, keepdim=True) @ shares
        return cls(F.normalize(texts @ shares, dim=2) * lengths, mixtures @ shares)

    def to(self, device: torch.device) -> "Prompts":
        return Prompts(sent(self.texts, device), sent(self.mixtures, device))


@dataclass(frozen=True, eq=False)
class StyledCloud:
    features: Tensor
    """[M, C]."""
    marks: Tensor | None
    """[N, MARKS]."""
    settings: Tensor | None


class Network(nn.Module):
    feature_scale: Tensor
    """Brings the encoder's features to about unit size."""

    def __init__(self, model: Architecture, styles: int, channels: int, text_channels: int) -> None:
        super().__init__()
        self.model, self.channels, self.text_channels = model, channels, text_channels
        self.register_buffer("feature_scale", torch.ones(()))
        self.style = StyleModule(model, channels, text_channels)
        self.decoder = Decoder(model, channels)
        self.patterns = Patterns(styles, model.pattern) if model.pattern else None
        settings = nn.Parameter(torch.zeros(styles, self.decoder.settings))
        self.settings = settings if model.pattern else None

    def forward(
        self, clouds: list[FeatureCloud], views: list[View], prompts: Prompts | None
    ) -> Tensor:
        """One view of each cloud in its own style, or in none: sRGB [B, 3, H, W]."""
        return self.decode(self.restyle(clouds, prompts), views)

    def restyle(self, clouds: list[FeatureCloud], prompts: Prompts | None) -> list[StyledCloud]:
        """All that does not depend on the view."""
        features = [cloud.features.float() * self.feature_scale for cloud in clouds]
        if prompts:
            summaries = torch.stack([cloud.summary.float() for cloud in clouds])
            features = self.style(features, summaries * self.feature_scale, prompts.texts)
        if self.patterns is None or self.settings is None:
            return [StyledCloud(points.float(), None, None) for points in features]
        with torch.autocast(self.settings.device.type, enabled=False):  # Places need float32.
            if prompts:
                settings, tiles = prompts.mixtures @ self.settings, self.patterns(prompts.mixtures)
                drawn = [read_pattern(t, c.charts) for t, c in zip(tiles, clouds, strict=True)]
            else:
                settings = self.settings.new_zeros(len(clouds), self.decoder.settings)
                drawn = [cloud.tones.new_zeros(len(cloud.tones), CHANNELS) for cloud in clouds]
        return [
            StyledCloud(points.float(), F.pad(torch.cat([c.tones, p], 1), (0, 1), value=1), own)
            for points, c, p, own in zip(features, clouds, drawn, settings, strict=True)
        ]

    def decode(self, clouds: list[StyledCloud], views: list[View]) -> Tensor:
        """Views are of one size."""
        height, width = views[0].coverage.shape
        pairs = list(zip(clouds, views, strict=True))
        maps = [view.coarse @ cloud.features for cloud, view in pairs]
        features = _as_pictures(maps, height // STRIDE, width // STRIDE)
        marks = settings = None
        if self.patterns is not None:
            maps = [view.fine @ cloud.marks for cloud, view in pairs if cloud.marks is not None]
            marks = _as_pictures(maps, height, width)
            settings = torch.stack([c.settings for c in clouds if c.settings is not None])
        pictures: Tensor = self.decoder(features, marks, settings)
        return pictures


def _as_pictures(maps: list[Tensor], height: int, width: int) -> Tensor:
    """B maps [H W, C] to [B, C, H, W], with channels last in memory, at the working precision."""
    kind = maps[0].device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    stacked = torch.stack([pixels.to(dtype) for pixels in maps])
    return torch.unflatten(stacked, 1, (height, width)).permute(0, 3, 1, 2)
