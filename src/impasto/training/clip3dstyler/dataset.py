"""The scenes and prompts of a recipe, kept in a cache on disk, and the batches drawn from them."""

import hashlib
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from impasto import checkpoints
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.formats import pictures
from impasto.geometry.points import Points
from impasto.methods.clip3dstyler.architecture import Architecture
from impasto.methods.clip3dstyler.templates import embed_prompts
from impasto.perception.encoder import load_encoder
from impasto.perception.guide import Guide
from impasto.progress import OnProgress, Progress
from impasto.synthetic.island import island
from impasto.training.clip3dstyler.recipe import Recipe
from impasto.training.clip3dstyler.scenes import (
    Scene,
    Tensors,
    Window,
    capture_tensors,
    photo_tensors,
)
from impasto.training.team import Team

Load = Callable[[Path | Points], Capture]
SOURCE_TEXT = "a photo"
_KIND, _VERSION = "CLIP3Dstyler cache entry", 1


@dataclass(frozen=True, eq=False)
class Dataset:
    captures: list[Scene]
    photos: list[Scene]
    held_out: list[Scene]
    texts: list[Tensor]
    """For each style, its phrases in every template: [phrases, T, D]."""
    source: Tensor
    """[T, D], `SOURCE_TEXT` likewise."""

    def windows(self, recipe: Recipe, rng: np.random.Generator) -> list[Window]:
        """Of one size: the recipe's, or the largest that all their views hold."""

        def choose() -> Scene:
            flat = self.photos and (not self.captures or rng.random() < recipe.data.photo_share)
            scenes = self.photos if flat else self.captures
            return scenes[rng.integers(len(scenes))]

        if recipe.mix_scenes:
            scenes = [choose() for _ in range(recipe.batch)]
            views = [int(rng.integers(scene.views)) for scene in scenes]
        else:
            scenes = [choose()] * recipe.batch
            views = np.resize(rng.permutation(scenes[0].views), recipe.batch).tolist()
        side = min(recipe.window, *(scene.side for scene in scenes))
        return [scene.draw(view, side, rng) for scene, view in zip(scenes, views, strict=True)]


def check_files(recipe: Recipe) -> None:
    for path in *recipe.data.scenes, *recipe.data.held_out:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder. Correct the recipe's data.")
    if recipe.data.photos and not _photo_files(recipe.data.photos):
        raise InputError(f"{recipe.data.photos}: holds no pictures. Correct data.photos.")


def load_dataset(
    recipe: Recipe,
    model: Architecture,
    guide: Guide,
    load: Load,
    team: Team,
    on_progress: OnProgress,
) -> Dataset:
    data = recipe.data
    folder = data.cache or recipe.output / "cache"

    def of_capture(source: Path | Points) -> Tensors:
        encoder = load_encoder(model.encoder, guide.device)
        return capture_tensors(load(source), model, data.views, encoder, guide)

    def of_island(seed: int) -> Tensors:
        return of_capture(island(seed).points(data.island_points))

    def of_file(path: Path) -> Tensors:
        if path.suffix.lower() not in pictures.SUFFIXES:
            return of_capture(path)
        photo = torch.from_numpy(pictures.read_picture(path)).permute(2, 0, 1)
        rng = np.random.default_rng(zlib.crc32(path.name.encode()))
        return photo_tensors(photo, model, load_encoder(model.encoder, guide.device), guide, rng)

    def of_phrases(phrases: tuple[str, ...]) -> Tensors:
        return {"texts": embed_prompts(guide, phrases, model.templates)}

    def entry(key: object, make: Callable[[], Tensors]) -> _Entry:
        name = hashlib.sha256(repr((key, model.guide)).encode()).hexdigest()[:24]
        return _Entry(folder / f"{name}.safetensors", make)

    sizes = model.encoder, model.summary, model.nearest, data.views

    def files(paths: tuple[Path, ...]) -> list[_Entry]:
        return [entry((str(p), p.stat().st_mtime_ns, sizes), partial(of_file, p)) for p in paths]

    # Island 0 is the demo's, which stays unseen.
    islands = [
        entry((seed, data.island_points, sizes), partial(of_island, seed))
        for seed in range(1, data.islands + 1)
    ]
    groups = [
        [
            entry((s, model.templates), partial(of_phrases, s))
            for s in ((SOURCE_TEXT,), *recipe.styles)
        ],
        files(data.scenes) + islands,
        files(_photo_files(data.photos) if data.photos else ()),
        files(data.held_out),
    ]
    own = [item for group in groups for item in group][team.rank :: team.size]
    for index, item in enumerate(own):
        on_progress(Progress("Preparing scenes and prompts", index, len(own)))
        item.fill()
    team.wait()
    source, *texts = (item.read()["texts"] for item in groups[0])
    captures, photos, held_out = (
        [Scene(item.read(), team.device) for item in group] for group in groups[1:]
    )
    return Dataset(captures, photos, held_out, texts, source[0])


@dataclass(frozen=True)
class _Entry:
    path: Path
    make: Callable[[], Tensors]

    def fill(self) -> None:
        if not self.path.exists():
            arrays = {name: tensor.numpy() for name, tensor in self.make().items()}
            checkpoints.write(self.path, arrays, kind=_KIND, version=_VERSION, config={})

    def read(self) -> Tensors:
        self.fill()  # Another machine's share, where the folder is not shared.
        arrays, _ = checkpoints.read(self.path, kind=_KIND, version=_VERSION)
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _photo_files(folder: Path) -> tuple[Path, ...]:
    return tuple(sorted(p for p in folder.rglob("*") if p.suffix.lower() in pictures.SUFFIXES))
