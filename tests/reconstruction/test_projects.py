import errno
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yard
from PIL import Image
from scipy.spatial.transform import Rotation

import impasto
from impasto.reconstruction.projects import read_project
from impasto.reconstruction.workspace import fingerprint


def assert_true_to_the_yard(source, within=0.04):
    capture = impasto.reconstruct(source, "scene")
    positions = yard.measured(capture)
    assert len(positions) > 40_000 and np.percentile(yard.distance(positions), 80) < within
    assert capture.scene.up[2] > 0.97
    return capture


@pytest.fixture
def no_stereo(monkeypatch):
    monkeypatch.setattr("impasto.reconstruction.dense.estimate_depth", None)


def millimetres(depth):
    return Image.fromarray(np.where(np.isfinite(depth), depth * 1000, 65535).astype(np.uint16))


def test_transforms_as_they_are_really_saved(shots):
    project = yard.save_transforms(
        shots, applied_transform=[[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, -1, 0]]
    )
    text = (project / "transforms.json").read_text().replace("images/", "images\\\\")
    (project / "transforms.json").write_text(text.replace("2.png", "2"), encoding="utf-8-sig")
    (project / "images/0.png").unlink()
    (project / "images/5.png").write_bytes(b"not a picture")
    capture = assert_true_to_the_yard(project)
    assert len(capture.photos) == 4
    assert "0.png" in capture.notes[0] and "5.png" in capture.notes[1]


@pytest.mark.parametrize("fisheye", [False, True])
def test_lens_distortion_is_undone(shots, fisheye):
    camera = shots[0][0]

    def ideal(pixels):
        stored = (pixels - (camera.cx, camera.cy)) / camera.fx
        radius, ideal = np.linalg.norm(stored, axis=1), np.linspace(0, 2, 999)
        angle = np.arctan(ideal) if fisheye else ideal
        stretch = np.interp(radius, angle * (1 + 0.3 * angle**2), ideal) / radius
        return stored * stretch[:, None] * camera.fx + (camera.cx, camera.cy)

    bent = [yard.shoot(shot[0], ideal) for shot in shots[1:5]]
    model = "OPENCV_FISHEYE" if fisheye else "OPENCV"
    capture = assert_true_to_the_yard(yard.save_transforms(bent, k1=0.3, camera_model=model))
    photo = capture.scene.photos[0]
    assert np.abs(photo.read() - yard.shoot(photo.camera)[1].astype(int)).mean() < 2.5


def test_poses_may_refer_to_the_stored_or_the_upright_picture(shots):
    project = yard.save_transforms(shots[:4])
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(shots[1][1]).save(project / "images/1.png", exif=exif)
    Image.fromarray(np.rot90(shots[2][1])).save(project / "images/2.png", exif=exif)
    for photo, (_, picture, _) in zip(assert_true_to_the_yard(project).photos, shots, strict=False):
        assert np.abs(photo.read() - picture.astype(int)).mean() < 2


