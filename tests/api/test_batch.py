import json
import os
import shlex
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest
import shapes
from PIL import Image

import impasto
from impasto.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, points in ("a/scan.ply", shapes.sphere(500)), ("b/scan.ply", shapes.terrain(500)):
        impasto.load(points).save(name)
    for color in "red", "blue":
        Image.new("RGB", (8, 8), color).save(f"{color}.png")


def test_a_bad_file_fails_alone_and_a_rerun_does_only_what_is_missing(capsys):
    def run(*more):
        styles = shlex.split("--image red.png --image blue.png --method psnet -o out --json")
        with pytest.raises(SystemExit, match="1"):
            main(["batch", "a/scan.ply", "bad.ply", "b/scan.ply", *styles, *more])
        out, err = capsys.readouterr()
        return json.loads(out)["jobs"], err.splitlines()[-1]

    Path("bad.ply").write_text("words")
    jobs, summary = run()
    assert (
        summary == "impasto: 4 written, 0 skipped, 2 failed" and "not a PLY" in jobs[2]["notes"][0]
    )
    assert [impasto.load(job["output"]).colors.mean(axis=0).argmax() for job in jobs[:2]] == [0, 2]
    Path(jobs[0]["output"]).unlink()
    assert run()[1] == "impasto: 1 written, 3 skipped, 2 failed"
    assert run("--strength", "0.5")[1] == "impasto: 4 written, 0 skipped, 2 failed"


def test_a_prompt_cannot_name_a_path(tiny_guide):
    (outcome,) = impasto.batch(["nothing.ply"], "out", texts=["../../moss"], guide=tiny_guide)
    assert Path(outcome.output).parent == Path("out").absolute() and outcome.status == "failed"


def test_a_ray_cluster_finishes_the_job_of_a_killed_worker(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    import psutil
    import ray

    killed, over = [], threading.Event()

    def kill_one():
        while not (killed or over.is_set()):
            for process in psutil.Process().children(recursive=True):
                if not killed and process.is_running() and _title(process).startswith("ray::_run"):
                    os.kill(process.pid, signal.SIGKILL)
                    killed.append(process.pid)
            time.sleep(0.01)

    def _title(process):
        return "".join(process.as_dict(["cmdline"])["cmdline"] or ())

    cluster = ray.init(
        "local",
        num_cpus=2,
        include_dashboard=False,
        object_store_memory=10**8,
        _node_ip_address="127.0.0.1",
    )
    killer = threading.Thread(target=kill_one)
    killer.start()
    try:
        address = cluster.address_info["gcs_address"]
        inputs = ["a/scan.ply", "b/scan.ply", "nothing.ply"]
        outcomes = impasto.batch(inputs, "out", images=["red.png"], method="psnet", ray=address)
    finally:
        over.set()
        killer.join()
        ray.shutdown()
    assert killed and [outcome.status for outcome in outcomes] == ["written", "written", "failed"]
    here = impasto.batch(inputs[:1], "here", images=["red.png"], method="psnet")
    assert (
        abs(impasto.load(here[0].output).colors - impasto.load(outcomes[0].output).colors).max()
        < 0.01
    )


def test_new_branches_are_a_new_job_and_are_never_replaced():
    shutil.copy(Path(impasto.__file__).parent / "methods/psnet/branches.safetensors", "own")
    options = dict(method="psnet", psnet=impasto.PSNetSettings(branches=Path("own")))
    for written in 1, 2:
        os.utime("own", (written, written))
        (job,) = impasto.batch(["a/scan.ply"], "out", images=["red.png"], **options)
        assert job.status == "written"
    with pytest.raises(impasto.InputError, match="is an input"):
        impasto.stylize(
            "a/scan.ply", image="red.png", save_restyling="own", overwrite=True, **options
        )
