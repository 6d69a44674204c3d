"""Colouring the cloud so that its renderings match all the photos, whatever their exposure."""

from functools import partial

import cv2
import numpy as np
from scipy.spatial import KDTree

from impasto.arrays import F32, F64, Mask
from impasto.formats.scene import Origin
from impasto.jit import in_parallel, kernel
from impasto.progress import OnProgress, Progress
from impasto.reconstruction.cloud import Cloud, View, Views
from impasto.rendering.surface import Frame

_ROUNDS, _SKY_NEIGHBORS = 3, 24
_FADE = 0.12
"""A photo's say fades over this share of its height towards its border, so it leaves no seam."""
_OUTLIER = 0.12
"""Patches that differ from the rest by more than this show something else, such as a passer-by."""


def solve_colors(cloud: Cloud, views: Views, on_progress: OnProgress) -> F32:
    """[N, 3]. Each round hands every point its share of what the renderings still get wrong.

    The first blends the photos; the later ones undo the blur of the discs.
    """
    surface, colors, sky = cloud.surface(), cloud.colors, cloud.origins == Origin.SKY
    for round_ in range(_ROUNDS):
        sums, gains = np.zeros((len(colors), 4), np.float32), []
        for n in range(len(views)):
            on_progress(Progress("Colouring", round_ * len(views) + n, _ROUNDS * len(views)))
            view = views[n]
            frame = surface.render(view.camera, colors)
            picture = view.picture * np.float32(1 / 255)
            gains.append(_gain(picture, frame, view.mask))
            error = _exposed(picture, gains[-1]) - frame.colors
            say = _say(view, frame, error if round_ else 0 * error)
            matrix = view.camera.matrix @ view.camera.cam_from_world
            seen = surface.visible(view.camera, frame.depth)
            in_parallel(
                partial(_gather, surface.points, seen, sky, matrix, error, say, sums), len(seen)
            )
        colors = (colors + sums[:, :3] / np.maximum(sums[:, 3:], 1e-12)).clip(0, 1)
        colors = _exposed(colors, np.reciprocal(np.median(gains, axis=0)))
    shown = sums[:, 3] > 1e-3 * np.median(sums[:, 3])
    _continue_sky(cloud.points[:3].T, colors, sky & shown, sky & ~shown)
    return colors


def _continue_sky(positions: F32, colors: F32, shown: Mask, hidden: Mask) -> None:
    """Sky that no photo shows takes the colour of the nearest that one does."""
    some = np.flatnonzero(shown)[::16]
    if len(some) >= _SKY_NEIGHBORS and hidden.any():
        tree = KDTree(positions[some])
        nearest = tree.query(positions[hidden], _SKY_NEIGHBORS, eps=0.5, workers=-1)[1]
        colors[hidden] = colors[some][nearest].mean(axis=1)


def _gain(picture: F32, frame: Frame, mask: Mask) -> F32:
    """[3], from the mid-tones."""
    ours, theirs = frame.colors[::4, ::4], picture[::4, ::4]
    usable = (frame.coverage[::4, ::4] == 1) & (np.maximum(ours, theirs).max(axis=2) < 0.85)
    usable &= mask[::4, ::4]
    return np.asarray((ours[usable].sum(axis=0) + 1) / (theirs[usable].sum(axis=0) + 1))


def _exposed(colors: F32, gain: F32) -> F32:
    """Brighter or darker, but with white still white: what was clipped is of unknown brightness."""
    square = colors * colors
    return np.asarray(colors * (gain + (1 - gain) * square * square), np.float32)


def _say(view: View, frame: Frame, error: F32) -> F32:
    """[H, W, 2], how much each pixel counts for solid points, and for the sky."""
    sky = np.isinf(view.depth)
    trust = np.where(
        view.depth > 0, np.abs(frame.depth - np.where(sky, 0, view.depth)) < 0.05 * view.depth, 0.15
    )
    patches = cv2.blur(np.abs(error).mean(axis=2), (9, 9))
    trust = trust / (1 + (patches / _OUTLIER) ** 2) * (frame.coverage == 1) * view.mask

    def faded(region: Mask) -> F32:
        inside = np.pad(region, 1).view(np.uint8)
        distance = cv2.distanceTransform(inside, cv2.DIST_L2, 3)[1:-1, 1:-1]
        return np.asarray(np.minimum(distance / (_FADE * len(region)), 1))

    return np.dstack([trust * ~sky * faded(view.mask), faded(sky) ** 2]).astype(np.float32)


@kernel
def _gather(
    points: F32,
    seen: Mask,
    sky: Mask,
    matrix: F64,
    error: F32,
    say: F32,
    sums: F32,
    start: int,
    stop: int,
) -> None:
    height, width, _ = error.shape
    for n in range(start, stop):
        if not seen[n]:
            continue
        x, y, z = points[0, n], points[1, n], points[2, n]
        depth = matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3]
        u = (matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3]) / depth - 0.5
        v = (matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3]) / depth - 0.5
        u, v = min(max(u, 0), width - 1.001), min(max(v, 0), height - 1.001)
        i, j = int(v), int(u)
        s, t = u - j, v - i
        closeness = (1000 * points[3, n] / depth) ** 2
        weight = closeness * say[int(v + 0.5), int(u + 0.5), int(sky[n])]
        for c in range(3):
            top = error[i, j, c] + (error[i, j + 1, c] - error[i, j, c]) * s
            bottom = error[i + 1, j, c] + (error[i + 1, j + 1, c] - error[i + 1, j, c]) * s
            sums[n, c] += weight * (top + (bottom - top) * t)
        sums[n, 3] += weight
