"""A trained branch as a fixed feature extractor, with its gradient.

Importing PyTorch takes longer than a whole transfer, so this is NumPy. Like the objective, it keeps
to operations that tensors share with arrays, and so runs on any PyTorch device as well.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from impasto import checkpoints
from impasto.arrays import F32, I64
from impasto.methods.psnet.architecture import LEAK

SHIPPED = Path(__file__).with_name("branches.safetensors")
_KIND, _VERSION = "set of PSNet branches", 1


@dataclass(frozen=True, eq=False)
class Layer:
    """A feature encoding layer with its batch norm folded in."""

    point: F32
    """[inputs, outputs], applied to each point's features."""
    cloud: F32 | None
    """[inputs, outputs], applied to their max over the cloud, if that is appended."""
    bias: F32
    """[outputs]."""


@dataclass(frozen=True, eq=False)
class Branch:
    layers: tuple[Layer, ...]

    def features(self, values: F32, depth: int) -> list[F32]:
        """F^0 to F^depth of section 3.2, each [N, m_l]. F^0 is `values` itself."""
        features = [values]
        for layer in self.layers[:depth]:
            below = features[-1]
            mixed = below @ layer.point
            if layer.cloud is None:
                mixed += layer.bias
            else:
                mixed += layer.bias + below[_maxima(below)] @ layer.cloud
            mixed *= _slope(mixed)
            features.append(mixed)
        return features

    def backward(self, features: list[F32], gradients: Mapping[int, F32]) -> F32:
        """The gradient at the input, given those at some layers. Overwrites `gradients`."""
        gradient = gradients[len(features) - 1]
        for level in range(len(features) - 1, 0, -1):
            layer = self.layers[level - 1]
            gradient *= _slope(features[level])
            below = gradient @ layer.point.T
            if layer.cloud is not None:
                below[_maxima(features[level - 1])] += layer.cloud @ gradient.sum(0)
            if level - 1 in gradients:
                below += gradients[level - 1]
            gradient = below
        return gradient

    def peaks(self, values: F32, depth: int) -> I64:
        """The rows of `values` [N, 3] that hold a max on which layer `depth` depends."""
        features = self.features(values, depth - 1)[1:]
        rows = [_maxima(layer)[0] for layer in features]
        return np.unique(np.concatenate([np.zeros(0, np.int64), *rows]))

    def converted(self, convert: Callable[[F32], F32]) -> "Branch":
        """The same branch with every array passed through `convert`."""
        return Branch(
            tuple(
                Layer(
                    convert(x.point), None if x.cloud is None else convert(x.cloud), convert(x.bias)
                )
                for x in self.layers
            )
        )


def _slope(activations: F32) -> F32:
    """The leaky ReLU's, which is the same for its input and its output."""
    slope = (activations > 0) * np.float32(1 - LEAK)
    slope += LEAK
    return slope


def _maxima(features: F32) -> tuple[I64, I64]:
    """The row and the column of each channel's largest value."""
    return features.argmax(0), np.arange(features.shape[1])


def save_branches(path: Path, branches: Mapping[str, Branch]) -> None:
    """Matrices are stored as float16."""
    arrays = {
        f"{name}.{index}.{part}": array.astype(np.float16 if array.ndim == 2 else np.float32)
        for name, branch in branches.items()
        for index, layer in enumerate(branch.layers)
        for part, array in vars(layer).items()
        if array is not None
    }
    depths = {name: len(branch.layers) for name, branch in branches.items()}
    checkpoints.write(path, arrays, kind=_KIND, version=_VERSION, config={"depths": depths})


def load_branches(path: Path | None = None) -> Mapping[str, Branch]:
    """The branches that `impasto train psnet` wrote to `path`, or else the shipped ones."""
    return _shipped() if path is None else _read(path)


@cache
def _shipped() -> Mapping[str, Branch]:
    return _read(SHIPPED)


def _read(path: Path) -> Mapping[str, Branch]:
    stored, config = checkpoints.read(path, kind=_KIND, version=_VERSION)
    arrays = {key: array.astype(np.float32) for key, array in stored.items()}

    def layer(key: str) -> Layer:
        return Layer(arrays[f"{key}.point"], arrays.get(f"{key}.cloud"), arrays[f"{key}.bias"])

    return {
        name: Branch(tuple(layer(f"{name}.{index}") for index in range(depth)))
        for name, depth in config["depths"].items()
    }
