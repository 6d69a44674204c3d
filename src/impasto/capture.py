"""A 3D capture: its file, a bounded sample of it, and the ways to look at it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from impasto import formats
from impasto.arrays import F32, F64, Mask
from impasto.errors import InputError
from impasto.export import check_destination, export
from impasto.formats.photos import Photo
from impasto.formats.scene import Scene
from impasto.geometry.camera import Camera
from impasto.geometry.points import RADIUS, Points
from impasto.options import Viewing
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, ignore
from impasto.rendering.clearing import estimate_splat_orbit
from impasto.rendering.gaussians import GaussianSurface
from impasto.rendering.layout import Layout
from impasto.rendering.orbit import estimate_orbit
from impasto.rendering.points import PointSurface
from impasto.rendering.shading import stand_in_colors
from impasto.rendering.surface import BACKDROP, Color, Frame, Surface
from impasto.rendering.trail import follow
from impasto.rendering.upright import axis_vector

SAMPLE_SIZE = 2_000_000
"""Fits and pictures use at most this many points. Files of any size are streamed."""


class Capture:
    def __init__(self, source: formats.Source, scene: Scene | None = None) -> None:
        self.source, self.scene = source, scene
        self.notes: list[str] = list(scene.notes) if scene else []
        """What the user should know of how it was made, and of how a verb wrote it."""
        self._layouts: dict[Viewing, Layout] = {}
        if (source.summary.low == source.summary.high).all():
            raise InputError(
                f"{self.name}: all its points are at one place. Give a capture that has a shape."
            )

    @cached_property
    def name(self) -> str:
        return str(self.scene.folder if self.scene else self.source.path or "the array")

    @property
    def files(self) -> list[Path]:
        """What it is read from, which no output may replace."""
        return self.scene.files if self.scene else list(filter(None, [self.source.path]))

    @property
    def has_color(self) -> bool:
        return self.source.summary.has_color

    @cached_property
    def origin(self) -> F64:
        """[3], a point in the midst of the capture, about which float32 is precise enough."""
        positions = self.source.sample.positions
        return np.asarray(np.median(positions[:: len(positions) // 50_000 + 1], axis=0))

    @cached_property
    def sample(self) -> Points:
        """Finite points, with stand-in colours if the file has none."""
        return self.colored(self.edited_sample)

    @cached_property
    def positions(self) -> F32:
        """[N, 3], the sample about the origin."""
        return (self.sample.positions - self.origin).astype(np.float32)

    @property
    def colors(self) -> F32:
        """[N, 3], the sample's."""
        assert self.sample.colors is not None
        return self.sample.colors

    @cached_property
    def photos(self) -> tuple[Photo, ...]:
        """Those of a reconstructed scene, with their cameras about the origin."""
        photos = self.scene.photos if self.scene else ()
        return tuple(replace(p, camera=p.camera.translated(-self.origin)) for p in photos)

    @cached_property
    def surface(self) -> Surface:
        """At full detail, for pictures."""
        return self.coarse_surface(0.0)

    def coarse_surface(self, cell: float) -> Surface:
        """With about one sample in each cube of side `cell`."""
        if self.sample.gaussians is not None:  # None can be left out, since each is see-through.
            return GaussianSurface.from_gaussians(self.positions, self.sample.gaussians)
        return PointSurface.from_positions(self.positions, cell=cell, radii=self._radii)

    def layout(self, viewing: Viewing) -> Layout:
        viewing = Viewing(up=viewing.up, subject=viewing.subject)
        if viewing not in self._layouts:
            self._layouts[viewing] = self._estimate_layout(viewing)
        return self._layouts[viewing]

    def frames(self, cameras: Iterable[Camera], *, backdrop: Color = BACKDROP) -> Iterator[Frame]:
        """The view from each camera. Cameras stand in the frame of `positions`."""
        colors = self.colors[self.surface.rows]
        return (self.surface.render(camera, colors, backdrop=backdrop) for camera in cameras)

    def points(self) -> Points:
        """Every row of the capture, in memory and in the file's order."""
        return Points.concatenate([self.edit(chunk) for chunk in self.source.chunks()])

    def save(
        self,
        path: str | PathLike[str],
        *,
        recenter: bool = False,
        overwrite: bool = False,
        on_progress: OnProgress = ignore,
    ) -> list[str]:
        """Write its own format, PLY, LAS or LAZ; or a scene as a GLB mesh.

        Returns notes on what had to change in form, and on how far `recenter` has moved it.
        """
        check_destination(Path(path), self.source.path, scene=bool(self.scene), recenter=recenter)
        check_outputs([Path(path)], inputs=self.files, overwrite=overwrite)
        return export(self, Path(path), recenter, on_progress)

    def part(self, keep: Callable[[F64], Mask]) -> "Capture":
        """The points that `keep` picks by their positions about the origin, read afresh."""
        count, sample = self.source.summary.finite_count, self.sample
        chunks = [sample] if len(sample) == count else map(self.edit, self.source.chunks())
        share = SAMPLE_SIZE / max(keep(sample.positions - self.origin).mean() * count, 1)
        parts, rng = [], np.random.default_rng(0)
        for chunk in chunks:
            rows = keep(chunk.positions - self.origin) & (rng.random(len(chunk)) < share)
            parts.append(replace(self.colored(chunk), normals=None, fields={})[rows])
        part = Capture(formats.from_points(Points.concatenate(parts), sample_size=SAMPLE_SIZE))
        part.origin = self.origin
        return part

    def _estimate_layout(self, viewing: Viewing) -> Layout:
        if (shapes := self.sample.gaussians) is not None:
            return estimate_splat_orbit(self.positions, self.colors, shapes, viewing)
        if not self.scene:
            return estimate_orbit(self.positions, self.colors, viewing)
        if viewing.subject:
            raise InputError(f"--subject: {self.name} is seen from its photos. Leave it out.")
        up = axis_vector(viewing.up) if viewing.up else self.scene.up
        spacing = 0.0 if self._radii is None else float(np.median(self._radii))
        return follow([photo.camera for photo in self.photos], self.scene.distances, up, spacing)

    @cached_property
    def _radii(self) -> F32 | None:
        """[N], where the file gives them; wider where the sample has left points out."""
        radii = self.source.sample.fields.get(RADIUS)
        if radii is None or radii.ndim != 1 or not (np.isfinite(radii) & (radii > 0)).all():
            return None
        thinned = self.source.summary.finite_count / len(radii)
        return np.asarray(radii * (2 * thinned - 1) ** 0.5, np.float32)

    @property
    def moves(self) -> bool:
        """Whether `edit` changes positions."""
        return False

    def edit(self, points: Points) -> Points:
        """Points of the file, as this capture has them."""
        return points

    @property
    def edited_sample(self) -> Points:
        """The file's sample, as `edit` would give it."""
        return self.source.sample

    def colored(self, points: Points) -> Points:
        """With stand-in colours if they have none."""
        return points if points.colors is not None else replace(points, colors=self._grey(points))

    @cached_property
    def _grey(self) -> Callable[[Points], F32]:
        return stand_in_colors(self.edited_sample, self.origin)
