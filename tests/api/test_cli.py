import json
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import imageio_ffmpeg
import laspy
import numpy as np
import pytest
import restylings
import shapes
from PIL import Image

import impasto
from impasto.api import demo, show
from impasto.cli import main
from impasto.methods.paint import recipe
from impasto.restyling.lattice import Lattice

POINTS = shapes.monument(400)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A working folder with scan.ply in it, and short fits and tours."""
    monkeypatch.chdir(tmp_path)
    impasto.load(POINTS).save("scan.ply")
    monkeypatch.setitem(recipe.TEXT, "normal", replace(recipe.TEXT["normal"], steps=3))
    monkeypatch.setattr(show, "FRAMES", 3)
    return tmp_path


@pytest.fixture
def run(capsys):
    def call(command):
        main(shlex.split(command))
        return capsys.readouterr()

    return call


def video_frames(path):
    reader = imageio_ffmpeg.read_frames(str(path))
    width, height = next(reader)["size"]
    return np.stack([np.frombuffer(f, np.uint8).reshape(height, width, 3) for f in reader])


def test_stylize_then_apply(run, tiny_guide):
    before = Path("scan.ply").read_bytes()
    printed = run(
        f"stylize scan.ply --text moss --guide {shlex.quote(tiny_guide)} --up -y --preview a.png "
        "--video a.mp4 --save-restyling moss.safetensors --json"
    )
    assert json.loads(printed.out)["output"] == "scan-styled.ply"
    assert Path("scan.ply").read_bytes() == before
    styled = impasto.load("scan-styled.ply").points()
    assert (styled.positions == POINTS.positions).all()
    assert np.abs(styled.colors - POINTS.colors).mean() > 0.005
    assert Image.open("a.png").width == 1920 and video_frames("a.mp4").shape == (3, 720, 1280, 3)

    run("apply moss.safetensors scan.ply -o again.ply")
    run("apply moss.safetensors scan.ply -o none.ply --strength 0")
    assert Path("again.ply").read_bytes() == Path("scan-styled.ply").read_bytes()
    assert Path("none.ply").read_bytes() == before


def test_only_the_colours_of_a_real_scan_change(run, data):
    path = data / "clouds/lion_takanawa.copc.laz"
    before = laspy.read(path)
    restylings.restyling(np.array(before.xyz)).save("style.safetensors")
    printed = run(f"apply style.safetensors {shlex.quote(str(path))} -o lion.laz")
    after = laspy.read("lion.laz")
    changed = {n for n in before.point_format.dimension_names if np.any(before[n] != after[n])}
    assert changed == {"red", "green", "blue"} and "COPC" in printed.err


def test_a_picture_frames_and_a_video_show_the_same_view(run):
    for output in "view.png", "frames/", "tour.mp4":
        run(f"render scan.ply -o {output} --size 160x90 --frames 4")
    view = np.asarray(Image.open("view.png"))
    assert view.shape == (90, 160, 3) and view.std() > 10
    assert (np.asarray(Image.open("frames/frame-00000.png")) == view).all()
    assert np.abs(video_frames("tour.mp4")[0] - view.astype(int)).mean() < 3


def test_odd_sizes_make_a_video_and_new_frames_replace_only_old_frames(run):
    run("render scan.ply -o odd.mp4 --size 51x33 --frames 2")
    assert video_frames("odd.mp4").shape == (2, 34, 52, 3)
    run("render scan.ply -o frames --size 16x16 --frames 3")
    Path("frames/notes.txt").touch()
    run("render scan.ply -o frames --size 16x16 --frames 1 --overwrite")
    assert sorted(p.name for p in Path("frames").iterdir()) == ["frame-00000.png", "notes.txt"]


def test_info(run):
    described = json.loads(run("info scan.ply --json").out)
    assert described["points"] == len(POINTS) and described["up"] == [0, 0, 1]
    assert "object" in run("info scan.ply").out


def test_demo(monkeypatch, tiny_guide):
    monkeypatch.setattr(demo, "_POINTS", 5000)
    *clouds, sheet, video = impasto.demo("out", text="moss", guide=tiny_guide)
    points = [impasto.load(path).points() for path in clouds]
    assert len({p.positions.tobytes() for p in points}) == 1
    assert len({p.colors.tobytes() for p in points}) == 4
    assert Image.open(sheet).width == 1920 and len(video_frames(video)) == 3


BAD = {
    "stylize nothing.ply --text moss": "nothing.ply",
    "stylize empty.ply --text moss": "empty.ply",
    "stylize cut.ply --text moss": "cut.ply",
    "stylize words.ply --text moss": "words.ply",
    "stylize point.ply --text moss": "one place",
    "stylize 'two\nlines.ply' --text moss": "two lines.ply",
    "stylize scan.ply": "Give a style",
    "stylize scan.ply --text ''": "no words",
    "stylize scan.ply --text ' ?! '": "no words",
    f"stylize scan.ply --text {'moss' * 100}": "Shorten",
    "stylize scan.ply --image words.ply": "not a picture",
    "stylize scan.ply --text moss -o words.ply": "--overwrite",
    "stylize scan.ply --text moss -o scan.ply --overwrite": "never modified",
    "stylize scan.ply --text moss -o words.ply/a.ply": "cannot be written",
    "stylize scan.ply --text moss -o a.docx": "cannot be written",
    "stylize scan.ply --text moss --video a.gif": ".mp4",
    "stylize scan.ply --text moss -o a.ply --save-restyling a.ply": "two outputs",
    "stylize scan.ply --text moss --strength nan": "--strength",
    "stylize scan.ply --text moss --stroke-size 0": "--stroke-size",
    "stylize scan.ply --text moss --up w": "--up",
    "stylize scan.ply --text moss --change geometry": "no shape to give",
    "stylize scan.ply --text moss --method psnet": "--method paint",
    "apply scan.ply scan.ply": "not a saved restyling",
    "render scan.ply -o a.png --size big": "--size",
    "render scan.ply -o a.png --size 99999x9": "--size",
    "render scan.ply -o a.mp4 --frames 0": "--frames",
    "evaluate scan.ply scan.ply": "--text or --image",
}


@pytest.mark.parametrize("command", BAD, ids=lambda command: command[:60])
def test_bad_input_gets_one_line_before_any_model_loads(command, capsys, monkeypatch):
    monkeypatch.setattr("impasto.perception.hub.fetch", None)
    Path("empty.ply").touch()
    Path("cut.ply").write_bytes(Path("scan.ply").read_bytes()[:999])
    Path("words.ply").write_text("Dear reader")
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    Path("point.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex 2\n{properties}end_header\n1 2 3\n1 2 3\n"
    )
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with pytest.raises(SystemExit, match="2"):
        main(shlex.split(command))
    printed = capsys.readouterr()
    assert not printed.out and printed.err.count("\n") == 1 and BAD[command] in printed.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_interrupted_run_leaves_nothing():
    command = [
        sys.executable,
        "-m",
        "impasto",
        "render",
        "scan.ply",
        "-o",
        "a.mp4",
        "--frames",
        "9999",
    ]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(Path().glob(".impasto-*/a.mp4")):
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    assert process.returncode == 130 and list(Path().iterdir()) == [Path("scan.ply")]


def test_an_interrupt_that_numba_wraps_is_still_an_interrupt(monkeypatch):
    outer, inner = SystemError(), SystemError()
    outer.__cause__ = inner

    def fail(*_, **__):
        raise outer

    monkeypatch.setattr("impasto.api.describe.info", fail)
    with pytest.raises(SystemError):
        main(["info", "scan.ply"])
    inner.__cause__ = KeyboardInterrupt()
    with pytest.raises(SystemExit, match="130"):
        main(["info", "scan.ply"])


def test_help_info_and_render_do_not_import_torch():
    code = (
        "import sys; from impasto.cli import main; main(['--help']); main(['info', 'scan.ply']); "
        "main(['render', 'scan.ply', '-o', 'a.png']); assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_preview_draws_back_to_show_a_shape_that_grew():
    capture = impasto.load("scan.ply")
    low, high = np.full(3, -3, np.float32), np.full(3, 3, np.float32)
    doubling = Lattice(low, high, Lattice.nodes(low, high, (2, 2, 2)))
    impasto.apply(impasto.Restyling(capture.origin, warp=doubling), capture, preview="a.png")
    after = np.asarray(Image.open("a.png"))[-640:]
    assert after.std() > 10 and np.ptp(after[[0, -1]], axis=(0, 1)).max() == 0
