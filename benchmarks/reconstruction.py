"""Accuracy, speed and memory of `impasto reconstruct` at its defaults.

    python benchmarks/reconstruction.py DATA_FOLDER [--out runs/reconstruction] [--parts ...]

Accuracy is measured with every eighth photo and every second landmark kept from the dense stages.
"""

import argparse
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import machine, timed
from PIL import Image
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

import impasto
from impasto.formats.nerfstudio import pose_to_opengl
from impasto.formats.pictures import write_picture
from impasto.geometry.camera import Camera
from impasto.jit import THREADS
from impasto.progress import ignore
from impasto.reconstruction.pipeline import EFFORTS, set_up
from impasto.reconstruction.project import Landmarks
from impasto.reconstruction.sfm.poses import estimate_poses
from impasto.reconstruction.views import prepare
from impasto.synthetic.island import island

SCENES = {
    "fountain_p11": "fountain_p11/images",
    "sceaux_castle": "sceaux_castle/images",
    "llff_fern": "llff_fern/images",
    "fox": "fox/images",
    "brighton_beach_drone": "brighton_beach_drone/images",
    "colosseum": "videos/colosseum.mp4",
}
EFFORT = EFFORTS["normal"]
WRONG = 0.02
SPARSE_ALONE = f"""
import sys, tempfile, zlib, pycolmap
with tempfile.TemporaryDirectory() as work:
    options = pycolmap.FeatureExtractionOptions(num_threads={THREADS})
    options.sift.max_num_features = 3000
    database, mode = work + "/db", pycolmap.CameraMode.SINGLE
    pycolmap.extract_features(database, sys.argv[1], camera_mode=mode, extraction_options=options)
    pycolmap.match_exhaustive(database, pycolmap.FeatureMatchingOptions(num_threads={THREADS}))
    mapping = pycolmap.IncrementalPipelineOptions(num_threads={THREADS})
    assert pycolmap.incremental_mapping(database, sys.argv[1], work, mapping)
"""


def depth_errors(found: np.ndarray, true: np.ndarray) -> dict[str, float]:
    known = found > 0
    errors = np.abs(found[known] / true[known] - 1)
    return {
        "depth_error_%": 100 * np.median(errors),
        "wrong_%": 100 * (errors > WRONG).sum() / len(true),
        "missing_%": 100 * (~known).mean(),
    }


def path_error(project, truth: Path) -> float:
    """The RMS distance of the aligned camera centres, as a percentage of the path's extent."""
    ours = np.array([shot.camera.eye for shot in project.shots])
    true = np.array(
        [np.loadtxt(truth / f"{s.name}.camera", skiprows=7, max_rows=1) for s in project.shots]
    )
    ours, true = ours - ours.mean(axis=0), true - true.mean(axis=0)
    ours = Rotation.align_vectors(true, ours)[0].apply(ours)
    ours *= (ours * true).sum() / (ours * ours).sum()
    return 100 * np.sqrt(((ours - true) ** 2).sum(axis=1).mean()) / pdist(true).max()


