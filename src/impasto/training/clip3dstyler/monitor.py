"""What a run shows of itself: TensorBoard curves, sample sheets, and the model so far."""

from pathlib import Path

import torch

from impasto.arrays import U8
from impasto.devices import mixed_precision
from impasto.formats.pictures import write_picture
from impasto.methods.clip3dstyler.lifting import over_backdrop
from impasto.methods.clip3dstyler.weights import Model
from impasto.rendering.sheet import contact_sheet
from impasto.training.clip3dstyler.dataset import Dataset
from impasto.training.clip3dstyler.recipe import Recipe

_SIDE, _MOST_STYLES = 288, 47


def weights_path(recipe: Recipe) -> Path:
    return recipe.output / "weights.safetensors"


class Monitor:
    def __init__(self, recipe: Recipe, model: Model, dataset: Dataset) -> None:
        from torch.utils.tensorboard import SummaryWriter

        self.recipe, self.model = recipe, model
        self.scenes = dataset.held_out or dataset.captures or dataset.photos
        self.writer = SummaryWriter(str(recipe.output / "curves"))

    def record(self, entry: dict[str, float], *, styled: bool) -> None:
        step, stage = int(entry["step"]), "style" if styled else "decoder"
        self.model.save(weights_path(self.recipe))
        for name, value in entry.items():
            if name != "step":
                self.writer.add_scalar(f"{stage}/{name}", value, step)
        picture = self._sheet(step, styled)
        write_picture(self.recipe.output / "sheets" / f"{step:07}.jpg", picture)
        self.writer.add_image("samples", picture[::2, ::2], step, dataformats="HWC")
        self.writer.flush()

    def close(self) -> None:
        self.writer.close()

    @torch.no_grad()
    def _sheet(self, step: int, styled: bool) -> U8:
        """The middle of one view in each style. The scenes take turns."""
        network, known = self.model.network, self.model.repertoire
        device = network.feature_scale.device
        scene = self.scenes[step // self.recipe.save_every % len(self.scenes)]
        side = min(_SIDE, scene.side)
        top, left = ((length - side) // 16 * 8 for length in scene.pictures[0].shape[1:])
        window = scene.window(0, top, left, side)
        cloud, view = window.cloud, window.view
        tiles = [("Original", window.picture)]
        for name in [style[0] for style in self.recipe.styles[:_MOST_STYLES]] if styled else [""]:
            prompts = known.known(name)
            with mixed_precision(device, self.recipe.precision == "mixed"):
                picture = network([cloud], [view], prompts.to(device) if prompts else None)[0]
            tiles.append((name or "Decoded", over_backdrop(picture, view.coverage)))
        return contact_sheet(
            [(name, (255 * p).round().byte().permute(1, 2, 0).cpu().numpy()) for name, p in tiles],
            7,
        )
