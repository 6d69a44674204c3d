"""The model that a run starts from: a new one, or a trained one with room for more styles."""

import torch

from impasto.errors import InputError
from impasto.methods.clip3dstyler.network import Network
from impasto.methods.clip3dstyler.repertoire import Repertoire, as_keys, plain
from impasto.methods.clip3dstyler.weights import SHIPPED, Model
from impasto.training.clip3dstyler.dataset import Dataset
from impasto.training.clip3dstyler.recipe import Recipe


def earlier_model(recipe: Recipe) -> Model | None:
    path = SHIPPED if recipe.start_from_shipped else recipe.start
    if path is None:
        return None
    model = Model.load(path)
    phrases = {plain(phrase) for style in model.repertoire.styles for phrase in style}
    for style in recipe.styles:
        if style not in model.repertoire.styles and phrases & set(map(plain, style)):
            raise InputError(
                f"styles: {path.name} already knows {style[0]!r} or a paraphrase of it. "
                "Word it otherwise, or repeat that style's phrases exactly to train it further."
            )
    return model


def starting_model(recipe: Recipe, dataset: Dataset, earlier: Model | None) -> Model:
    torch.manual_seed(recipe.seed)
    known = earlier.repertoire if earlier else None
    styles = known.styles if known else ()
    new = [(s, t) for s, t in zip(recipe.styles, dataset.texts, strict=True) if s not in styles]
    texts, keys = ([known.texts], [known.keys]) if known else ([], [])
    repertoire = Repertoire(
        styles + tuple(style for style, _ in new),
        torch.cat(texts + [phrases[:1] for _, phrases in new]),
        torch.cat(keys + [as_keys(phrases) for _, phrases in new]),
        known.reach if known else recipe.reach,
    )
    summaries = torch.cat([s.tensors["summary"] for s in dataset.captures + dataset.photos])
    sizes = len(repertoire.styles), summaries.shape[1], repertoire.texts.shape[2]
    network = Network(earlier.network.model if earlier else recipe.model, *sizes)
    network.feature_scale.copy_((summaries.float().square().mean() + 1e-8).rsqrt())
    if earlier:
        own = network.state_dict()
        for name, values in earlier.network.state_dict().items():
            # Patterns and settings have a row for each style. New rows stay at zero.
            (own[name][: len(values)] if values.ndim else own[name]).copy_(values)
    return Model(network, repertoire)
