"""Writing a capture: where it may go, and what has to change on the way."""

from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from impasto import formats
from impasto.arrays import F64
from impasto.errors import InputError
from impasto.formats.scene import ORIGIN, Origin
from impasto.geometry.points import Points
from impasto.progress import OnProgress, Progress

if TYPE_CHECKING:
    from impasto.capture import Capture


def check_destination(path: Path, source: Path | None, *, scene: bool, recenter: bool) -> None:
    if scene and path.suffix.lower() == ".glb":
        return
    formats.check_target(path, source)
    if recenter and path.suffix.lower() in (".las", ".laz", ".glb", ".gltf"):
        raise InputError(f"--recenter: {path.name} has an origin of its own. Write a .ply file.")


def export(capture: "Capture", path: Path, recenter: bool, on_progress: OnProgress) -> list[str]:
    """Returns notes for the user."""
    source, done = copy(capture.source), 0
    shift = 0 - capture.origin.round() * recenter
    words = " ".join(f"{part:.0f}" for part in shift)
    notes = [f"{path.name} is shifted by {words}. Subtract that to put it back."] * recenter
    if capture.scene and path.suffix.lower() == ".glb":
        on_progress(Progress("Meshing", 0, 1))
        return _as_mesh(capture, path, shift) + notes
    if recenter and (crs := source.summary.crs):
        source.summary = replace(source.summary, crs=f"{crs}, shifted by {words}")

    def edit(chunk: Points) -> Points:
        nonlocal done
        on_progress(Progress("Writing", done, max(source.summary.count, done + len(chunk))))
        done, chunk = done + len(chunk), capture.edit(chunk)
        return replace(chunk, positions=chunk.positions + shift) if recenter else chunk

    return source.write(path, edit, moves=capture.moves or recenter) + notes


def _as_mesh(capture: "Capture", path: Path, shift: F64) -> list[str]:
    from impasto.formats.meshes.poisson import write_glb

    assert capture.scene
    whole = capture.points()
    points = Points(whole.positions - capture.origin, whole.colors)
    solid, z_up = whole.fields[ORIGIN] != Origin.SKY, bool(capture.scene.up[2] > 0.9)
    return write_glb(path, points[solid], capture.photos, capture.origin + shift, z_up=z_up)
