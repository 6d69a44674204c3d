import json
import os
import subprocess
import sys

import pytest
import tiny_models
import torch
import torch.nn.functional as F
import transformers
from safetensors.torch import load_file, save_file

from impasto import InputError
from impasto.options import DEFAULT_GUIDE
from impasto.perception import hub, rounded
from impasto.perception.guide import Guide, load_guide
from impasto.perception.transformer import ACTIVATIONS, EXACT

CPU = torch.device("cpu")


@pytest.mark.parametrize("family", ["clip", "siglip"])
def test_towers_match_the_transformers_library(tmp_path, family):
    model = tiny_models.guide(tmp_path, family)
    guide = Guide(str(tmp_path), CPU, torch.float32)
    pictures = torch.rand(2, 3, 64, 64, requires_grad=True)
    mean, std = torch.tensor([[0.4, 0.5, 0.6], [0.3, 0.2, 0.25]])[..., None, None]
    rows = [guide._tokenize(text) for text in ("red moss", "a blue photo")]
    tokens = torch.tensor([row + [0] * (16 - len(row)) for row in rows])
    theirs = model(input_ids=tokens, pixel_values=(pictures - mean) / std)
    ours = guide.embed_pictures(pictures)
    torch.testing.assert_close(guide.embed_texts(["red moss", "a blue photo"]), theirs.text_embeds)
    torch.testing.assert_close(ours, theirs.image_embeds)
    gradients = (torch.autograd.grad(e[:, 0].sum(), pictures) for e in (ours, theirs.image_embeds))
    torch.testing.assert_close(*gradients)


def test_the_default_guide_at_its_fast_precision_agrees_with_the_library():
    guide = load_guide(DEFAULT_GUIDE, CPU)
    pictures = (
        F.interpolate(torch.rand(1, 3, 9, 9), 224, mode="bicubic").clamp(0, 1).requires_grad_()
    )
    ours, words = guide.embed_pictures(pictures), guide.embed_texts(["Knitted wool!"])
    model = transformers.SiglipModel.from_pretrained(hub.fetch(DEFAULT_GUIDE, "config.json").parent)
    tokens = guide._tokenize("knitted wool")
    theirs = model(torch.tensor([tokens + [1] * (64 - len(tokens))]), pictures * 2 - 1)
    assert ours[0] @ theirs.image_embeds[0] > 0.995
    assert words[0] @ theirs.text_embeds[0] > 0.995
    a, b = (torch.autograd.grad(e[0] @ words[0], pictures)[0] for e in (ours, theirs.image_embeds))
    assert F.cosine_similarity(a.flatten(), b.flatten(), dim=0) > 0.9


def test_prompts_that_would_be_cut_short_or_garbled_are_refused(tiny_guide):
    guide = Guide(tiny_guide, CPU, torch.float32)
    guide.check_prompt("Red moss")
    with pytest.raises(InputError, match="tokens longer"):
        guide.check_prompt("red " * 16)
    with pytest.raises(InputError, match="cannot read '苔'"):
        guide.check_prompt("red 苔")


def test_sharded_weights_load_and_pickled_ones_do_not(tmp_path):
    tiny_models.guide(tmp_path, "siglip")
    whole = Guide(str(tmp_path), CPU, torch.float32).embed_texts(["moss"])
    tensors = load_file(tmp_path / "model.safetensors")
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="Convert its weights to safetensors"):
        Guide(str(tmp_path), CPU, torch.float32).embed_texts(["moss"])
    shards = {name: f"part-{n % 2}.safetensors" for n, name in enumerate(tensors)}
    for shard in set(shards.values()):
        save_file({k: v for k, v in tensors.items() if shards[k] == shard}, tmp_path / shard)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    torch.testing.assert_close(
        Guide(str(tmp_path), CPU, torch.float32).embed_texts(["moss"]), whole
    )


def test_other_models_and_bad_names_are_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(InputError, match="not a CLIP or SigLIP"):
        Guide(str(tmp_path), CPU, torch.float32)
    with pytest.raises(InputError, match="neither a folder nor"):
        Guide(str(tmp_path / "no" / "such"), CPU, torch.float32)


def test_offline_and_uncached_says_so(tmp_path):
    code = "from impasto.perception import hub; hub.fetch('some/model', 'config.json')"
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", code], env=offline, capture_output=True, text=True)
    assert "InputError: some/model: is not downloaded yet" in run.stderr.splitlines()[-1]


needs_int8 = pytest.mark.skipif(not rounded.is_native(CPU), reason="needs an x86 processor")


@needs_int8
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_rounded_products_and_their_gradients_are_near_the_exact_ones(activation):
    torch.manual_seed(0)
    widen, narrow = torch.nn.Linear(40, 96), torch.nn.Linear(96, 24)
    sizes = torch.tensor([0, 0.01, 1, 5, 20])[:, None]
    x, back = (sizes * torch.randn(2, 5, 40)).requires_grad_(), torch.randn(2, 5, 24)
    layers = [rounded.RoundedLinear(m.weight.detach(), m.bias.detach()) for m in (widen, narrow)]
    for ours, exact in (
        (rounded.rounded_mlp(x, *layers, activation), narrow(ACTIVATIONS[activation](widen(x)))),
        (layers[0](x)[..., :24], widen(x)[..., :24]),
    ):
        gradients = [torch.autograd.grad(y, x, back)[0] for y in (ours, exact)]
        for a, b in (ours, exact), gradients:
            assert ((a - b).norm(dim=2) < 0.05 * b.norm(dim=2)).all()


@needs_int8
def test_rounded_sums_do_not_saturate_without_vnni():
    code = (
        "import torch; from impasto.perception.rounded import RoundedLinear; "
        "print(round(RoundedLinear(torch.ones(96, 256))(torch.ones(50, 256)).min().item()))"
    )
    older = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert int(subprocess.check_output([sys.executable, "-c", code], env=older)) == 256


@needs_int8
def test_rounding_moves_the_default_guide_less_than_grain_does():
    torch.manual_seed(0)
    guide = load_guide(DEFAULT_GUIDE, CPU)
    pictures = F.interpolate(torch.rand(3, 3, 20, 20), 112, mode="bicubic").clamp(0, 1)
    exact, rough = guide.embed_pictures(pictures), guide.embed_roughly(pictures, EXACT)
    grainy = guide.embed_pictures(pictures + 0.02 * torch.randn_like(pictures))
    assert (rough - exact).norm() < (grainy - exact).norm()
