"""Draws splats and meshes in three.js, and meshes in Blender too, from Impasto's front view.

    python examples/viewers/shoot.py NODE_MODULES SHEET.jpg FILE...

Needs chromium and blender on the path, and `npm install three @mkkellogg/gaussian-splats-3d`.
"""

import io
import json
import queue
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image

import impasto
from impasto.formats.nerfstudio import pose_to_opengl
from impasto.formats.pictures import write_picture
from impasto.rendering.sheet import contact_sheet

HERE, SIDE = Path(__file__).resolve().parent, 480
PICTURES: queue.Queue[bytes] = queue.Queue()


class Handler(SimpleHTTPRequestHandler):
    def do_POST(self) -> None:
        PICTURES.put(self.rfile.read(int(self.headers["Content-Length"])))

    def log_message(self, *_: object) -> None:
        pass


def in_browser(path: Path, view: dict, modules: Path, work: Path) -> Image.Image:
    for name, place in (
        ("modules", modules),
        ("model", path.parent),
        ("page.html", HERE / "page.html"),
    ):
        (work / name).symlink_to(place.resolve())
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=work)) as server:
        threading.Thread(target=server.serve_forever).start()
        address = f"http://127.0.0.1:{server.server_port}/page.html#{quote(json.dumps(view))}"
        flags = "--headless --no-sandbox --use-angle=swiftshader --enable-unsafe-swiftshader"
        flags += " --disable-background-networking --remote-debugging-port=0"
        command = ["chromium", *flags.split(), f"--user-data-dir={work / 'profile'}", address]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
            try:
                return Image.open(io.BytesIO(PICTURES.get(timeout=90)))
            finally:
                browser.terminate()
                server.shutdown()


def in_blender(path: Path, view: dict, work: Path) -> Image.Image:
    view = view | {"file": str(path.resolve()), "picture": str(work / "blender.png")}
    command = ["blender", "-b", "--python-exit-code", "1", "-P", HERE / "in_blender.py"]
    subprocess.run([*command, "--", json.dumps(view)], check=True, stdout=subprocess.DEVNULL)
    picture = Image.open(view["picture"])
    return Image.alpha_composite(Image.new("RGBA", picture.size, "#1c1c20"), picture)


def main() -> None:
    modules, sheet, *paths = map(Path, sys.argv[1:])
    tiles = []
    for path in paths:
        capture = impasto.load(path)
        camera = capture.layout(impasto.Options()).camera(0, (SIDE, SIDE))
        view = {
            "file": path.name,
            "splats": capture.sample.gaussians is not None,
            "pose": pose_to_opengl(camera.translated(capture.origin)).tolist(),
            "fov": 2 * np.arctan(SIDE / 2 / camera.fy),
            "reach": float(np.linalg.norm(camera.eye)),
            "side": SIDE,
        }
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as work:
            shots = {"three.js": in_browser(path, view, modules, Path(work))}
            # Blender reads WebP textures only from version 4.
            if not view["splats"] and b"EXT_texture_webp" not in path.read_bytes():
                shots["Blender"] = in_blender(path, view, Path(work))
            tiles += [
                (f"{path.suffix} in {n}", np.asarray(p.convert("RGB"))) for n, p in shots.items()
            ]
    write_picture(sheet, contact_sheet(tiles, 3))


if __name__ == "__main__":
    main()
