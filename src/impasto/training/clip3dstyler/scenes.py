"""Training scenes, with their features and projections made once, and windows drawn from them."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.capture import Capture
from impasto.devices import sent
from impasto.methods.clip3dstyler.architecture import LARGEST_STEP, STRIDE, Architecture
from impasto.methods.clip3dstyler.charts import Charts
from impasto.methods.clip3dstyler.cloud import FeatureCloud, View
from impasto.methods.clip3dstyler.lifting import Projector, flat_cloud, lift, source_pictures
from impasto.methods.stage import choose_stage
from impasto.options import Options
from impasto.perception.content import Windows
from impasto.perception.encoder import Encoder
from impasto.perception.guide import Guide
from impasto.progress import ignore
from impasto.sparse import Sparse

Tensors = dict[str, Tensor]
_PHOTO_SIDES = (384, 608)
_GRID = 8


@dataclass(frozen=True, eq=False)
class Window:
    """Part of a view, with the points that it shows."""

    cloud: FeatureCloud
    view: View
    picture: Tensor
    """[3, S, S], the ground truth."""
    embedding: Tensor
    """[D], the guide's, of the whole view."""
    contrast: Tensor
    """The usual spread of luminance in the scene, as the content measure takes it."""


class Scene:
    """Made from the tensors of `capture_tensors` or `photo_tensors`."""

    def __init__(self, tensors: Tensors, device: torch.device) -> None:
        self._coverages = {name: tensor for name, tensor in tensors.items() if "coverage" in name}
        self.tensors = tensors = {name: tensor.to(device) for name, tensor in tensors.items()}
        self.device, self.flat = device, "places" not in tensors
        self.views = len(tensors["embeddings"])
        self.pictures = [tensors[f"{index}.picture"] for index in range(self.views)]
        self.side = min(min(picture.shape[1:]) for picture in self.pictures)
        self._chances: dict[tuple[int, int], Tensor] = {}

    def draw(self, index: int, side: int, rng: np.random.Generator) -> Window:
        """A window on the surface, with the pattern shifted and skewed over it afresh."""
        chances = self._on_surface(index, side)
        place = int(torch.searchsorted(chances.flatten(), rng.random() * float(chances[-1, -1])))
        top, left = divmod(min(place, chances.numel() - 1), chances.shape[1])
        window = self.window(index, top * _GRID, left * _GRID, side)
        skew = np.diag([rng.choice((-1, 1)), 1]) * np.exp(rng.uniform(-0.15, 0.2))
        if self.flat:  # As a wall or a floor would be foreshortened.
            skew = skew @ (np.diag(np.exp(rng.exponential(0.1, 2))) + rng.normal(0, 0.08, (2, 2)))
        motion = sent(np.vstack([skew, rng.uniform(0, 5000, 2)]).astype(np.float32), self.device)
        charts = window.cloud.charts
        moved = replace(charts, places=charts.places @ motion[:2] + motion[2])
        return replace(window, cloud=replace(window.cloud, charts=moved))

    def window(self, index: int, top: int, left: int, side: int) -> Window:
        stored, rows, columns = self.tensors, slice(top, top + side), slice(left, left + side)
        if self.flat:
            small = (slice(s.start // STRIDE, s.stop // STRIDE) for s in (rows, columns))
            features = stored["features"][tuple(small)].flatten(0, 1)
            tones = stored["tones"][rows, columns].float().flatten(0, 1)
            charts, view = _flat(side, self.device)
            cloud = FeatureCloud(features, stored["summary"], tones, charts)
        else:
            cloud, view = self._cloud, self._view(index).window(top, left, side)
            if self.device.type == "cpu":  # A GPU is quicker to do all than to wait for a count.
                cloud, view = cloud.visible(view)
        picture = self.pictures[index][:, rows, columns] / 255
        return Window(cloud, view, picture, stored["embeddings"][index], stored["contrast"])

    @cached_property
    def _cloud(self) -> FeatureCloud:
        stored = self.tensors
        charts = Charts(stored["places"], stored["shares"])
        return FeatureCloud(stored["features"], stored["summary"], stored["tones"], charts)

    def _view(self, index: int) -> View:
        stored = self.tensors
        coarse, fine = (
            Sparse(stored[f"{index}.{name}.columns"], stored[f"{index}.{name}.weights"], len(rows))
            for name, rows in (("coarse", stored["features"]), ("fine", stored["tones"]))
        )
        return View(coarse, fine, stored[f"{index}.coverage"])

    def _on_surface(self, index: int, side: int) -> Tensor:
        """The running sum of each window's chance, on a grid of their top left corners."""
        if (index, side) not in self._chances:
            whole = torch.ones(self.pictures[index].shape[1:])
            coverage = F.avg_pool2d(self._coverages.get(f"{index}.coverage", whole)[None], _GRID)
            chances = F.avg_pool2d(coverage, side // _GRID, 1)[0].double() ** 6 + 1e-12
            self._chances[index, side] = chances.flatten().cumsum(0).view_as(chances)
        return self._chances[index, side]


@cache
def _flat(side: int, device: torch.device) -> tuple[Charts, View]:
    return Charts.flat(side, side).to(device), View.flat(side, side).to(device)


def capture_tensors(
    capture: Capture, model: Architecture, most: int, encoder: Encoder, guide: Guide
) -> Tensors:
    rng, options = np.random.default_rng(0), Options()
    layout = capture.layout(options)
    projector = Projector.from_stage(choose_stage(capture, options, rng), model.nearest)
    sources = list(source_pictures(capture, layout, projector, projector.stage_views(), most))
    cloud = lift(capture, layout, projector, sources, encoder, model.summary, rng, ignore)
    tensors = {"features": cloud.features, "summary": cloud.summary, "tones": cloud.tones}
    tensors |= {"places": cloud.charts.places, "shares": cloud.charts.weights}
    for index, (view, _) in enumerate(sources):
        tensors[f"{index}.coverage"] = view.coverage
        for name, matrix in ("coarse", view.coarse), ("fine", view.fine):
            tensors[f"{index}.{name}.columns"] = matrix.columns
            tensors[f"{index}.{name}.weights"] = matrix.weights
    return tensors | _ground_truth([(p, view.coverage) for view, p in sources], guide)


def photo_tensors(
    photo: Tensor, model: Architecture, encoder: Encoder, guide: Guide, rng: np.random.Generator
) -> Tensors:
    """`photo` is [3, H, W]. It takes a random size, since captures are not all equally sharp."""
    scale = rng.uniform(*_PHOTO_SIDES) / min(photo.shape[1:])
    height, width = (
        min(round(side * scale / LARGEST_STEP), 32) * LARGEST_STEP for side in photo.shape[1:]
    )
    photo = F.interpolate(photo[None], (height, width), mode="bilinear", antialias=True)[0]
    cloud = flat_cloud(photo, encoder, model, rng)
    return {
        "features": cloud.features.unflatten(0, (height // STRIDE, -1)),
        "summary": cloud.summary,
        "tones": cloud.tones.unflatten(0, (height, width)).half(),
    } | _ground_truth([(photo, torch.ones(height, width))], guide)


@torch.no_grad()
def _ground_truth(views: list[tuple[Tensor, Tensor]], guide: Guide) -> Tensors:
    tensors, embeddings, spreads, areas = {}, [], 0.0, 1e-9
    for index, (picture, coverage) in enumerate(views):
        tensors[f"{index}.picture"] = (picture * 255).round().clamp(0, 255).byte()
        embeddings.append(guide.embed_pictures(resized(picture[None], guide).to(guide.device))[0])
        spread = Windows.compare(picture[None], picture[None], shrink=4).spreads
        solid = F.adaptive_avg_pool2d(coverage[None], (spread.shape[1], spread.shape[2]))
        spreads, areas = spreads + float((spread * solid).sum()), areas + float(solid.sum())
    contrast = torch.tensor(max(spreads / areas, 0.01))
    return tensors | {"embeddings": torch.stack(embeddings).cpu(), "contrast": contrast}


def resized(pictures: Tensor, guide: Guide, side: int | None = None) -> Tensor:
    size = (side or guide.full_size,) * 2
    result: Tensor = F.interpolate(pictures, size, mode="bilinear", antialias=True)
    return result
