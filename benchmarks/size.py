"""Applying a fitted style to 5 and 50 million points, as PLY and as LAZ.

The clouds are jittered copies of the beach scan, laid over each other. They take 3 GB of disk.
"""

from pathlib import Path

import laspy
import numpy as np
from common import main, table, timed

import impasto

COPY = """
import sys, laspy
with laspy.open(sys.argv[1]) as old, laspy.open(sys.argv[2], "w", header=old.header) as new:
    for chunk in old.chunk_iterator(500_000):
        new.write_points(chunk)
"""


def enlarge(beach: laspy.LasData, copies: int, stem: Path) -> None:
    rng = np.random.default_rng(0)
    record = np.dtype([("position", "<f8", 3), ("color", "u1", 3)])
    columns = [f"double {axis}" for axis in "xyz"] + [
        f"uchar {c}" for c in ("red", "green", "blue")
    ]
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {copies * len(beach)}\n"
    header += "".join(f"property {column}\n" for column in columns) + "end_header\n"
    with (
        laspy.open(stem.with_suffix(".laz"), "w", header=beach.header) as laz,
        stem.with_suffix(".ply").open("wb") as ply,
    ):
        ply.write(header.encode())
        for _ in range(copies):
            points, rows = beach.points[np.arange(len(beach))], np.zeros(len(beach), record)
            for axis, scale in zip("XY", beach.header.scales, strict=False):
                points[axis] += round(rng.uniform(-0.1, 0.1) / scale)
            laz.write_points(points)
            rows["position"] = np.column_stack([points.x, points.y, points.z])
            rows["color"] = np.column_stack([points.red, points.green, points.blue])
            ply.write(rows.data)


def run(data: Path, out: Path) -> None:
    source = data / "clouds/brighton_beach.laz"
    style, image = out / "style.safetensors", data / "styles/the_scream.jpg"
    impasto.stylize(source, image=image, quality="draft", save_restyling=style, overwrite=True)
    beach = laspy.read(source)
    row = table("Points", "Format", "Seconds", "Million a second", "Peak GB", "laspy's copy, s")
    for copies in 5, 54:
        enlarge(beach, copies, out / "in")
        for suffix in ".ply", ".laz":
            old, new, count = out / f"in{suffix}", out / f"out{suffix}", copies * len(beach)
            used = timed("-m", "impasto", "apply", style, old, "-o", new, "--overwrite")
            copy = f"{timed('-c', COPY, old, new)['seconds']:.1f}" if suffix == ".laz" else ""
            rate = count / used["seconds"] / 1e6
            seconds, gigabytes = f"{used['seconds']:.1f}", f"{used['gigabytes']:.2f}"
            row(f"{count:,}", suffix, seconds, f"{rate:.1f}", gigabytes, copy)
            old.unlink()
            new.unlink()


if __name__ == "__main__":
    main(run)
