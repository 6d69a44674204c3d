"""Every sample file through `stylize`, read back by libraries other than Impasto."""

from pathlib import Path

import gsply
import laspy
import numpy as np
import pye57
import pypcd4
import trimesh
from common import main

import impasto
from impasto.formats import default_target


def uncolored(path: Path) -> list[np.ndarray]:
    """All that a reader other than Impasto's finds in a file, but for colour."""
    match path.suffix:
        case ".las" | ".laz":
            cloud = laspy.read(path)
            names = set(cloud.point_format.dimension_names) - {"red", "green", "blue"}
            return [np.asarray(cloud[name]) for name in sorted(names)] + [cloud.xyz]
        case ".pcd":
            cloud = pypcd4.PointCloud.from_path(path)
            return [cloud.pc_data[name] for name in cloud.fields if name != "rgb"]
        case ".txt" | ".xyz" | ".pts":
            return [np.loadtxt(path, skiprows=1)[:, :-3]]
        case ".splat":
            return [np.delete(np.fromfile(path, np.uint8).reshape(-1, 32), (24, 25, 26), axis=1)]
    if path.suffix == ".spz" or (
        path.suffix == ".ply" and b"rot" in path.read_bytes()[:3000].partition(b"end_header")[0]
    ):
        splats = (gsply.read_spz if path.suffix == ".spz" else gsply.plyread)(path)
        return [splats.means, splats.scales, splats.quats, splats.opacities]
    parts = trimesh.load_scene(path, process=False).dump()
    return [getattr(part, name, []) for part in parts for name in ("vertices", "faces")]


def run(data: Path, out: Path) -> None:
    paths = [
        p for kind in ("clouds", "splats", "meshes") for p in sorted((data / kind).rglob("*.*"))
    ]
    for path in (path for path in paths if path.suffix not in (".ptx", ".mtl", ".jpg")):
        target, image = out / default_target(path).name, data / "styles/the_scream.jpg"
        impasto.stylize(path, image=image, method="psnet", output=target, overwrite=True)
        if path.suffix == ".e57":
            scan = pye57.E57(str(path)).read_scan(0, ignore_missing_fields=True)
            positions = np.column_stack([scan[f"cartesian{axis}"] for axis in "XYZ"])
            same = np.allclose(positions, laspy.read(target).xyz, rtol=0, atol=1e-6)
        else:
            pairs = zip(uncolored(path), uncolored(target), strict=True)
            same = all(np.array_equal(a, b, equal_nan=True) for a, b in pairs)
        print(f"- {path.relative_to(data)}: {'unchanged but for colour' if same else 'CHANGED'}")


if __name__ == "__main__":
    main(run)
