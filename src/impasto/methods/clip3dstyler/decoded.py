"""The paper's result (section 3.3): novel views that the decoder draws from a restyled cloud."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from impasto.capture import Capture
from impasto.devices import choose_device, constant, mixed_precision, sent
from impasto.geometry.camera import Camera
from impasto.jit import THREADS, ahead
from impasto.methods.clip3dstyler.cloud import View
from impasto.methods.clip3dstyler.lifting import padded
from impasto.methods.clip3dstyler.network import Prompts
from impasto.methods.clip3dstyler.prepared import prepare
from impasto.methods.clip3dstyler.weights import open_model
from impasto.options import Options
from impasto.progress import OnProgress, ignore
from impasto.rendering.surface import BACKDROP, Color, Frame, Projection
from impasto.style import Style

_AT_ONCE = min(THREADS, 8)
"""Frames under way. One of 1080p holds over 100 MB."""


class Decoded:
    """One capture in one style. Cameras stand about `origin`, as the capture's do."""

    def __init__(
        self, capture: Capture, style: Style, options: Options, on_progress: OnProgress = ignore
    ) -> None:
        self.origin, self.device = capture.origin, choose_device(options.device)
        model = open_model(options.weights, self.device)
        prompts = Prompts.mixed([(model.read_prompt(text), w) for text, w in style.texts]).to(
            self.device
        )
        self.network = model.network
        self.prepared = prepare(capture, self.network.model, options, self.device, on_progress)
        with torch.no_grad(), mixed_precision(self.device):
            self.cloud = self.network.restyle([self.prepared.cloud], prompts)

    def decode(self, view: View) -> Tensor:
        """sRGB [3, H, W], on the device."""
        with torch.no_grad(), mixed_precision(self.device):
            return self.network.decode(self.cloud, [view.to(self.device)])[0]

    def frames(self, cameras: Iterable[Camera], *, backdrop: Color = BACKDROP) -> Iterator[Frame]:
        projector = self.prepared.projector

        def frame(camera: Camera) -> Frame:
            projection = projector.stage.surface.project(padded(camera))
            return as_frame(self.decode(projector.view(projection)), projection, camera, backdrop)

        # Views are projected on the CPU, and a GPU keeps up with many cores doing that.
        if self.device.type == "cpu":
            return map(frame, cameras)
        return ahead(frame, cameras, _AT_ONCE)


def as_frame(picture: Tensor, seen: Projection | Frame, camera: Camera, backdrop: Color) -> Frame:
    """A decoded picture [3, H, W] over the backdrop, without any padding."""
    shown = np.s_[: camera.height, : camera.width]
    coverage, behind = seen.coverage[shown], constant(backdrop, picture.device)[:, None, None]
    colors = behind.lerp(picture[:, *shown], sent(coverage, picture.device)).permute(1, 2, 0)
    return Frame(colors.contiguous().cpu().numpy(), coverage, seen.depth[shown])
