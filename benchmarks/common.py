"""What the benchmarks share: the real captures, and a description of the machine."""

import platform
import re
from pathlib import Path

import numpy as np
import pypcd4

import impasto
from impasto.jit import THREADS


def captures(data: Path, scratch: Path) -> dict[str, Path]:
    """An object, two rooms and a terrain. The rooms are converted to PLY in `scratch`."""
    clouds = data / "clouds"
    kitchen, office = scratch / "kitchen.ply", scratch / "office.ply"
    if not kitchen.exists():
        impasto.load(np.loadtxt(clouds / "converted/redkitchen_xyzrgb.txt")).save(kitchen)
    if not office.exists():
        cloud = pypcd4.PointCloud.from_path(clouds / "office1.pcd")
        colors = np.ascontiguousarray(cloud.pc_data["rgb"]).view(np.uint8).reshape(-1, 4)[:, 2::-1]
        impasto.load(cloud.numpy(("x", "y", "z")), colors).save(office)
    return {
        "lion": clouds / "lion_takanawa.copc.laz",
        "kitchen": kitchen,
        "beach": clouds / "brighton_beach.laz",
        "office": office,
    }


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    extras = [flag for flag in ("avx512_bf16", "amx_bf16") if flag in text]
    return ", ".join([name[1] if name else platform.processor(), f"{THREADS} threads", *extras])
