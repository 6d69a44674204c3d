"""Rays against triangles, through a bounding volume hierarchy."""

import numpy as np

from impasto.arrays import F32, F64, I64
from impasto.jit import THREADS, in_parallel, kernel

_LEAF_SIZE = 4
# Triangles overlap by this share of their size, so that no ray slips between two neighbours.
_OVERLAP = 1e-6


class RayCaster:
    """A complete binary tree, split at medians: node i has the children 2i and 2i + 1."""

    def __init__(self, triangles: F64) -> None:
        """`triangles` is [T, 3, 3]. Both of their sides stop a ray."""
        levels = ((len(triangles) - 1) // _LEAF_SIZE).bit_length()
        leaves = 2**levels
        # Repeating some triangles makes every leaf the same size.
        slots = -(-len(triangles) // leaves) * leaves
        order = np.arange(slots) * len(triangles) // slots
        centers = triangles.mean(axis=1).T.astype(np.float32)  # [3, T]
        for level in range(levels):
            groups = order.reshape(2**level, -1)
            members = centers.take(groups, axis=1)
            along = members[np.ptp(members, axis=2).argmax(axis=0), np.arange(len(groups))]
            halves = along.argpartition(groups.shape[1] // 2, axis=1)
            order = np.take_along_axis(groups, halves, axis=1).ravel()

        corners = triangles[order].reshape(leaves, -1, 3)
        low, high = [corners.min(axis=1) - 1e-4], [corners.max(axis=1) + 1e-4]
        for _ in range(levels):
            low.insert(0, np.minimum(low[0][::2], low[0][1::2]))
            high.insert(0, np.maximum(high[0][::2], high[0][1::2]))
        boxes = np.hstack([np.vstack(low), np.vstack(high)])
        self._boxes = np.vstack([np.zeros(6), boxes]).astype(np.float32)  # The root is row 1.
        self._order = order
        self._edges = triangles[order]  # A corner, and the two edges that leave it.
        self._edges[:, 1:] -= self._edges[:, :1]

    def cast(self, origins: F64, directions: F64) -> tuple[F64, I64]:
        """The first hit of each ray; the two arguments broadcast to [N, 3].

        Returns its distance [N] in lengths of the direction and its triangle [N], or inf and -1.
        """
        rays = np.hstack(np.broadcast_arrays(origins, directions), dtype=np.float64)
        distances, slots = np.empty(len(rays)), np.empty(len(rays), np.int64)
        in_parallel(
            lambda a, b: _trace(self._boxes, self._edges, rays[a:b], distances[a:b], slots[a:b]),
            len(rays),
            parts=4 * THREADS,
        )
        return distances, np.where(slots < 0, -1, self._order[slots])


@kernel
def _trace(boxes: F32, edges: F64, rays: F64, distances: F64, slots: I64) -> None:
    leaves = len(boxes) // 2
    leaf_size = len(edges) // leaves
    stack, entries = np.empty(64, np.int64), np.empty(64)
    for i in range(len(rays)):
        ox, oy, oz = rays[i, 0], rays[i, 1], rays[i, 2]
        dx, dy, dz = rays[i, 3], rays[i, 4], rays[i, 5]
        ix, iy, iz = 1 / (dx or 1e-30), 1 / (dy or 1e-30), 1 / (dz or 1e-30)
        nearest, found = np.inf, -1
        stack[0], entries[0], top = 1, 0.0, 1
        while top:
            top -= 1
            node = stack[top]
            if entries[top] >= nearest:
                continue
            if node < leaves:
                bottom = top
                for child in range(2 * node, 2 * node + 2):
                    x0, x1 = (boxes[child, 0] - ox) * ix, (boxes[child, 3] - ox) * ix
                    y0, y1 = (boxes[child, 1] - oy) * iy, (boxes[child, 4] - oy) * iy
                    z0, z1 = (boxes[child, 2] - oz) * iz, (boxes[child, 5] - oz) * iz
                    entry = max(min(x0, x1), min(y0, y1), min(z0, z1), 0.0)
                    stack[top], entries[top] = child, entry
                    top += entry <= min(max(x0, x1), max(y0, y1), max(z0, z1))
                if top == bottom + 2 and entries[bottom] < entries[top - 1]:  # Nearer one first.
                    stack[bottom], stack[top - 1] = stack[top - 1], stack[bottom]
                    entries[bottom], entries[top - 1] = entries[top - 1], entries[bottom]
                continue
            for slot in range((node - leaves) * leaf_size, (node - leaves + 1) * leaf_size):
                # Cramer's rule for origin + t * direction = corner + u * a + v * b.
                sx, sy, sz = ox - edges[slot, 0, 0], oy - edges[slot, 0, 1], oz - edges[slot, 0, 2]
                ax, ay, az = edges[slot, 1, 0], edges[slot, 1, 1], edges[slot, 1, 2]
                bx, by, bz = edges[slot, 2, 0], edges[slot, 2, 1], edges[slot, 2, 2]
                px, py, pz = dy * bz - dz * by, dz * bx - dx * bz, dx * by - dy * bx
                qx, qy, qz = sy * az - sz * ay, sz * ax - sx * az, sx * ay - sy * ax
                inverse = 1 / (ax * px + ay * py + az * pz)
                u = (sx * px + sy * py + sz * pz) * inverse
                v = (dx * qx + dy * qy + dz * qz) * inverse
                t = (bx * qx + by * qy + bz * qz) * inverse
                if min(u, v, 1 - u - v) >= -_OVERLAP and 0 < t < nearest:
                    nearest, found = t, slot
        distances[i], slots[i] = nearest, found