@pytest.mark.parametrize("scannet", [False, True])
def test_rgbd_frames_need_no_stereo(shots, no_stereo, scannet):
    names = "{}.color.jpg", "{}.depth.png", "{}.pose.txt", "camera-intrinsics.txt"
    if scannet:
        names = "color/{}.jpg", "depth/{}.png", "pose/{}.txt", "intrinsic/intrinsic_color.txt"
    for name in names:
        Path("rgbd", name).parent.mkdir(parents=True, exist_ok=True)
    yard.save(shots, "rgbd", names[0])
    for n, (camera, _, depth) in enumerate(shots):
        millimetres(depth).save(Path("rgbd", names[1].format(n)))
        pose = yard.world_from_camera(camera) if n else np.full((4, 4), -np.inf)
        np.savetxt(Path("rgbd", names[2].format(n)), pose, newline="\r\n")
    np.savetxt(Path("rgbd", names[3]), camera.matrix - [[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
    Path("rgbd", names[0].format(5)).write_bytes(b"")
    lost, damaged, *_ = assert_true_to_the_yard("rgbd", 0.005).notes
    assert "tracking was lost" in lost and names[0].format(5) in damaged


def test_free_view_synthesis(shots, no_stereo):
    folder = yard.save(shots, "Truck/dense/ibr3d_pw_0.25", "im_{:08}.jpg")
    cameras = [shot[0] for shot in shots]
    np.save(folder / "Ks.npy", [camera.matrix for camera in cameras])
    np.save(folder / "Rs.npy", [camera.rotation for camera in cameras])
    np.save(folder / "ts.npy", [camera.cam_from_world[:, 3] for camera in cameras])
    for n, (_, _, depth) in enumerate(shots):
        np.save(folder / f"dm_{n:08}.npy", np.nan_to_num(depth, posinf=0))
    assert_true_to_the_yard("Truck", 0.005)


def test_a_scene_folder_is_a_nerfstudio_project(shots, monkeypatch):
    impasto.reconstruct(yard.save_transforms(shots[:4]), "first")
    table = json.loads(Path("first/transforms.json").read_text())
    assert table.pop("impasto")["version"] == 1 and Path("first", table["ply_file_path"]).exists()
    Path("first/transforms.json").write_text(json.dumps(table))
    monkeypatch.setattr("impasto.reconstruction.dense.estimate_depth", None)
    assert_true_to_the_yard("first")


def write_colmap(shots, folder, camera_line="SIMPLE_RADIAL 320 240 {} 160 120 0", stem="my photo "):
    """With gaps in the ids, spaces in the names, and no points."""
    folder.mkdir(parents=True)
    (folder / "cameras.txt").write_text(f"# A comment\n7 {camera_line.format(shots[0][0].fx)}\n")
    lines = []
    for n, (camera, _, _) in enumerate(shots):
        turn = Rotation.from_matrix(camera.rotation).as_quat(scalar_first=True)
        numbers = " ".join(map(str, [*turn, *camera.cam_from_world[:, 3]]))
        lines.append(f"{3 * n + 2} {numbers} 7 {stem}{n}.png\n\n")
    (folder / "images.txt").write_text("".join(lines))
    (folder / "points3D.txt").touch()


def test_the_largest_colmap_text_model_is_used(shots):
    yard.save(shots[1:], "project/images", "my photo {}.png")
    write_colmap(shots[1:3], Path("project/sparse/0"))
    write_colmap(shots[1:5], Path("project/sparse/1"))
    capture = assert_true_to_the_yard("project")
    assert len(capture.photos) == 4 and "Of 2 COLMAP models" in capture.notes[0]


def test_a_dense_binary_colmap_workspace_needs_no_stereo(shots, no_stereo):
    yard.save(shots, "project/dense/images")
    write_colmap(shots, Path("text"), "SIMPLE_PINHOLE 320 240 {} 160 120", "")
    maps = Path("project/dense/stereo/depth_maps")
    maps.mkdir(parents=True)
    Path("project/dense/sparse").mkdir()
    code = "import pycolmap; pycolmap.Reconstruction('text').write_binary('project/dense/sparse')"
    subprocess.run([sys.executable, "-c", code], check=True)
    for n, (_, _, depth) in enumerate(shots):
        values = np.nan_to_num(depth, posinf=0).tobytes()
        (maps / f"{n}.png.geometric.bin").write_bytes(b"320&240&1&" + values)
    assert_true_to_the_yard("project", 0.005)


def test_poses_that_do_not_fit_the_pictures_are_refused(shots):
    others = [shots[n][0] for n in (3, 0, 5, 1, 4, 2)]
    mixed = [
        (camera, picture, depth) for camera, (_, picture, depth) in zip(others, shots, strict=True)
    ]
    with pytest.raises(impasto.InputError, match="they do not fit"):
        impasto.reconstruct(yard.save_transforms(mixed), "scene")
    assert not Path("scene").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"frames"', '"farmes"', "'frames' is missing"),
        ('"frames"', "", "not JSON"),
        ('"fl_x"', '"camera_model": "EQUIRECTANGULAR", "fl_x"', "EQUIRECTANGULAR"),
        ('"w": 320', '"w": 999', "shape of its camera"),
        ('"fl_x": ', '"fl_x": -', "focal length"),
        (".png", ".jpg", "Put back images/0.jpg"),
    ],
)
def test_a_bad_project_is_named(shots, old, new, message):
    path = yard.save_transforms(shots) / "transforms.json"
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(impasto.InputError, match=message):
        impasto.reconstruct("project", "scene")


def test_a_colmap_model_may_lie_beside_its_images(shots):
    write_colmap(shots, Path("project"))
    yard.save(shots, "project/images", "my photo {}.png")
    assert all(shot.picture.is_file() for shot in read_project(Path("project"), Path()).shots)


def test_a_rational_lens_keeps_its_denominator(shots):
    project = yard.save_transforms(shots, k1=0.3, k4=0.2, camera_model="FULL_OPENCV")
    assert read_project(project, Path()).shots[0].lens.coefficients == (0.3, 0, 0, 0, 0, 0.2, 0, 0)


def test_linked_photos_count_in_a_scenes_key(shots):
    for name, count in ("a", 3), ("b", 5):
        Path(name).mkdir()
        Path(name, "images").symlink_to(yard.save(shots[:count], f"{name} photos").absolute())
    assert fingerprint(Path("a"), "") != fingerprint(Path("b"), "")


def test_a_full_disk_keeps_the_finished_stages(shots, monkeypatch):
    def save(*_):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(np, "save", save)
    with pytest.raises(impasto.InputError, match="No space left"):
        impasto.reconstruct(yard.save_transforms(shots[:4]), "scene")
    assert len(list(Path("scene").glob(".unfinished/*/scene/images/*"))) == 4
