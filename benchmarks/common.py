"""What the benchmarks share: the real captures, a timer, and a description of the machine."""

import argparse
import platform
import re
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from impasto.jit import THREADS

CAPTURES = {
    "lion": "clouds/lion_takanawa.copc.laz",
    "kitchen": "clouds/converted/redkitchen_xyzrgb.txt",
    "beach": "clouds/brighton_beach.laz",
    "house": "splats/fourth_st.spz",
    "toy": "meshes/nefertiti.glb",
}


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = re.search(r"model name\s*: (.*)", text)
    extras = [flag for flag in ("avx512_bf16", "amx_bf16") if flag in text]
    return ", ".join([name[1] if name else platform.processor(), f"{THREADS} threads", *extras])


def main(run: Callable[[Path, Path], None]) -> None:
    """Call `run` with the folder of sample data, and a folder for what it makes."""
    parser = argparse.ArgumentParser(description=sys.modules[run.__module__].__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, default=Path("runs", Path(sys.argv[0]).stem))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    print(machine(), flush=True)
    run(arguments.data, arguments.out)


def table(*headings: str) -> Callable[..., None]:
    """Print the head of a Markdown table, and return what prints a row."""

    def row(*cells: object) -> None:
        print("|", " | ".join(map(str, cells)), "|", flush=True)

    print()
    row(*headings)
    row(*["---"] * len(headings))
    return row


def timed(*arguments: object) -> dict[str, float]:
    """Seconds and peak memory of a fresh Python with these arguments. Needs Linux."""
    # A child's peak starts from its parent's, so a small process stands between and reports on it.
    meter = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-S", "-c", meter, sys.executable, *map(str, arguments)]
    started = time.perf_counter()
    run = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if run.returncode:
        sys.exit(run.stderr)
    return {"seconds": seconds, "gigabytes": int(run.stdout.split()[-1]) * 1024 / 1e9}
