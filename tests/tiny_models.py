"""Random-weight models in the layouts of the real ones."""

import json

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WORDS = "a photo red blue moss"


def guide(folder, family, words=WORDS):
    """Saves a CLIP or SigLIP model to `folder`, and returns the library's own version of it."""
    vocabulary = {
        word: n for n, word in enumerate(["<pad>", "<unk>", "<s>", *words.split(), "</s>"])
    }
    end = vocabulary["</s>"]
    size = dict(hidden_size=32, intermediate_size=64, num_hidden_layers=2, num_attention_heads=4)
    text = size | dict(vocab_size=len(vocabulary), max_position_embeddings=16, eos_token_id=end)
    text |= dict(bos_token_id=2, pad_token_id=0)
    vision = size | dict(image_size=64, patch_size=8)
    name = {"clip": "CLIP", "siglip": "Siglip"}[family]
    config = getattr(transformers, f"{name}Config")(text_config=text, vision_config=vision)
    torch.manual_seed(0)
    model = getattr(transformers, f"{name}Model")(config).eval()
    with torch.no_grad():
        for parameter in model.parameters():  # Biases and norms start at values that hide slips.
            parameter += 0.05 * torch.randn_like(parameter)
    model.save_pretrained(folder)

    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "$A </s>", special_tokens=[("</s>", end)]
    )
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps({"pad_token": "<pad>"}))
    pixels = {"image_mean": [0.4, 0.5, 0.6], "image_std": [0.3, 0.2, 0.25]}
    (folder / "preprocessor_config.json").write_text(json.dumps(pixels))
    return model


def vgg19(folder, width=8):
    """Saves a narrow VGG-19 under timm's names, and returns its layers."""
    torch.manual_seed(0)
    layers, channels = [], 3
    for convolutions in 2, 2, 4, 4, 4:
        for _ in range(convolutions):
            layers += [torch.nn.Conv2d(channels, width, 3, padding=1), torch.nn.ReLU()]
            torch.nn.init.kaiming_normal_(layers[-2].weight)
            channels = width
        layers.append(torch.nn.MaxPool2d(2))
    features = torch.nn.Sequential(*layers)
    save_file(
        {f"features.{k}": v for k, v in features.state_dict().items()}, folder / "model.safetensors"
    )
    return features
