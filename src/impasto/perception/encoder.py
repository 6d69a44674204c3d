"""The encoder: a frozen convolutional network whose features describe texture."""

from collections.abc import Callable
from functools import lru_cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.devices import constant, fast_dtype
from impasto.errors import InputError
from impasto.perception import hub

NAMES = {"resnet18": "timm/resnet18.a1_in1k", "vgg19": "timm/vgg19.tv_in1k"}
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
"""The mean and the spread of each channel."""

Stage = Callable[[Tensor], Tensor]


class Encoder:
    """Four feature maps, each half the size of the one before.

    ResNet-18 gives its stem and stages 1 to 3; its max-pool is left out, because that loses the
    fine strokes. VGG-19 gives relu1_1 to relu4_1. Both use timm's names for their weights.
    """

    def __init__(self, name: str, device: torch.device, dtype: torch.dtype) -> None:
        self.device, self.dtype = device, dtype
        self._weights = hub.read_weights(NAMES.get(name, name))
        if "features.34.weight" in self._weights:
            self._stages = self._vgg19()
        elif "layer3.1.bn2.weight" in self._weights and "layer1.2.bn1.bias" not in self._weights:
            self._stages = self._resnet18()
        else:
            raise InputError(f"{name}: is not a ResNet-18 or VGG-19. Choose one with --encoder.")
        del self._weights

    def __call__(self, pictures: Tensor, depth: int = 4) -> list[Tensor]:
        """sRGB [B, 3, H, W] to the first `depth` maps [B, C, h, w]."""
        x = normalize(pictures).to(self.dtype, memory_format=torch.channels_last)
        maps = []
        for stage in self._stages[:depth]:
            maps.append(x := stage(x))
        return maps

    def _conv(self, name: str, norm: str | None = None, stride: int = 1) -> Stage:
        weight = self._weights[f"{name}.weight"].float()
        if norm:
            gain, shift, mean, variance = (
                self._weights[f"{norm}.{part}"].float()
                for part in ("weight", "bias", "running_mean", "running_var")
            )
            scale = gain / (variance + 1e-5).sqrt()
            weight, bias = weight * scale[:, None, None, None], shift - mean * scale
        else:
            bias = self._weights[f"{name}.bias"]
        return partial(
            F.conv2d,
            weight=weight.to(self.device, self.dtype, memory_format=torch.channels_last),
            bias=bias.to(self.device, self.dtype),
            stride=stride,
            padding=weight.shape[-1] // 2,
        )

    def _block(self, name: str, stride: int = 1) -> Stage:
        first = self._conv(f"{name}.conv1", f"{name}.bn1", stride)
        second = self._conv(f"{name}.conv2", f"{name}.bn2")
        skip = _chain()
        if stride > 1:
            skip = self._conv(f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return lambda x: second(first(x).relu_()).add_(skip(x)).relu_()

    def _resnet18(self) -> list[Stage]:
        stages = [
            _chain(self._block(f"layer{n}.0", min(n, 2)), self._block(f"layer{n}.1"))
            for n in (1, 2, 3)
        ]
        return [_chain(self._conv("conv1", "bn1", 2), torch.relu_), *stages]

    def _vgg19(self) -> list[Stage]:
        def step(index: int) -> Stage:
            if index in (4, 9, 18):
                return partial(F.max_pool2d, kernel_size=2)
            return _chain(self._conv(f"features.{index}"), torch.relu_)

        stages = (0,), (2, 4, 5), (7, 9, 10), (12, 14, 16, 18, 19)
        return [_chain(*map(step, indices)) for indices in stages]


def normalize(pictures: Tensor) -> Tensor:
    """sRGB [B, 3, H, W] to what networks trained on ImageNet expect."""
    mean, std = constant(_IMAGENET, pictures.device)[..., None, None]
    return pictures.sub(mean).div(std)


def _chain(*steps: Stage) -> Stage:
    def run(x: Tensor) -> Tensor:
        for step in steps:
            x = step(x)
        return x

    return run


@lru_cache(maxsize=1)
def load_encoder(name: str, device: torch.device) -> Encoder:
    return Encoder(name, device, fast_dtype(device))
