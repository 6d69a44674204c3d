"""The classifier and its frozen branches, against the paper's Figure 2 written out literally."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from impasto.methods.psnet.architecture import COLUMNS, Architecture
from impasto.methods.psnet.branch import SHIPPED, load_branches, save_branches
from impasto.methods.psnet.classifier import Classifier, EncodingLayer

SMALL = {"widths": (4, 6, 8, 10), "head": (12, 8)}
MODELS = [
    Architecture(**SMALL),
    Architecture(fusion="early", **SMALL),
    Architecture(append_max=False, **SMALL),
]


def warmed_up(architecture):
    """A model whose batch norm has statistics other than its initial ones."""
    torch.manual_seed(0)
    model = Classifier(architecture, 5)
    for _ in range(3):
        model(torch.randn(4, 30, 6) + 0.5)
    return model.eval()


def test_a_clouds_bias_equals_appending_the_max():
    torch.manual_seed(0)
    layer, below = EncodingLayer(5, 7, reads_max=True), torch.randn(3, 20, 5)
    appended = torch.cat([below, below.amax(1, keepdim=True).expand_as(below)], dim=2)
    mixed = appended @ torch.cat([layer.point.weight, layer.cloud.weight], dim=1).T
    expected = functional.leaky_relu(layer.norm(mixed.flatten(0, 1)), 0.2).view(3, 20, 7)
    torch.testing.assert_close(layer(below), expected)


@pytest.mark.parametrize("architecture", MODELS)
def test_logits_ignore_the_order_of_points(architecture):
    model, clouds = warmed_up(architecture), torch.randn(2, 30, 6)
    torch.testing.assert_close(model(clouds[:, torch.randperm(30)]), model(clouds))


@pytest.mark.parametrize("architecture", MODELS)
def test_saved_branches_give_the_models_features(architecture, tmp_path):
    model, cloud = warmed_up(architecture), torch.randn(1, 30, 6)
    save_branches(tmp_path / "branches.safetensors", model.frozen())
    branches = load_branches(tmp_path / "branches.safetensors")
    assert tuple(branches) == architecture.branches
    for name, branch in branches.items():
        values = cloud[..., COLUMNS[name]]
        expected = model.branches[name](values)[0].detach()
        np.testing.assert_allclose(branch.features(values[0].numpy(), 4)[4], expected, atol=3e-3)


def test_the_default_model_has_the_papers_global_feature():
    with torch.device("meta"):
        assert Classifier(Architecture(), 16).head[0].in_features == 4096


def test_the_shipped_branches_are_the_papers_size_and_under_8_mb():
    assert SHIPPED.stat().st_size < 8e6
    for name in "geometry", "color":
        assert [2 * len(x.bias) for x in load_branches()[name].layers] == [64, 256, 1024, 2048]
