"""A textured GLB from a reconstructed scene, through COLMAP's Poisson mesher."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from impasto.arrays import F32, F64
from impasto.errors import InputError
from impasto.extras import check_installed
from impasto.formats.inputs import from_points
from impasto.formats.meshes import gltf_materials, texels
from impasto.formats.meshes.gltf_document import Document
from impasto.formats.meshes.mesh import Atlas, Part
from impasto.formats.meshes.side_files import encoded
from impasto.formats.photos import Photo
from impasto.formats.ply.header import read_header
from impasto.formats.ply.table import PlyTable
from impasto.geometry import neighbors
from impasto.geometry.points import Points
from impasto.outputs import atomic

_POINTS, _FACES, _TEXELS = 250_000, 60_000, 3_000_000
_REACH = 3.0
"""Surface further than this many times the median distance from the cameras is left out."""
_Y_FROM_Z = [-(0.5**0.5), 0, 0, 0.5**0.5]
# In a process of its own, since pycolmap clashes with PyTorch's OpenMP and with zlib.
_MESHER = f"""
import re, sys, pycolmap
points, dense, light = sys.argv[1:]
options = pycolmap.PoissonMeshingOptions(depth=9, trim=5, color=False)
pycolmap.poisson_meshing(points, dense, options)
faces = int(re.search(rb"element face (\\d+)", open(dense, "rb").read(999))[1])
share = pycolmap.MeshSimplificationOptions(target_face_ratio=min({_FACES} / max(faces, 1), 1))
pycolmap.simplify_mesh(dense, light, share)
"""


def write_glb(
    target: Path, points: Points, photos: Sequence[Photo], origin: F64, *, z_up: bool
) -> list[str]:
    """`points` and the cameras are about `origin`, which goes into the node as doubles."""
    check_installed("photos", "pycolmap")
    assert points.colors is not None
    colors, tree = points.colors, KDTree(points.positions)

    def paint(spots: Points) -> F32:
        return np.asarray(colors[tree.query(spots.positions, 2, eps=1, workers=-1)[1]].mean(axis=1))

    with atomic(target) as scratch:
        part = _surface(_oriented(points.positions, photos), scratch)
        atlas = texels.unwrapped(part, (part.areas().sum() / _TEXELS) ** 0.5, paint)
        _document(part, atlas, origin, z_up).write(scratch)
    return [f"{target.name} is a mesh of {len(part.faces):,} faces, without the sky or far things."]


def _oriented(positions: F64, photos: Sequence[Photo]) -> Points:
    """Evenly spread, with normals towards the cameras that have each point in frame."""
    distances = KDTree([photo.camera.eye for photo in photos]).query(positions)[0]
    near = positions[distances < _REACH * np.median(distances)].astype(np.float32)
    near = near[neighbors.thin_to(near, _POINTS)]
    normals, votes = neighbors.normals(near, 24)[0], np.zeros(len(near))
    for camera in (photo.camera for photo in photos):
        rays = camera.eye - near
        votes += (normals * rays).sum(axis=1) / (rays**2).sum(axis=1) * (0.01 + camera.frames(near))
    return Points(near.astype(np.float64), normals=np.where(votes[:, None] < 0, -normals, normals))


def _surface(points: Points, scratch: Path) -> Part:
    cloud, dense, light = (scratch.with_name(f"{name}.ply") for name in ("cloud", "dense", "light"))
    from_points(points, sample_size=1).write(cloud, lambda chunk: chunk)
    command = [sys.executable, "-P", "-c", _MESHER, cloud, dense, light]
    if subprocess.run(list(map(str, command)), capture_output=True).returncode == 0:
        table = PlyTable(light, header := read_header(light))
        if (faces := header.element("face")) and faces.count:
            positions = np.column_stack([table.whole("vertex")[name][1] for name in "xyz"])
            corners = table.whole("face")[faces.properties[0].name][1]
            # The mesher carries surfaces on past the last points.
            tree, triangles = KDTree(points.positions), corners.reshape(-1, 3)
            spacing = np.median(tree.query(points.positions[::50], [5])[0])
            gaps = np.asarray(tree.query(positions, workers=-1)[0])
            kept = gaps[triangles].max(axis=1) < 3 * spacing
            if kept.any():
                return Part(positions.astype(np.float64), triangles[kept])
    raise InputError(f"{scratch.name}: no surface was found in this scene. Write a .ply file.")


def _document(part: Part, atlas: Atlas, origin: F64, z_up: bool) -> Document:
    unlit = "KHR_materials_unlit"  # The photos have the light in them.
    document = Document({"asset": {"version": "2.0", "generator": "Impasto"}}, [])
    image = gltf_materials.add_image(document, *encoded(atlas.picture, "JPEG"))
    color = {"baseColorTexture": {"index": document.add("textures", {"source": image})}}
    material = {"pbrMetallicRoughness": color | {"metallicFactor": 0}, "doubleSided": True}
    primitive = {
        "attributes": {
            "POSITION": document.add_accessor(part.positions[atlas.origins].astype(np.float32)),
            "TEXCOORD_0": document.add_accessor(atlas.uvs),
        },
        "indices": document.add_accessor(atlas.faces.astype("<u4").ravel()),
        "material": document.add("materials", material | {"extensions": {unlit: {}}}),
    }
    mesh = {
        "mesh": document.add("meshes", {"primitives": [primitive]}),
        "translation": origin.tolist(),
    }
    root = {"children": [1], "rotation": _Y_FROM_Z if z_up else [0, 0, 0, 1]}
    document.tree.update(
        nodes=[root, mesh], scenes=[{"nodes": [0]}], scene=0, extensionsUsed=[unlit]
    )
    return document
