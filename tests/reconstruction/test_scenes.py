import json
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yard
from PIL import Image
from scipy.spatial import KDTree

import impasto
from impasto import formats
from impasto.cli import main
from impasto.methods.paint import recipe
from impasto.methods.stage import choose_stage
from impasto.options import Viewing
from impasto.reconstruction import dense
from impasto.rendering.trail import follow


@pytest.fixture(scope="module")
def scene(shots, tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    impasto.reconstruct(yard.save_transforms(shots, folder / "project"), folder / "scene")
    return folder / "scene"


@pytest.fixture
def matched(monkeypatch):
    """The photos that stereo has run on."""
    calls, original = [], dense.estimate_depth

    def estimate(photo, *rest, shrink):
        if shrink == 1:
            calls.append(photo.path.name)
        return original(photo, *rest, shrink=shrink)

    monkeypatch.setattr(dense, "estimate_depth", estimate)
    return calls


def test_every_verb_takes_a_scene(scene, tiny_guide, monkeypatch, capsys):
    monkeypatch.setitem(recipe.TEXT, "normal", replace(recipe.TEXT["normal"], steps=3))
    path, style = shlex.quote(str(scene)), f"--text moss --guide {shlex.quote(tiny_guide)}"
    main(shlex.split(f"stylize {path} {style} --strength 0.5 -o out.ply"))
    main(shlex.split(f"render {path} -o before.png --size 160x90"))
    main(shlex.split(f"render out.ply --cameras {path} -o after.png --size 160x90"))
    before, after = (np.asarray(Image.open(f"{n}.png").convert("L")) for n in ("before", "after"))
    assert (before != after).any() and np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.8
    capsys.readouterr()
    main(shlex.split(f"info {path} --json"))
    assert json.loads(capsys.readouterr().out)["photos"] == 6
    main(shlex.split(f"evaluate {path} out.ply {style} --json"))
    report = json.loads(capsys.readouterr().out)
    assert report["content"] > 0.8 and report["consistency"]["long"] < 0.05


def test_the_tour_and_the_fit_keep_to_the_real_cameras(scene):
    capture = impasto.load(scene)
    tour = capture.layout(Viewing()).tour(12, (160, 90))
    assert min(frame.coverage.mean() for frame in capture.frames(tour)) > 0.995
    views = choose_stage(capture, impasto.Options(), np.random.default_rng(0)).views
    eyes = (
        np.array([c.eye for c in [*tour, *(v.camera for v in views.projections)]]) + capture.origin
    )
    np.testing.assert_allclose(np.hypot(*eyes[:, :2].T), 5, atol=0.1)
    assert np.ptp(eyes[:12, 0]) > 2.5 and views.seen.mean() > 0.9


def test_a_trail_puts_shuffled_and_sideways_photos_right():
    cameras = [yard.camera(angle) for angle in np.random.default_rng(0).permutation(36) * 10]
    x, y, z = cameras[0].cam_from_world
    cameras[0] = replace(cameras[0], cam_from_world=np.stack([-y, x, z]), width=240, height=320)
    tour = follow(cameras, np.full(36, 5.0), np.array([0, 0, 1.0]), 0).tour(90, (16, 9))
    steps = np.diff(np.unwrap([np.arctan2(*camera.eye[:2]) for camera in tour]))
    assert abs(steps.sum()) > 5.5 and np.abs(steps).max() < 0.1
    assert max(abs(camera.rotation[0, 2]) for camera in tour) < 0.02


@pytest.mark.parametrize("normalized", [False, True])
def test_a_nerfstudio_camera_path(scene, shots, normalized):
    camera, picture, _ = shots[2]
    pose = yard.world_from_camera(camera) @ np.diag([1, -1, -1, 1])
    if normalized:
        transform = np.array([[0, -1, 0, 3], [0, 0, 1, 1], [-1, 0, 0, 2], [0, 0, 0, 1]])
        pose = transform @ pose
        pose[:3, 3] *= 0.2
        table = {"transform": transform[:3].tolist(), "scale": 0.2}
        Path("dataparser_transforms.json").write_text(json.dumps(table))
    stops = [{"camera_to_world": pose.ravel().tolist(), "fov": 45, "aspect": 4 / 3}] * 2
    path = {"render_width": 320, "render_height": 240, "seconds": 1, "camera_path": stops}
    Path("path.json").write_text(json.dumps(path))
    impasto.render(scene, "frames/", cameras="path.json")
    assert len(list(Path("frames").iterdir())) == 2
    assert np.abs(np.asarray(Image.open("frames/frame-00001.png")) - picture.astype(int)).mean() < 6

    stops[0]["camera_to_world"] = np.c_[np.eye(4, 3), (0, 0, -999, 1)].ravel().tolist()
    for table, message in (path, "no camera looks at"), ({}, "not a nerfstudio camera path"):
        Path("path.json").write_text(json.dumps(table))
        with pytest.raises(impasto.InputError, match=message):
            impasto.render(scene, "a.png", cameras="path.json")


def test_a_second_load_reuses_the_scene_until_a_photo_changes(shots, matched):
    project = yard.save_transforms(shots[:3])
    assert impasto.load(project).scene.folder == impasto.load(project).scene.folder
    assert len(matched) == 3
    Image.fromarray(shots[0][1] // 2).save(project / "images/0.png")
    impasto.load(project)
    assert len(matched) == 6


def test_an_interrupted_run_resumes(shots, matched):
    def stop(progress):
        if progress.stage == "Fusing":
            raise impasto.Cancelled

    project = yard.save_transforms(shots[:3])
    with pytest.raises(impasto.Cancelled):
        impasto.reconstruct(project, "scene", on_progress=stop)
    with pytest.raises(impasto.InputError, match="unfinished"):
        impasto.load("scene")
    assert len(impasto.reconstruct(project, "scene").photos) == len(matched) == 3
    parts = sorted(path.name for path in Path("scene").iterdir())
    assert parts == ["depths", "images", "points.ply", "transforms.json"]


def test_nothing_of_the_users_is_written_over(shots):
    first, second = yard.save_transforms(shots[:3], "a"), yard.save_transforms(shots[2:], "b")
    for output, message in ("a/scene", "nothing is written into it"), ("b", "is not Impasto's"):
        with pytest.raises(impasto.InputError, match=message):
            impasto.reconstruct(first, output, overwrite=True)
    with pytest.raises(impasto.InputError, match="nothing is written into it"):
        impasto.stylize(first, text="moss", preview="a/images/sheet.png")
    impasto.reconstruct(first, "scene")
    Path("scene/mine.txt").touch()
    with pytest.raises(impasto.InputError, match="--overwrite"):
        impasto.reconstruct(second, "scene")
    with pytest.raises(impasto.InputError, match="never modified"):
        impasto.stylize("scene", text="moss", output="scene/points.ply", overwrite=True)
    assert len(impasto.reconstruct(second, "scene", overwrite=True).photos) == 4
    assert Path("scene/mine.txt").exists()


def test_a_scene_from_a_later_version_is_refused(scene):
    Path("transforms.json").write_text(
        (scene / "transforms.json").read_text().replace('"version": 1', '"version": 2')
    )
    with pytest.raises(impasto.InputError, match="Upgrade"):
        impasto.load(".")


def test_a_missing_extra_names_the_install_line(shots, monkeypatch):
    monkeypatch.setattr("impasto.extras.find_spec", lambda name: None)
    with pytest.raises(impasto.InputError, match=r'pip install "impasto\[photos\]"'):
        impasto.reconstruct(yard.save(shots, "photos"), "scene")


def test_a_scene_becomes_a_textured_mesh(scene, monkeypatch):
    monkeypatch.setattr("impasto.formats.meshes.poisson._POINTS", 6000)
    monkeypatch.setattr("impasto.formats.meshes.poisson._TEXELS", 100_000)
    capture = impasto.load(scene)
    capture.save("yard.glb")
    mesh = formats.scan(Path("yard.glb"), sample_size=5000).sample
    upright = mesh.positions[:, [0, 2, 1]] * (1, -1, 1)
    assert np.median(yard.distance(upright)) < 0.05
    nearest = KDTree(capture.sample.positions).query(upright)[1]
    assert np.median(abs(mesh.colors - capture.colors[nearest])) < 0.04
