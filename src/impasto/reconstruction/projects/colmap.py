"""COLMAP's workspaces: text or binary, sparse or dense."""

from dataclasses import replace
from pathlib import Path

from impasto.errors import InputError
from impasto.progress import ignore
from impasto.reconstruction.project import Project
from impasto.reconstruction.projects.depth_files import depth_reader
from impasto.reconstruction.sfm.model import obtain

_PLACES = "dense/sparse", "dense/*/sparse", "sparse", "sparse/*", "colmap/sparse/*", "."
"""Dense workspaces come first, for their depth maps."""


def read(folder: Path, work: Path) -> Project | None:
    for place in _PLACES:
        files = [path for kind in ("bin", "txt") for path in folder.glob(f"{place}/cameras.{kind}")]
        if models := sorted({path.parent for path in files if path.with_stem("images").exists()}):
            return _read(folder, models, work)
    return None


def _read(folder: Path, models: list[Path], work: Path) -> Project:
    job = {"verb": "read", "folders": [str(model) for model in models]}
    model = obtain(job, work / "model.safetensors", folder, ignore)
    if not model.shots:
        raise InputError(f"{models[0]}: is damaged, or has no posed pictures. Export it again.")
    sizes = model.facts["sizes"]
    chosen = models[sizes.index(max(sizes))]
    homes = [home / "images" for home in (chosen, *chosen.absolute().parents[:3])] + [folder]
    home = next((h for h in homes if any((h / s.picture).is_file() for s in model.shots)), folder)
    maps = chosen.parent / "stereo/depth_maps"
    shots = [
        replace(
            shot,
            picture=home / shot.picture,
            depth=depth_reader(maps / f"{shot.picture}.geometric.bin")
            or depth_reader(maps / f"{shot.picture}.photometric.bin"),
        )
        for shot in model.shots
    ]
    notes = [f"Of {len(models)} COLMAP models, {chosen} has the most photos and is used."]
    landmarks = model.landmarks if len(model.landmarks.positions) else None
    return Project(shots, landmarks, notes=notes[: len(models) > 1])
