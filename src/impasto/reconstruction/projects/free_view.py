"""Tanks and Temples as released with Free View Synthesis (Riegler and Koltun)."""

from pathlib import Path

import numpy as np

from impasto.geometry.camera import Camera, rigid
from impasto.reconstruction.project import Project, Shot, stored_size
from impasto.reconstruction.projects.depth_files import depth_reader


def read(folder: Path) -> Project | None:
    """Takes the folder of the arrays, or a scene's, in which the largest scale is used."""
    found = [*folder.glob("Ks.npy"), *sorted(folder.glob("dense/ibr3d_pw_*/Ks.npy"), reverse=True)]
    if not found:
        return None
    folder, shots = found[0].parent, []
    matrices, turns, shifts = (np.load(folder / f"{name}.npy") for name in ("Ks", "Rs", "ts"))
    pictures = sorted(p for p in folder.glob("im_*") if p.suffix in (".jpg", ".png"))
    if len(pictures) != len(matrices):
        raise ValueError(f"there are {len(pictures)} pictures for {len(matrices)} cameras")
    for picture, matrix, turn, shift in zip(pictures, matrices, turns, shifts, strict=True):
        pose = rigid(np.column_stack([turn, np.ravel(shift)]))
        camera = Camera.from_matrix(pose, matrix, stored_size(picture), pixel_centers=0.5)
        depth = depth_reader(folder / f"dm_{picture.stem.removeprefix('im_')}.npy")
        shots.append(Shot(picture.name, picture, camera, depth=depth))
    return Project(shots)
