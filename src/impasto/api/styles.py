"""The styles that the trained network knows."""

from impasto.api.inputs import PathInput


def styles(weights: PathInput | None = None) -> dict[str, list[str]]:
    """Each prompt that `method="clip3dstyler"` was trained on, with its paraphrases."""
    from impasto.devices import choose_device
    from impasto.methods.clip3dstyler.weights import open_model

    known = open_model(weights, choose_device("cpu")).repertoire
    return {prompt: paraphrases for prompt, *paraphrases in known.styles}
