"""The styles that the trained network knows. PyTorch loads only when one of these is called."""

from typing import Any

from impasto.api.inputs import PathInput
from impasto.arrays import U8
from impasto.capture import Capture
from impasto.options import Options
from impasto.progress import OnProgress, Progress, ignore


def styles(weights: PathInput | None = None) -> dict[str, list[str]]:
    """Each prompt that `method="clip3dstyler"` was trained on, with its paraphrases."""
    from impasto.devices import choose_device
    from impasto.methods.clip3dstyler.weights import open_model

    known = open_model(weights, choose_device("cpu")).repertoire
    return {prompt: paraphrases for prompt, *paraphrases in known.styles}


def swatches(device: str | None = None) -> dict[str, U8]:
    """A small picture of each shipped style."""
    from impasto.devices import choose_device
    from impasto.methods.clip3dstyler.swatches import swatches
    from impasto.methods.clip3dstyler.weights import open_model

    return swatches(open_model(None, choose_device(device)))


def prepare(capture: Capture, *, on_progress: OnProgress = ignore, **options: Any) -> None:
    """Do now the work on a capture that all trained styles share."""
    on_progress(Progress("Getting ready", 0, 1))
    from impasto.devices import choose_device
    from impasto.methods.clip3dstyler import prepared
    from impasto.methods.clip3dstyler.weights import open_model

    chosen = Options(**options)
    device = choose_device(chosen.device)
    model = open_model(chosen.weights, device).network.model
    _ = prepared.prepare(capture, model, chosen, device, on_progress).baker
