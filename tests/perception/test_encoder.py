import pytest
import tiny_models
import torch
import torch.nn.functional as F

from impasto import InputError
from impasto.perception import hub
from impasto.perception.content import luminance_correlation
from impasto.perception.encoder import NAMES, Encoder, normalize

CPU = torch.device("cpu")
PICTURES = torch.rand(2, 3, 48, 48, generator=torch.Generator().manual_seed(0))


def test_vgg19_gives_the_first_relu_of_four_blocks(tmp_path):
    layers = tiny_models.vgg19(tmp_path)
    maps = Encoder(str(tmp_path), CPU, torch.float32)(PICTURES)
    for features, end in zip(maps, (2, 7, 12, 21), strict=True):
        torch.testing.assert_close(features, layers[:end](normalize(PICTURES)))


def test_resnet18_with_folded_norms_matches_the_plain_network():
    weights = hub.read_weights(NAMES["resnet18"])

    def step(x, conv, norm, stride=1):
        kernel = weights[f"{conv}.weight"]
        parts = (weights[f"{norm}.{p}"] for p in ("running_mean", "running_var", "weight", "bias"))
        return F.batch_norm(F.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), *parts)

    x = step(normalize(PICTURES), "conv1", "bn1", 2).relu()
    for name, stride in ("1.0", 1), ("1.1", 1), ("2.0", 2), ("2.1", 1), ("3.0", 2), ("3.1", 1):
        n = f"layer{name}"
        skip = step(x, f"{n}.downsample.0", f"{n}.downsample.1", 2) if stride == 2 else x
        inner = step(x, f"{n}.conv1", f"{n}.bn1", stride).relu()
        x = (step(inner, f"{n}.conv2", f"{n}.bn2") + skip).relu()
    ours = Encoder("resnet18", CPU, torch.float32)(PICTURES)[-1]
    torch.testing.assert_close(ours, x, atol=1e-3, rtol=1e-3)


def test_other_networks_are_refused(tiny_guide):
    with pytest.raises(InputError, match="not a ResNet-18 or VGG-19"):
        Encoder(tiny_guide, CPU, torch.float32)


def test_content_is_the_spread_weighted_mean_of_window_correlations():
    other = 0.5 * PICTURES + 0.5 * PICTURES.flip(3)
    luma = torch.tensor([0.299, 0.587, 0.114])[:, None, None]
    x, y = (F.unfold(F.avg_pool2d((p * luma).sum(1, True), 4), 7) for p in (other, PICTURES))
    correlations = F.cosine_similarity(x - x.mean(1, True), y - y.mean(1, True))
    expected = (correlations * y.std(1)).sum() / y.std(1).sum()
    torch.testing.assert_close(luminance_correlation(other, PICTURES), expected)
    assert luminance_correlation(0.2 + 0.3 * PICTURES, PICTURES) == pytest.approx(1, abs=1e-4)
    assert luminance_correlation(1 - PICTURES, PICTURES) == pytest.approx(-1, abs=1e-4)
