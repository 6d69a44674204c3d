"""The work on a capture that all styles share. It is kept for as long as the capture is."""

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import torch

from impasto.capture import Capture
from impasto.methods.clip3dstyler.architecture import Architecture
from impasto.methods.clip3dstyler.baking import Baker
from impasto.methods.clip3dstyler.lifting import Projector, lift, source_pictures
from impasto.methods.stage import choose_stage
from impasto.options import Options
from impasto.perception.encoder import load_encoder
from impasto.progress import OnProgress

_VIEWS = {"draft": 8, "normal": 16, "best": 32}
"""The most that are lifted from, and the most that are decoded and baked."""


class Prepared:
    def __init__(
        self,
        capture: Capture,
        model: Architecture,
        options: Options,
        device: torch.device,
        on_progress: OnProgress,
    ) -> None:
        self._rng = rng = np.random.default_rng(options.seed)
        layout, most = capture.layout(options), _VIEWS[options.quality]
        stage = choose_stage(capture, options, rng, views=most)
        self._colors = capture.colors[stage.surface.rows]
        self.projector = projector = Projector.from_stage(stage, model.nearest)
        self.views = projector.stage_views()
        sources = list(source_pictures(capture, layout, projector, self.views, most))
        encoder = load_encoder(model.encoder, device)
        cloud = lift(capture, layout, projector, sources, encoder, model.summary, rng, on_progress)
        self.cloud = cloud.to(device)

    @cached_property
    def baker(self) -> Baker:
        stage = self.projector.stage
        return Baker(stage.surface.positions, self._colors, stage.pixel, self.views, self._rng)


_LATEST: WeakKeyDictionary[Capture, tuple[object, Prepared]] = WeakKeyDictionary()


def prepare(
    capture: Capture,
    model: Architecture,
    options: Options,
    device: torch.device,
    on_progress: OnProgress,
) -> Prepared:
    views = options.seed, options.quality, options.up, options.subject, options.stroke_size
    key = model.encoder, model.nearest, model.summary, device, views
    if capture not in _LATEST or _LATEST[capture][0] != key:
        _LATEST[capture] = key, Prepared(capture, model, options, device, on_progress)
    return _LATEST[capture][1]
