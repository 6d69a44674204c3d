"""The U-Net that turns a projected feature map into a picture (sections 3.3 and 6)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from impasto.methods.clip3dstyler import patterns
from impasto.methods.clip3dstyler.architecture import Architecture
from impasto.perception.opponent import RGB_FROM_OPPONENT

MARKS = 3 + patterns.CHANNELS + 1
"""What a sample carries at full resolution: its tones, the pattern, and a 1."""
_FEATURE_LEVEL = 2
_HIDDEN = 16


class Decoder(nn.Module):
    """Features enter at a quarter of the size. With patterns, marks also enter at full size.

    Each style then has its own `settings`: a gain and a shift for every channel, and a palette.
    """

    def __init__(self, model: Architecture, channels: int) -> None:
        super().__init__()
        widths, self.marked = model.widths, model.pattern > 0
        self.first = 0 if self.marked else _FEATURE_LEVEL
        self.transposed = model.upsampling == "transposed"
        self.down, self.skips, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        before = MARKS if self.marked else 0
        for level, width in list(enumerate(widths))[self.first :]:
            self.down.append(_conv(before + channels * (level == _FEATURE_LEVEL), width))
            before = width
        self.skips.extend(nn.Conv2d(width, width, 1) for width in widths[self.first : -1])
        for width in reversed(widths[:-1]):
            transposed = nn.ConvTranspose2d(before, width, 3, 2, 1, 1) if self.transposed else None
            self.up.append(transposed or _conv(before, width))
            before = width
        self.head = nn.Conv2d(before, MARKS if self.marked else 3, 3, padding=1)
        self.modulated = [*widths, *reversed(widths[:-1])]
        self.palette = Palette() if self.marked else None
        if self.marked:
            nn.init.normal_(self.head.weight, std=0.003)

    @property
    def settings(self) -> int:
        """How many numbers a style has."""
        return 2 * sum(self.modulated) + Palette.SETTINGS if self.marked else 0

    def forward(self, features: Tensor, marks: Tensor | None, settings: Tensor | None) -> Tensor:
        """[B, C, H / 4, W / 4], [B, MARKS, H, W] and [B, settings] to sRGB [B, 3, H, W]."""
        own = []
        if settings is not None:
            own = list(settings.split([*(2 * w for w in self.modulated), Palette.SETTINGS], dim=1))

        def activate(x: Tensor) -> Tensor:
            return (_modulated(x, own.pop(0)) if own else x).relu()

        x, levels = features if marks is None else marks, []
        for level, conv in enumerate(self.down, self.first):
            if level > self.first:
                x = F.avg_pool2d(x, 2)
            if level == _FEATURE_LEVEL and self.marked:
                x = torch.cat([x, features.to(x.dtype)], dim=1)
            levels.append(x := activate(conv(x)))
        skips = [skip(level) for skip, level in zip(self.skips, levels, strict=False)]
        for conv in self.up:
            x = conv(x) if self.transposed else _doubled(conv(x))
            x = activate(x + skips.pop() if skips else x)
        x = self.head(x)
        if self.palette is not None:
            x = self.palette(marks + x, own.pop())
        return torch.sigmoid(x.float())


class Palette(nn.Module):
    """A small map from marks to colours. At first it adds the pattern to the capture's colours."""

    SETTINGS = MARKS * (3 + _HIDDEN) + _HIDDEN * 3

    def __init__(self) -> None:
        super().__init__()
        straight, hidden = torch.zeros(MARKS, 3), 0.7 * torch.randn(MARKS, _HIDDEN)
        straight[:3] = straight[3:6] = RGB_FROM_OPPONENT.T
        hidden[3:6] = hidden[:3]
        parts = straight.flatten(), hidden.flatten(), torch.zeros(_HIDDEN * 3)
        self.shared = nn.Parameter(torch.cat(parts))

    def forward(self, marks: Tensor, settings: Tensor) -> Tensor:
        """[B, MARKS, H, W] to logits [B, 3, H, W]."""
        straight, hidden, bend = (self.shared + settings).split(
            [MARKS * 3, MARKS * _HIDDEN, _HIDDEN * 3], dim=1
        )
        x = marks.flatten(2).mT
        bent = (x @ hidden.unflatten(1, (MARKS, -1))).tanh()
        logits = straight.unflatten(1, (MARKS, 3)).mT @ x.mT
        logits = logits + bend.unflatten(1, (-1, 3)).mT @ bent.mT
        return torch.unflatten(logits, 2, marks.shape[2:])


def _modulated(x: Tensor, settings: Tensor) -> Tensor:
    """Gains and shifts [B, 2 C] on [B, C, H, W]. Whole rows vectorise, and a pixel does not."""
    gain, shift = (part.repeat(1, x.shape[3])[:, None] for part in settings.chunk(2, dim=1))
    rows = x.permute(0, 2, 3, 1).flatten(2)
    rows = torch.addcmul(shift.to(x.dtype), rows, (1 + gain).to(x.dtype))
    return torch.unflatten(rows, 2, (x.shape[3], -1)).permute(0, 3, 1, 2)


def _conv(before: int, after: int) -> nn.Conv2d:
    conv = nn.Conv2d(before, after, 3, padding=1)
    nn.init.kaiming_normal_(conv.weight, nonlinearity="linear")
    return conv


def _doubled(x: Tensor) -> Tensor:
    doubled: Tensor = F.interpolate(x, scale_factor=2, mode="bilinear")
    return doubled
