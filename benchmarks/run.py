"""Run every benchmark, or the named ones, and write each one's figures to runs/figures/NAME.md.

    python benchmarks/run.py DATA_FOLDER [NAME ...]

A file holds the method, the hardware, and each figure beside its baseline from the same run. All of
them take several hours on two cores. Needs Linux, for peak memory.
"""

import argparse
import ast
import subprocess
import sys
from pathlib import Path

NAMES = (
    *("paint", "looks", "quality", "guide", "commands", "studio", "size", "files", "rendering"),
    *("reconstruction", "clip3dstyler", "psnet", "gpu"),
)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help=", ".join(NAMES))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    (folder := Path("runs/figures")).mkdir(parents=True, exist_ok=True)
    for name in arguments.names or NAMES:
        script = Path(__file__).with_name(f"{name}.py")
        method = ast.get_docstring(ast.parse(script.read_text()))
        figures = subprocess.check_output([sys.executable, script, arguments.data], text=True)
        (folder / f"{name}.md").write_text(page := f"# {name}\n\n{method}\n\n{figures}")
        print(page, flush=True)
