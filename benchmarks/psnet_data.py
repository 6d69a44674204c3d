"""The room that PSNet is measured on, and the measures of its results."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.linalg import sqrtm
from scipy.spatial import KDTree

import impasto
from impasto.geometry.camera import Camera
from impasto.geometry.points import LUMA


def kitchen(data: Path, count: int) -> impasto.Capture:
    """`count` random points of the back-projected RGB-D frames."""
    folder = data / "scenes/redkitchen_rgbd"
    (fx, _, cx), (_, fy, cy), _ = np.loadtxt(folder / "camera-intrinsics.txt")
    poses = sorted(folder.glob("*.pose.txt"))
    rng, rows = np.random.default_rng(0), []
    for pose in poses:
        frame = pose.name.removesuffix(".pose.txt")
        depth = np.asarray(Image.open(folder / f"{frame}.depth.png"))
        colors = np.asarray(Image.open(folder / f"{frame}.color.jpg")) / 255
        camera = Camera(np.linalg.inv(np.loadtxt(pose))[:3], fx, fy, cx, cy, *depth.shape[::-1])
        valid = np.flatnonzero((depth > 0) & (depth < 65535))
        chosen = rng.choice(valid, -(-count // len(poses)), replace=False)
        rows.append(np.dstack([camera.unproject(depth / 1000), colors]).reshape(-1, 6)[chosen])
    return impasto.load(rng.permutation(np.vstack(rows))[:count])


def stretch(before: np.ndarray, after: np.ndarray) -> float:
    """The 99th percentile of new over old distance, from points to their six nearest neighbours."""
    some = slice(None, None, len(before) // 50_000 + 1)
    distances, rows = KDTree(before).query(before[some], 7)
    moved = np.linalg.norm(after[rows] - after[some, None], axis=-1)
    return float(np.percentile(moved[distances > 0] / distances[distances > 0], 99))


def _projections(colors: np.ndarray) -> np.ndarray:
    """[128, 500], quantiles of the colours along fixed random directions."""
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(128, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    drawn = colors[rng.integers(len(colors), size=10_000)]
    return np.sort(directions @ drawn.T, axis=1)[:, 10::20]


def sliced_wasserstein(colors: np.ndarray, palette: np.ndarray) -> float:
    """The mean Wasserstein-1 distance along 128 directions of sRGB."""
    return float(np.abs(_projections(colors) - _projections(palette)).mean())


def lightness_correlation(before: np.ndarray, after: np.ndarray) -> float:
    return float(np.corrcoef(before @ LUMA, after @ LUMA)[0, 1])


def mean_and_covariance_transfer(colors: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """The linear map that matches both and moves colours least."""
    source, target = (np.cov(x.T) + 1e-8 * np.eye(3) for x in (colors, palette))
    root = sqrtm(source)
    matrix = np.linalg.inv(root) @ sqrtm(root @ target @ root) @ np.linalg.inv(root)
    return ((colors - colors.mean(axis=0)) @ matrix + palette.mean(axis=0)).clip(0, 1)
