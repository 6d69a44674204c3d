"""Building the feature cloud (section 3.1): the encoder's maps, carried back on to the points."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from impasto.capture import Capture
from impasto.geometry.camera import Camera
from impasto.geometry.neighbors import Finder
from impasto.jit import mapped
from impasto.methods.clip3dstyler.architecture import LARGEST_STEP, STRIDE, Architecture
from impasto.methods.clip3dstyler.charts import Charts
from impasto.methods.clip3dstyler.cloud import FeatureCloud, View, as_tones, summarize
from impasto.methods.clip3dstyler.zbuffer import project_nearest
from impasto.methods.stage import Stage
from impasto.perception.encoder import Encoder
from impasto.progress import OnProgress, Progress
from impasto.rendering.layout import Layout
from impasto.rendering.points import PointSurface
from impasto.rendering.surface import Projection
from impasto.restyled import Restyled
from impasto.sparse import Sparse

BACKDROP = 0.5
_LONGEST_SIDE = 1024


@dataclass(frozen=True, eq=False)
class Projector:
    """Makes the view of a feature cloud from any camera."""

    stage: Stage
    points: PointSurface
    """Those that carry features."""
    nearest: int

    @classmethod
    def from_stage(cls, stage: Stage, nearest: int) -> "Projector":
        points = PointSurface.from_positions(stage.surface.positions, cell=STRIDE * stage.pixel)
        return cls(stage, points, nearest)

    def view(self, projection: Projection, near: float = 0.0) -> View:
        camera = projection.camera
        small = camera.resized(camera.width // STRIDE, camera.height // STRIDE)
        points = self.points
        coarse = project_nearest(points.positions, points.radii, small, self.nearest, near=near)
        samples, weights = (
            torch.from_numpy(array).flatten(0, 1)
            for array in (projection.samples, projection.weights)
        )
        fine = Sparse(samples, weights, len(self.stage.surface.rows))
        return View(coarse, fine, torch.from_numpy(projection.coverage))

    def stage_views(self) -> list[View]:
        views = self.stage.views
        return mapped(
            lambda n: self.view(views.projections[n], views.nears[n]), range(len(views.nears))
        )


def source_pictures(
    capture: Capture, layout: Layout, projector: Projector, views: list[View], most: int
) -> Iterator[tuple[View, Tensor]]:
    """Up to `most` views with their pictures [3, H, W]: photos, or else `views` rendered."""
    stage, photos = projector.stage, () if isinstance(capture, Restyled) else capture.photos
    if not photos:
        colors = torch.from_numpy(capture.colors[stage.surface.rows])
        for view in views[:most]:
            picture = (view.fine @ colors).T.unflatten(1, view.coverage.shape)
            yield view, over_backdrop(picture, view.coverage)
        return
    focal = layout.camera(0, (512, 512)).fx * layout.pixel / stage.pixel
    for index in np.unique(np.linspace(0, len(photos) - 1, most).round().astype(int)):
        camera = _at_focal_length(photos[index].camera, focal)
        picture = torch.tensor(photos[index].read()).permute(2, 0, 1)[None] / 255
        size = camera.height, camera.width
        picture = F.interpolate(picture, size, mode="bilinear", antialias=True)[0]
        yield projector.view(stage.surface.project(camera)), picture


def lift(
    capture: Capture,
    layout: Layout,
    projector: Projector,
    sources: list[tuple[View, Tensor]],
    encoder: Encoder,
    summary: int,
    rng: np.random.Generator,
    on_progress: OnProgress,
) -> FeatureCloud:
    """Each point takes the mean of the features that it lies under, in all the sources."""
    stage, positions = projector.stage, projector.points.positions
    sums = torch.zeros(0)
    for index, (view, picture) in enumerate(sources):
        on_progress(Progress("Lifting features", index, len(sources)))
        features = F.pad(encode(encoder, picture).flatten(0, 1).float(), (0, 1), value=1)
        matrix, points = view.coarse.compacted()
        sums = sums if index else features.new_zeros(len(positions), features.shape[1])
        sums.index_add_(0, points, matrix.reused().transposed(features))
    features = (sums[:, :-1] / sums[:, -1:].clamp_min(1e-9)).half()
    seen = (sums[:, -1] > 0.02).numpy()
    if seen.any() and not seen.all():
        nearest = Finder(positions[seen]).nearest(positions[~seen], 1, slack=1)[1][:, 0]
        features[~seen] = features[np.flatnonzero(seen)[nearest]]

    colors = torch.from_numpy(capture.colors[stage.surface.rows])
    toured = stage.views.projections[: stage.views.toured]
    shown = np.concatenate(
        [view.samples[::4, ::4, 0][view.coverage[::4, ::4] > 0] for view in toured]
    )
    tones = as_tones(colors, colors[shown] if len(shown) else colors)
    charts = Charts.on_surface(stage.surface.positions, layout, stage.pixel, rng)
    return FeatureCloud(features, summarize(features, summary, rng), tones, charts)


def flat_cloud(
    picture: Tensor, encoder: Encoder, model: Architecture, rng: np.random.Generator
) -> FeatureCloud:
    """A picture [3, H, W] as a cloud with a point at each pixel, to be seen by `View.flat`."""
    features, colors = encode(encoder, picture).flatten(0, 1).half(), picture.flatten(1).T
    summary = summarize(features, model.summary, rng)
    return FeatureCloud(
        features, summary, as_tones(colors, colors), Charts.flat(*picture.shape[1:])
    )


@torch.no_grad()
def encode(encoder: Encoder, picture: Tensor) -> Tensor:
    """[3, H, W] to [H / STRIDE, W / STRIDE, C], on the CPU."""
    return encoder(picture[None].to(encoder.device), 3)[-1][0].permute(1, 2, 0).cpu()


def over_backdrop(pictures: Tensor, coverage: Tensor) -> Tensor:
    return (pictures - BACKDROP) * coverage + BACKDROP


def padded(camera: Camera) -> Camera:
    """With more pixels to the right and below, up to sides that a decoder can halve."""
    width, height = (side + -side % LARGEST_STEP for side in (camera.width, camera.height))
    return replace(camera, width=width, height=height)


def _at_focal_length(camera: Camera, focal: float) -> Camera:
    """Resized so that things are about as large as in the views that will be decoded."""
    scale = min(focal / camera.fx, _LONGEST_SIDE / max(camera.width, camera.height))
    width, height = (
        max(round(side * scale / LARGEST_STEP), 1) * LARGEST_STEP
        for side in (camera.width, camera.height)
    )
    return camera.resized(width, height)
