"""A 3D capture: its file, a bounded sample of it, and the ways to look at it."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np

from impasto import formats
from impasto.arrays import F32, F64, Mask
from impasto.errors import InputError
from impasto.formats.meshes.poisson import write_glb
from impasto.formats.photos import Photo
from impasto.formats.scene import ORIGIN, Origin, Scene
from impasto.geometry.camera import Camera
from impasto.geometry.points import RADIUS, Points
from impasto.options import Viewing
from impasto.outputs import check_outputs
from impasto.progress import OnProgress, Progress, ignore
from impasto.rendering.clearing import estimate_splat_orbit
from impasto.rendering.gaussians import GaussianSurface
from impasto.rendering.layout import Layout
from impasto.rendering.orbit import estimate_orbit
from impasto.rendering.points import PointSurface
from impasto.rendering.shading import stand_in_colors
from impasto.rendering.surface import BACKDROP, Color, Frame, Surface
from impasto.rendering.trail import follow
from impasto.rendering.upright import axis_vector
from impasto.restyling.restyling import Restyling

SAMPLE_SIZE = 2_000_000
"""Fits and pictures use at most this many points. Files of any size are streamed."""


def check_destination(path: Path, source: Path | None, *, scene: bool, recenter: bool) -> None:
    if scene and path.suffix.lower() == ".glb":
        return
    formats.check_target(path, source)
    if recenter and path.suffix.lower() in (".las", ".laz", ".glb", ".gltf"):
        raise InputError(f"--recenter: {path.name} has an origin of its own. Write a .ply file.")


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

    @property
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
        return self._colored(self._edit(self.source.sample))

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
        return Points.concatenate([self._edit(chunk) for chunk in self.source.chunks()])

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
        path, source, done = Path(path), copy(self.source), 0
        check_destination(path, source.path, scene=bool(self.scene), recenter=recenter)
        check_outputs([path], inputs=self.files, overwrite=overwrite)
        shift = 0 - self.origin.round() * recenter
        words = " ".join(f"{part:.0f}" for part in shift)
        notes = [f"{path.name} is shifted by {words}. Subtract that to put it back."] * recenter
        if self.scene and path.suffix.lower() == ".glb":
            on_progress(Progress("Meshing", 0, 1))
            whole = self.points()
            points = Points(whole.positions - self.origin, whole.colors)[
                whole.fields[ORIGIN] != Origin.SKY
            ]
            place, z_up = self.origin + shift, bool(self.scene.up[2] > 0.9)
            return write_glb(path, points, self.photos, place, z_up=z_up) + notes
        if recenter and (crs := source.summary.crs):
            source.summary = replace(source.summary, crs=f"{crs}, shifted by {words}")

        def edit(chunk: Points) -> Points:
            nonlocal done
            on_progress(Progress("Writing", done, max(source.summary.count, done + len(chunk))))
            done, chunk = done + len(chunk), self._edit(chunk)
            return replace(chunk, positions=chunk.positions + shift) if recenter else chunk

        return source.write(path, edit, moves=self._moves or recenter) + notes

    def part(self, keep: Callable[[F64], Mask]) -> "Capture":
        """The points that `keep` picks by their positions about the origin, read afresh."""
        count, sample = self.source.summary.finite_count, self.sample
        chunks = [sample] if len(sample) == count else map(self._edit, self.source.chunks())
        share = SAMPLE_SIZE / max(keep(sample.positions - self.origin).mean() * count, 1)
        parts, rng = [], np.random.default_rng(0)
        for chunk in chunks:
            rows = keep(chunk.positions - self.origin) & (rng.random(len(chunk)) < share)
            parts.append(replace(self._colored(chunk), normals=None, fields={})[rows])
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
    def _moves(self) -> bool:
        return False

    def _edit(self, points: Points) -> Points:
        """Points of the file, as this capture has them."""
        return points

    def _colored(self, points: Points) -> Points:
        return points if points.colors is not None else replace(points, colors=self._grey(points))

    @cached_property
    def _grey(self) -> Callable[[Points], F32]:
        return stand_in_colors(self._edit(self.source.sample), self.origin)


class Restyled(Capture):
    """A capture with a restyling applied. Points are restyled only as they are read or saved."""

    def __init__(self, original: Capture, restyling: Restyling, strength: float = 1.0) -> None:
        super().__init__(original.source, original.scene)
        self.original, self.restyling, self.strength = original, restyling, strength

    @property
    def has_color(self) -> bool:
        return self.original.has_color or self._recolors

    @cached_property
    def origin(self) -> F64:
        return self.original.origin

    @cached_property
    def surface(self) -> Surface:
        return self.coarse_surface(0.0) if self.restyling.warp else self.original.surface

    def layout(self, viewing: Viewing) -> Layout:
        """The original's, since new colours would mislead the estimate of up."""
        layout = self.original.layout(viewing)
        return layout.framing(self.positions, self.colors) if self.restyling.warp else layout

    @property
    def _recolors(self) -> bool:
        return self.strength > 0 and bool(self.restyling.color_map or self.restyling.field)

    @property
    def _moves(self) -> bool:
        return self.original._moves or (self.strength > 0 and bool(self.restyling.warp))

    def _edit(self, points: Points) -> Points:
        points = self.original._edit(points)
        if self._recolors:
            points = self.original._colored(points)
        return self.restyling.apply(points, self.strength)
