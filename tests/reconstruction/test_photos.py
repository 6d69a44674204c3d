from pathlib import Path

import laspy
import numpy as np
import pillow_heif
import pyproj
import pytest
import yard
from PIL import ExifTags, Image
from scipy.spatial.distance import pdist

import impasto
from impasto.api.inputs import default_output
from impasto.formats.video import write_video
from impasto.reconstruction.project import Landmarks, Project, Shot
from impasto.reconstruction.sfm.frames import choose
from impasto.reconstruction.sfm.pairing import choose_pairs
from impasto.reconstruction.sfm.placing import place

TO_DEGREES = pyproj.Transformer.from_crs(32719, 4326, always_xy=True)
CORNER = np.array([350_000, 6_300_000, 500])


def gps(position):
    longitude, latitude = TO_DEGREES.transform(*(position + CORNER)[:2])
    return latitude, longitude, position[2] + CORNER[2]


def tagged(position):
    latitude, longitude, altitude = gps(position)
    exif = Image.Exif()

    def parts(angle):
        minutes, seconds = divmod(abs(angle) * 3600, 60)
        return *divmod(minutes, 60), seconds

    exif[ExifTags.IFD.GPSInfo] = {
        1: "S",
        2: parts(latitude),
        3: "W",
        4: parts(longitude),
        6: altitude,
    }
    return exif


def test_a_folder_as_it_comes_off_a_phone(shots):
    pillow_heif.register_heif_opener()
    Path("photos").mkdir()
    for n, (camera, picture, _) in enumerate(shots):
        image, exif = Image.fromarray(picture), tagged(10 * camera.eye)
        if n == 1:
            image, exif[274] = image.transpose(Image.Transpose.ROTATE_90), 6
        if n == 4:
            image = Image.fromarray(yard.shoot(camera.resized(400, 300))[1])
        suffix = ("JPG", "jpg", "png", "heic", "jpeg", "jpg")[n]
        image.save(f"photos/été {n}.{suffix}", exif=exif, quality=95)
    Path("photos/cut.jpg").write_bytes(Path("photos/été 0.JPG").read_bytes()[:5000])
    Path("photos/._été 0.JPG").write_bytes(b"resource fork")
    Path("photos/notes.txt").touch()
    Image.effect_noise((320, 240), 60).save("photos/cat.png")
    before = {path: path.read_bytes() for path in Path("photos").iterdir()}

    capture = impasto.reconstruct("photos", "scene")
    assert {path: path.read_bytes() for path in Path("photos").iterdir()} == before
    assert len(capture.photos) == 6 and len(capture.notes) == 2
    assert "cut.jpg" in capture.notes[0] and "cat.png" in capture.notes[1]
    assert np.median(yard.distance((yard.measured(capture) - CORNER) / 10)) < 0.25
    assert default_output(Path("photos")) == Path("photos-styled.laz")
    impasto.stylize(capture, image=shots[0][1], method="psnet", output="out.laz")
    assert laspy.read("out.laz").header.parse_crs().to_epsg() == 32719


def test_a_video_gives_an_upright_scene_of_the_right_shape():
    frames = [yard.shoot(yard.camera(angle))[1] for angle in np.linspace(-20, 20, 8)]
    write_video(Path("walk.mp4"), frames, (320, 240))
    capture = impasto.load("walk.mp4")
    eyes = np.array([photo.camera.eye for photo in capture.photos])
    true = np.array([yard.camera(angle).eye for angle in np.linspace(-20, 20, 8)])
    np.testing.assert_allclose(
        pdist(eyes) / pdist(eyes).max(), pdist(true) / pdist(true).max(), atol=0.02
    )
    assert np.ptp(eyes[:, 2]) < 0.03 * pdist(eyes).max() and capture.scene.up.tolist() == [0, 0, 1]


def test_frames_are_sharp_and_spaced_by_motion():
    motion = np.r_[np.zeros(600), np.full(300, 0.01)]
    sharpness = np.where(np.arange(900) % 3, 1.0, 5.0)
    chosen = np.array(sorted(choose(sharpness, motion)))
    assert (chosen % 3 == 0).all() and (chosen >= 600).mean() > 0.9 and 40 < len(chosen) < 70


def test_large_sets_get_few_pairs_that_find_their_neighbours():
    rng = np.random.default_rng(0)
    order, world = rng.permutation(200), rng.normal(size=(200 * 40 + 200, 128)).astype(np.float32)
    neighbours = {
        tuple(sorted(pair)) for pair in zip(np.argsort(order), np.argsort(order)[1:], strict=False)
    }
    by_looks = choose_pairs(np.full((200, 2), np.nan), lambda n: world[40 * order[n] :][:200])
    by_place = choose_pairs(np.c_[order, order] * 1e-4, lambda n: world[:0])
    for pairs in by_looks, by_place:
        assert neighbours <= set(pairs) and len(pairs) < 20 * 200


@pytest.mark.parametrize(("size", "located"), [(30, True), (0.5, False)])
def test_gps_counts_only_where_the_path_dwarfs_its_noise(shots, size, located):
    rng = np.random.default_rng(1)
    project = Project(
        [Shot("", Path(), shot[0]) for shot in shots], Landmarks(np.zeros((1, 3)), [[0]] * 6)
    )
    places = [gps(size * shot[0].eye + rng.normal(0, 2, 3)) for shot in shots]
    placed = place(project, places)
    assert bool(placed.georeference) == located != bool(placed.notes)
    eyes = np.array([shot.camera.eye for shot in placed.shots])
    assert np.ptp(eyes[:, 2]) < 0.01 * pdist(eyes).max()
    if located:
        assert pdist(eyes).max() == pytest.approx(size * 10 * np.sin(np.radians(20)), rel=0.06)


def noise(count):
    pictures = np.random.default_rng(0).integers(0, 255, (count, 60, 80, 3), np.uint8)
    return [(None, picture.repeat(4, 0).repeat(4, 1), None) for picture in pictures]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda shots: shots[:2], r"holds 2 .*0.png, 1.png"),
        (lambda shots: noise(4), r"no two of its pictures overlap \(0.png"),
        (lambda shots: shots[:3] + noise(4), r"only 3 of its 7 .* not 3.png, 4.png"),
        (lambda shots: shots[:1] * 4, "only turned or stood still"),
        (lambda _: [yard.shoot(yard.camera(0, target=(x, 0, 0))) for x in range(4)], "only turned"),
    ],
    ids=["few", "no overlap", "few placed", "still", "turning"],
)
def test_photos_that_give_no_scene_are_explained(shots, make, message):
    with pytest.raises(impasto.InputError, match=message):
        impasto.reconstruct(yard.save(make(shots), "photos"), "scene")
    assert not Path("scene").exists()


@pytest.mark.parametrize("content", [b"", b"words", b"ffconcat version 1.0\nfile real.mp4\n"])
def test_what_is_no_video_is_refused(shots, content):
    write_video(Path("real.mp4"), [shots[0][1]] * 4, (320, 240))
    Path("walk.mp4").write_bytes(content)
    with pytest.raises(impasto.InputError, match=r"walk.mp4: .*no video"):
        impasto.reconstruct("walk.mp4", "scene")
