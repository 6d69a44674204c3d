"""The only module that imports pycolmap, run as a process of its own.

pycolmap and PyTorch each bring an OpenMP runtime, which clash on macOS, and pycolmap's zlib breaks
the writing of PNG files. A job comes in on stdin as JSON, and progress goes out a line at a time.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from impasto import checkpoints
from impasto.arrays import F32, F64
from impasto.reconstruction.sfm.model import KIND, VERSION
from impasto.reconstruction.sfm.pairing import choose_pairs
from impasto.reconstruction.sfm.parallax import parallax

import pycolmap  # isort: skip

_FEATURES = 3000
_STILL = 0.002
"""Parallax, in longer sides, that noise and lens distortion alone can give."""

Pictures = list[dict[str, Any]]


def solve(job: dict[str, Any]) -> None:
    """Features and matches stay in the database, so a second run carries on from the first."""
    folder, pictures, threads = Path(job["folder"]), job["pictures"], job["threads"]
    database = folder / "features.db"
    _extract(database, folder, pictures, threads)
    _match(database, pictures, threads)
    gaps = _parallaxes(database)
    models, moved = [], bool(gaps) and max(gaps) > _STILL
    if moved:
        models = _map(database, folder, len(pictures), threads)
    _save(job["result"], models, {"overlap": bool(gaps), "moved": moved})


def read(job: dict[str, Any]) -> None:
    try:
        models = [_read_model(Path(folder)) for folder in job["folders"]]
    except (ValueError, IndexError, RuntimeError, MemoryError):
        models = []
    _save(job["result"], models, {})


def _read_model(folder: Path) -> Any:
    model = pycolmap.Reconstruction(folder)
    if not (folder / "images.bin").exists():
        # COLMAP writes a name with spaces whole, and reads back only its first word.
        lines = (folder / "images.txt").read_text(encoding="utf-8").splitlines()
        for line in [line for line in lines if not line.startswith("#")][::2]:
            if len(words := line.split(maxsplit=9)) == 10:
                model.image(int(words[0])).name = words[9].strip()
    return model


def _report(stage: str, done: int, total: int) -> None:
    print(json.dumps([stage, done, total]), flush=True)


def _extract(database: Path, folder: Path, pictures: Pictures, threads: int) -> None:
    options = pycolmap.FeatureExtractionOptions(num_threads=threads)
    options.sift.max_num_features = _FEATURES
    groups, done = defaultdict(list), 0
    for picture in pictures:
        groups[picture["camera"]].append(picture)
    for group in groups.values():
        reader = pycolmap.ImageReaderOptions()
        (width, height), focal = group[0]["size"], group[0]["focal"]
        if focal:
            reader.camera_params = f"{focal},{width / 2},{height / 2},0"
        for start in range(0, len(group), 6 * threads):
            _report("Finding features", done, len(pictures))
            names = [picture["file"] for picture in group[start : start + 6 * threads]]
            mode = pycolmap.CameraMode.SINGLE
            pycolmap.extract_features(database, folder, names, mode, reader, options)
            with pycolmap.Database.open(database) as tables:
                image = tables.read_image_with_name(names[0])
                assert image is not None
                reader.existing_camera_id = image.camera_id
            done += len(names)


def _match(database: Path, pictures: Pictures, threads: int) -> None:
    files = [picture["file"] for picture in pictures]
    places = np.array([(picture["gps"] or [np.nan] * 2)[:2] for picture in pictures])
    with pycolmap.Database.open(database) as tables:

        def descriptors_of(n: int) -> F32:
            image = tables.read_image_with_name(files[n])
            assert image is not None
            rows = tables.read_descriptors(image.image_id).data
            return np.asarray(rows, np.float32).reshape(-1, 128)

        pairs = choose_pairs(places, descriptors_of)
    listing = database.with_name("pairs.txt")
    options = pycolmap.FeatureMatchingOptions(num_threads=threads)
    checks = pycolmap.TwoViewGeometryOptions()
    checks.ransac.random_seed = 0
    for start in range(0, len(pairs), 100 * threads):
        _report("Matching photos", start, len(pairs))
        some = pairs[start : start + 100 * threads]
        listing.write_text("".join(f"{files[a]} {files[b]}\n" for a, b in some))
        pairing = pycolmap.ImportedPairingOptions(match_list_path=listing)
        pycolmap.match_image_pairs(database, options, pairing, checks)


def _parallaxes(database: Path) -> list[float]:
    """Of a sample of the pairs that overlap well."""
    with pycolmap.Database.open(database) as tables:

        def centered(image: int, rows: np.ndarray) -> F64:
            camera = tables.read_camera(tables.read_image(image).camera_id)
            size = np.array([camera.width, camera.height])
            return np.asarray((tables.read_keypoints(image)[rows, :2] - size / 2) / size.max())

        pairs = [
            p for p, n in zip(*tables.read_two_view_geometry_num_inliers(), strict=True) if n >= 30
        ]
        gaps = []
        for pair in pairs[:: len(pairs) // 20 + 1]:
            a, b = pycolmap.pair_id_to_image_pair(pair)
            matches = tables.read_two_view_geometry(a, b).inlier_matches
            matches = matches[:: len(matches) // 200 + 1]
            gaps.append(parallax(centered(a, matches[:, 0]), centered(b, matches[:, 1])))
        return gaps


def _map(database: Path, folder: Path, count: int, threads: int) -> list[Any]:
    options = pycolmap.IncrementalPipelineOptions(num_threads=threads, random_seed=0)
    options.extract_colors, options.min_model_size = False, 3
    options.max_num_models = 5
    # Fewer and looser adjustments on the way; the last one is run to the end.
    options.ba_global_frames_ratio = options.ba_global_points_ratio = 1.4
    options.ba_global_max_refinements, options.ba_local_max_refinements = 2, 1
    options.ba_global_function_tolerance = options.ba_local_function_tolerance = 1e-4
    options.triangulation.ignore_two_view_tracks = count > 5
    placed = 0

    def placed_one() -> None:
        nonlocal placed
        _report("Placing cameras", placed := min(placed + 1, count), count)

    found = pycolmap.incremental_mapping(
        database, folder, folder / "models", options, next_image_callback=placed_one
    )
    return list(found.values())


def _save(path: str, models: list[Any], facts: dict[str, Any]) -> None:
    """The model with the most photos."""
    facts |= {"sizes": [model.num_reg_images() for model in models], "images": []}
    arrays: dict[str, np.ndarray] = {"positions": np.zeros((0, 3))}
    if models:
        model = models[int(np.argmax(facts["sizes"]))]
        points = dict(model.points3D.items())
        rows = {key: row for row, key in enumerate(points)}
        arrays["positions"] = np.array([point.xyz for point in points.values()]).reshape(-1, 3)
        images = [model.image(key) for key in model.reg_image_ids()]
        for n, image in enumerate(sorted(images, key=lambda image: image.name)):
            seen = {rows[spot.point3D_id] for spot in image.get_observation_points2D()}
            arrays[f"seen.{n}"] = np.array(sorted(seen), np.int64)
            camera = image.camera
            names = [name.strip() for name in camera.params_info.split(",")]
            facts["images"].append(
                {
                    "name": image.name,
                    "pose": image.cam_from_world().matrix().tolist(),
                    "model": camera.model_name,
                    "size": [camera.width, camera.height],
                    "lens": dict(zip(names, camera.params.tolist(), strict=True)),
                }
            )
    checkpoints.write(Path(path), arrays, kind=KIND, version=VERSION, config=facts)


if __name__ == "__main__":
    pycolmap.logging.logtostderr = True
    pycolmap.logging.minloglevel = 2
    request = json.load(sys.stdin)
    {"solve": solve, "read": read}[request["verb"]](request)
