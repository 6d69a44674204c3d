"""Folders that already have poses, one module a layout."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from impasto.errors import InputError, listed
from impasto.formats.albums import FEWEST_PHOTOS
from impasto.reconstruction.project import Project
from impasto.reconstruction.projects import colmap, free_view, rgbd, transforms


def read_project(folder: Path, work: Path) -> Project | None:
    """None for a plain folder of photos."""
    for read in transforms.read, free_view.read, rgbd.read, partial(colmap.read, work=work):
        try:
            project = read(folder)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise InputError(
                f"{folder}: its poses cannot be read ({cause}). "
                "Export them again, or give the folder of the photos alone."
            ) from error
        if project:
            return _with_pictures(project, folder)
    return None


def _with_pictures(project: Project, folder: Path) -> Project:
    """Without the shots whose picture is missing."""
    rows = [n for n, shot in enumerate(project.shots) if shot.picture.is_file()]
    missing = listed([shot.name for shot in project.shots if not shot.picture.is_file()])
    if len(rows) < (1 if project.shots and project.shots[0].depth else FEWEST_PHOTOS):
        raise InputError(
            f"{folder}: only {len(rows)} of its {len(project.shots)} posed pictures are there. "
            + (f"Put back {missing}." if missing else f"Give at least {FEWEST_PHOTOS}.")
        )
    notes = [f"Left out {missing}: there is a pose but no picture."] if missing else []
    return replace(project.only(rows), notes=project.notes + notes)
