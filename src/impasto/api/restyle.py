"""Fitting a style to a capture, and applying one that was fitted before."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from impasto.api import show
from impasto.api.inputs import (
    CaptureInput,
    PathInput,
    PictureInput,
    files_of,
    is_photographed,
    load,
)
from impasto.api.mixtures import Mixture, load_style, weighted
from impasto.capture import Capture
from impasto.errors import InputError
from impasto.export import check_destination
from impasto.formats import pictures
from impasto.geometry.region import Region
from impasto.methods import Method
from impasto.options import Finish, Options, Viewing
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, ignore
from impasto.restyled import Restyled
from impasto.restyling.restyling import Restyling
from impasto.selection import Selection


def stylize(
    capture: CaptureInput,
    *,
    text: Mixture[str] = None,
    image: Mixture[PictureInput] = None,
    cloud: Mixture[CaptureInput] = None,
    output: PathInput | None = None,
    preview: PathInput | None = None,
    video: PathInput | None = None,
    save_restyling: PathInput | None = None,
    recenter: bool = False,
    overwrite: bool = False,
    start: Restyling | None = None,
    on_progress: OnProgress = ignore,
    **options: Any,
) -> Restyled:
    """Restyle a capture from words, a picture or another scan.

    Each kind of style is one, a list, or weighted: a dictionary or a list of (style, weight).
    `options` are the fields of `Options`. Files are written only where they are named; the result
    can also be saved later. `start` is an earlier restyling of this capture to carry on from.
    """
    chosen = Options(**options)
    outputs = _Outputs.from_names(recenter, output, preview, video, save_restyling)
    files = files_of(*(part for part, _ in weighted(image) + weighted(cloud)))
    outputs.check(capture, files + files_of(chosen.weights, chosen.psnet.branches), overwrite)
    style = load_style(text, image, cloud)
    name = chosen.method or style.method
    style.check_for(name, chosen)
    capture, selection = _opened(capture, chosen, on_progress)
    method: Method = import_module(f"impasto.methods.{name}").fit
    restyling = method(capture, style, chosen, start=start, on_progress=on_progress)
    result = Restyled(capture, restyling, chosen, selection)
    names = [words for words, _ in style.texts]
    names += [path.name for path in files_of(*(part for part, _ in weighted(image)))]
    names += [Path(scan.name).name for scan, _ in style.clouds if scan.files]
    outputs.write(result, chosen, " + ".join(names) or "After", on_progress)
    return result


def apply(
    restyling: Restyling | PathInput,
    capture: CaptureInput,
    *,
    output: PathInput | None = None,
    preview: PathInput | None = None,
    video: PathInput | None = None,
    recenter: bool = False,
    overwrite: bool = False,
    on_progress: OnProgress = ignore,
    **options: Any,
) -> Restyled:
    """Put a fitted restyling on the same capture, or on any other scan in the same coordinates.

    `options` are the fields of `Finish`.
    """
    finish = Finish(**options)
    outputs = _Outputs.from_names(recenter, output, preview, video, None)
    outputs.check(capture, files_of(restyling), overwrite)
    if not isinstance(restyling, Restyling):
        restyling = Restyling.load(restyling)
    capture, selection = _opened(capture, finish, on_progress)
    _check_overlap(restyling, capture)
    result = Restyled(capture, restyling, finish, selection)
    outputs.write(result, finish, "After", on_progress)
    return result


def _opened(
    capture: CaptureInput, finish: Finish, on_progress: OnProgress
) -> tuple[Capture, Selection | None]:
    """A region that is misspelt or empty is refused here, before any fit."""
    region = None if finish.region is None else Region.parse(finish.region)
    capture = load(capture, on_progress=on_progress)
    return capture, Selection(capture, region, finish.region_edge) if region else None


def _check_overlap(restyling: Restyling, capture: Capture) -> None:
    """Strokes and warps belong to a place. Elsewhere they would quietly leave a mere tint."""
    positions = capture.sample.positions
    local = (positions[:: len(positions) // 100_000 + 1] - restyling.origin).astype(np.float32)
    if not restyling.reaches(local).any():
        raise InputError(
            f"{capture.name}: lies nowhere near the capture that this restyling was fitted on. "
            "Give a scan in the same coordinates, or run stylize on this one."
        )


@dataclass(frozen=True)
class _Outputs:
    recenter: bool
    capture: Path | None
    preview: Path | None
    video: Path | None
    restyling: Path | None

    @classmethod
    def from_names(cls, recenter: bool, *names: PathInput | None) -> "_Outputs":
        return cls(recenter, *(None if name is None else Path(name) for name in names))

    def check(self, capture: CaptureInput, others: list[Path], overwrite: bool) -> None:
        own, paths = files_of(capture), (self.capture, self.preview, self.video, self.restyling)
        check_outputs(filter(None, paths), inputs=own + others, overwrite=overwrite)
        if self.capture:
            source, photos = own[0] if own else None, is_photographed(capture)
            check_destination(self.capture, source, scene=photos, recenter=self.recenter)
        if self.preview:
            show.check_suffix(self.preview, pictures.SUFFIXES)
        if self.video:
            show.check_suffix(self.video, (".mp4",))

    def write(
        self, result: Restyled, viewing: Viewing, caption: str, on_progress: OnProgress
    ) -> None:
        if self.restyling:
            result.restyling.save(self.restyling, overwrite=True)
        if self.capture:
            result.notes += result.save(
                self.capture, recenter=self.recenter, overwrite=True, on_progress=on_progress
            )
        if self.preview:
            show.write_preview(self.preview, [(caption, result)], viewing)
        if self.video:
            up, subject = viewing.up, viewing.subject
            show.render(
                result, self.video, up=up, subject=subject, overwrite=True, on_progress=on_progress
            )
