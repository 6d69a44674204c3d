"""Closing the thin cracks that scan lines and stepped depth leave between discs."""

import numpy as np

from impasto.arrays import F32, I32
from impasto.jit import kernel


@kernel
def find_cracks(coverage: F32, depth: F32, widest: int, step: float) -> tuple[I32, I32]:
    """Flat indices of pixels in cracks, and of the nearer bank of each.

    A crack is a run of at most `widest` pixels, along a row or a column, between solid pixels whose
    depths differ by less than the share `step`.
    """
    height, width = coverage.shape
    cover, z = coverage.ravel(), depth.ravel()
    holes, banks = np.empty(2 * len(z), np.int32), np.empty(2 * len(z), np.int32)
    above = np.full(width, -widest - 2, np.int32)  # The last solid row in each column.
    count = 0
    for y in range(height):
        left = -widest - 2
        for x in range(width):
            here = y * width + x
            if cover[here] < 1:
                continue
            for span, stride in (x - left, 1), (y - above[x], width):
                if 1 < span <= widest + 1:
                    there = here - span * stride
                    if abs(z[here] - z[there]) < step * z[here]:
                        for n in range(1, span):
                            holes[count] = there + n * stride
                            banks[count] = there if 2 * n < span else here
                            count += 1
            left, above[x] = x, y
    return holes[:count], banks[:count]