def accuracy(source: Path, work: Path) -> dict[str, float]:
    project = estimate_poses(source, work, EFFORT.side, ignore)
    given = len(json.loads((work / "pictures/pictures.json").read_text())[0])
    row = {"photos": given, "placed": len(project.shots)}
    if (truth := source.parent / "gt_cameras").exists():
        print(f"{source.parent.name}: path error {path_error(project, truth):.3f}%")
    left_out = project.shots[4::8]
    project = project.only([n for n in range(len(project.shots)) if n % 8 != 4])
    marks = project.landmarks
    half = Landmarks(marks.positions, [seen[seen % 2 == 0] for seen in marks.seen])
    shutil.rmtree(work / "dense", ignore_errors=True)
    project, dense = set_up(
        replace(project, landmarks=half), source, work / "dense", EFFORT.side, ignore
    )
    dense = replace(dense, up=np.array([0.0, 0.0, 1.0]))
    cloud = dense.cloud(dense.measure(), EFFORT.points)

    found, true = [], []
    for n, (photo, seen) in enumerate(zip(dense.photos, marks.seen, strict=True)):
        positions = marks.positions[seen[seen % 2 == 1]] - project.center
        pixels, depths = photo.camera.project(positions[photo.camera.frames(positions)])
        found.append(dense.checked(n)[tuple(pixels.astype(int).T[::-1])])
        true.append(depths)
    row |= depth_errors(np.concatenate(found), np.concatenate(true))

    covered, decibels, pairs = [], [], []
    for shot in left_out:
        photo, _ = prepare(shot, work / "dense/left-out", EFFORT.side)
        frame = cloud.surface().render(photo.camera.translated(-project.center), cloud.colors)
        solid = frame.coverage > 0.99
        covered.append(100 * solid.mean())
        decibels.append(-10 * np.log10(((frame.colors - photo.read() / 255)[solid] ** 2).mean()))
        pairs.append(np.hstack([photo.read(), frame.as_bytes()]))
    write_picture(work / "left-out.jpg", pairs[len(pairs) // 2])
    return row | {
        "covered_%": np.mean(covered),
        "dB": np.mean(decibels),
        "points": len(cloud.colors),
    }


def speed(source: Path, work: Path, scene: Path) -> dict[str, float]:
    photos = source
    if source.is_file():  # pycolmap gets the frames that Impasto picks.
        estimate_poses(source, work, EFFORT.side, ignore)
        photos = work / "frames"
        others = shutil.ignore_patterns("*.db*", "*.txt", "*.json", "models")
        shutil.copytree(work / "pictures", photos, ignore=others, dirs_exist_ok=True)
    sparse = timed("-c", SPARSE_ALONE, photos)["seconds"]
    whole = timed("-m", "impasto", "reconstruct", source, "-o", scene, "--overwrite")
    return {"sparse_alone_s": sparse, **whole, "ratio": whole["seconds"] / sparse}


def photograph(cameras: list[Camera], folder: Path) -> list[np.ndarray]:
    """Of the generated island, with their poses beside the images. Returns the true depths."""
    scene, frames, depths = island(), [], []
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for n, camera in enumerate(cameras):
        picture, depth = scene.photograph(camera)
        Image.fromarray(np.uint8(picture * 255 + 0.5)).save(folder / f"images/{n}.jpg", quality=95)
        pose = pose_to_opengl(camera).tolist()
        frames.append({"file_path": f"images/{n}.jpg", "transform_matrix": pose})
        depths.append(depth)
    (folder / "transforms.json").write_text(json.dumps({"fl_x": camera.fx, "frames": frames}))
    return depths


def true_depth(out: Path) -> dict[str, float]:
    """A third of an orbit, with the exact poses."""
    depths = photograph(island().cameras(36, (1024, 768))[:12], out / "island")
    impasto.reconstruct(out / "island", out / "island-scene", overwrite=True)
    found = [np.load(path) / 1000 for path in sorted(out.glob("island-scene/depths/*.npy"))]
    surface = np.isfinite(depths)
    return depth_errors(np.array(found)[surface], np.array(depths)[surface])


def growth(count: int, out: Path) -> dict[str, float]:
    """From photos alone, on a low flight over the island that lengthens with their number."""
    angles = np.arange(count) * np.radians(2.5)
    rings = 21 - 1.1 * angles
    eyes = np.column_stack([rings * np.cos(angles), rings * np.sin(angles), 32 + 0 * angles])
    cameras = [
        Camera.from_look_at(eye, eye * (0.6, 0.6, 0), (0, 0, 1), fov=30, size=(640, 480))
        for eye in eyes
    ]
    photograph(cameras, out / f"flight-{count}")
    scene = out / f"flight-{count}-scene"
    run = timed(
        "-m", "impasto", "reconstruct", out / f"flight-{count}/images", "-o", scene, "--overwrite"
    )
    return {"placed": len(impasto.load(scene).photos), **run, "s_a_photo": run["seconds"] / count}


def table(rows: dict[object, dict[str, float]]) -> None:
    columns = list(next(iter(rows.values())))
    if len(rows) > 2:
        rows = rows | {"mean": {c: np.mean([row[c] for row in rows.values()]) for c in columns}}
    print("| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        print(f"| {name} | " + " | ".join(f"{row[c]:.4g}" for c in columns) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs/reconstruction"))
    parser.add_argument("--scenes", nargs="+", default=list(SCENES))
    parser.add_argument("--parts", nargs="+", default=["accuracy", "truth", "speed", "growth"])
    arguments = parser.parse_args()
    out, parts = arguments.out, arguments.parts
    sources = {name: arguments.data / "scenes" / SCENES[name] for name in arguments.scenes}
    print(machine())
    if "accuracy" in parts:
        table({name: accuracy(source, out / name) for name, source in sources.items()})
    if "truth" in parts:
        table({"island": true_depth(out)})
    if "speed" in parts:
        table({n: speed(source, out / n, out / f"{n}-scene") for n, source in sources.items()})
    if "growth" in parts:
        table({count: growth(count, out) for count in (50, 300)})


if __name__ == "__main__":
    main()
