"""The guide: a CLIP or SigLIP model that places words and pictures in one space."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from impasto.devices import fast_dtype
from impasto.errors import InputError
from impasto.perception import hub, rounded
from impasto.perception.towers import DEFAULTS, PictureTower, TextTower
from impasto.perception.transformer import EXACT, Damping, Weights

Tower = TypeVar("Tower")
_TEXT, _VISION = ("text_model.", "text_projection."), ("vision_model.", "visual_projection.")


class Guide:
    """Reads its configuration at once, and each tower's weights only when that tower is used."""

    def __init__(self, name: str, device: torch.device, dtype: torch.dtype) -> None:
        self.name, self.device, self.dtype = name, device, dtype
        config = hub.read_json(name, "config.json")
        self._family = config.get("model_type")
        if self._family not in DEFAULTS:
            raise InputError(f"{name}: is not a CLIP or SigLIP model. Choose one with --guide.")
        self._config = {
            part: defaults | config.get(part, {})
            for part, defaults in DEFAULTS[self._family].items()
        }
        self.patch: int = self._config["vision_config"]["patch_size"]
        self.full_size: int = self._config["vision_config"]["image_size"] // self.patch * self.patch
        self._context = self._config["text_config"]["max_position_embeddings"]
        pixels = hub.read_json(name, "preprocessor_config.json")
        self._mean, self._std = (
            torch.tensor(pixels[key], device=device)[:, None, None]
            for key in ("image_mean", "image_std")
        )
        self._tokenizer = Tokenizer.from_file(str(hub.fetch(name, "tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._text_tower: TextTower | None = None

    def check_prompt(self, prompt: str) -> None:
        """Refuse what the guide would silently cut short or could not spell."""
        tokens = len(self._tokenize(prompt))
        if tokens > self._context:
            raise InputError(
                f"The prompt {prompt[:20]!r}... is {tokens - self._context} tokens longer than "
                f"{self.name} can read. Shorten it."
            )
        unknown = self._tokenizer.token_to_id("<unk>")
        if unknown in self._tokenize(prompt):
            odd = next((w for w in prompt.split() if unknown in self._tokenize(w)), prompt)
            raise InputError(
                f"{self.name}: cannot read {odd!r}. "
                "Write it in English, or choose a multilingual --guide."
            )

    @torch.no_grad()
    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        """[B, C], of unit length."""
        tower = self._text_tower or self._load(TextTower, "text_config", _TEXT, self.dtype)
        if self.device.type != "cpu":  # It is as large as the other, which only a GPU can spare.
            self._text_tower = tower
        rows = [self._tokenize(text) for text in texts]
        pad = self._pad_token()
        tokens = torch.tensor([row + [pad] * (self._context - len(row)) for row in rows])
        lengths = torch.tensor([len(row) for row in rows])
        return F.normalize(tower(tokens.to(self.device), lengths.to(self.device)).float())

    def embed_pictures(self, pictures: Tensor) -> Tensor:
        """sRGB [B, 3, S, S] to unit [B, C]. Cost follows S squared; S is at most `full_size`."""
        return self._embed(self._picture_tower, pictures, EXACT)

    def embed_roughly(self, pictures: Tensor, damping: Damping) -> Tensor:
        """The same, at the quickest precision that still gives a useful gradient."""
        return self._embed(self._rough_tower, pictures, damping)

    def _embed(self, tower: PictureTower, pictures: Tensor, damping: Damping) -> Tensor:
        return F.normalize(tower((pictures - self._mean) / self._std, damping).float())

    @cached_property
    def _picture_tower(self) -> PictureTower:
        return self._load(PictureTower, "vision_config", _VISION, self.dtype)

    @cached_property
    def _rough_tower(self) -> PictureTower:
        if not rounded.is_native(self.device):
            return self._picture_tower
        return self._load(PictureTower, "vision_config", _VISION, torch.int8)

    def _load(
        self,
        tower: Callable[[Weights, Mapping[str, Any], str], Tower],
        part: str,
        prefixes: tuple[str, ...],
        dtype: torch.dtype,
    ) -> Tower:
        weights = Weights(hub.read_weights(self.name, prefixes), self.device, dtype)
        try:
            return tower(weights, self._config[part], self._family)
        except KeyError as error:
            raise InputError(
                f"{self.name}: {error} is missing or unknown. Choose another --guide."
            ) from error

    def _tokenize(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text.lower()).ids)

    def _pad_token(self) -> int:
        token = hub.read_json(self.name, "tokenizer_config.json").get("pad_token")
        name = token["content"] if isinstance(token, dict) else token
        return int(self._tokenizer.token_to_id(name or "") or 0)


@lru_cache(maxsize=1)
def load_guide(name: str, device: torch.device) -> Guide:
    return Guide(name, device, fast_dtype(device))
