"""A trained model, and its file."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

import torch

from impasto import checkpoints
from impasto.errors import InputError
from impasto.methods.clip3dstyler.architecture import Architecture
from impasto.methods.clip3dstyler.network import Network, Prompts
from impasto.methods.clip3dstyler.repertoire import Repertoire
from impasto.methods.clip3dstyler.templates import embed_prompts
from impasto.perception.guide import load_guide

SHIPPED = Path(__file__).with_name("weights.safetensors")
FORMAT_VERSION = 1
_KIND = "CLIP3Dstyler model"


@dataclass(frozen=True, eq=False)
class Model:
    network: Network
    repertoire: Repertoire

    def read_prompt(self, prompt: str) -> Prompts:
        """Refuses one that is out of reach. Only a style's own name does without the guide."""
        if known := self.repertoire.known(prompt):
            return known
        sizes = self.network.model
        guide = load_guide(sizes.guide, self.network.feature_scale.device)
        texts = embed_prompts(guide, [prompt], sizes.templates)
        self.repertoire.check_reach(prompt, texts)
        return self.repertoire.blend(texts)

    def save(self, path: Path) -> None:
        """In float16."""
        network, known = self.network, self.repertoire
        tensors = {**network.state_dict(), "texts": known.texts, "keys": known.keys}
        arrays = {name: tensor.cpu().half().numpy() for name, tensor in tensors.items()}
        config = {
            "model": asdict(network.model),
            "channels": network.channels,
            "styles": known.styles,
            "reach": known.reach,
        }
        checkpoints.write(path, arrays, kind=_KIND, version=FORMAT_VERSION, config=config)

    @classmethod
    def load(cls, path: Path) -> "Model":
        arrays, config = checkpoints.read(path, kind=_KIND, version=FORMAT_VERSION)
        try:
            tensors = {name: torch.tensor(array).float() for name, array in arrays.items()}
            styles = tuple(map(tuple, config["styles"]))
            known = Repertoire(styles, tensors.pop("texts"), tensors.pop("keys"), config["reach"])
            sizes: dict[str, Any] = {
                k: tuple(v) if isinstance(v, list) else v for k, v in config["model"].items()
            }
            with torch.random.fork_rng([]):
                network = Network(
                    Architecture(**sizes), len(styles), config["channels"], known.texts.shape[2]
                )
            network.load_state_dict(tensors)
        except (KeyError, IndexError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"{path}: this model is damaged. Train or fetch it again.") from error
        return cls(network, known)


def open_model(weights: str | PathLike[str] | None, device: torch.device) -> Model:
    """The shipped model by default. The last one is kept, until its file changes."""
    path = Path(weights or SHIPPED)
    return _opened(path, path.is_file() and path.stat().st_mtime_ns, device)


@lru_cache(maxsize=1)
def _opened(path: Path, written: int, device: torch.device) -> Model:
    model = Model.load(path)
    model.network.to(device).requires_grad_(False)
    return model
