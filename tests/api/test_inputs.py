import numpy as np
import pytest
import restylings
import shapes
from PIL import Image, ImageCms

import impasto
from impasto.formats.pictures import read_picture

POINTS = shapes.sphere(2000)


@pytest.mark.parametrize(
    ("white", "dtype"),
    [(1, float), (255, float), (255, np.uint8), (255, np.uint16), (65535, np.uint16)],
)
def test_array_colours_come_on_any_usual_scale(white, dtype):
    capture = impasto.load(POINTS.positions, (POINTS.colors * white).astype(dtype))
    np.testing.assert_allclose(capture.points().colors, POINTS.colors, atol=1 / 255)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((5, 4)), "has shape"),
        (np.ones((5, 3)), "one place"),
        (np.array([["a"] * 3]), "not numbers"),
        (np.hstack([np.eye(3), -np.eye(3)]), "values run from"),
    ],
)
def test_bad_arrays_are_refused(array, cause):
    with pytest.raises(impasto.InputError, match=cause):
        impasto.load(array)


def test_a_capture_without_colour_starts_from_intensity_else_from_shading():
    height = POINTS.positions[:, 2]
    lit = impasto.load(impasto.Points(POINTS.positions, fields={"intensity": 1000 * height}))
    assert np.corrcoef(lit.colors[:, 0], height)[0, 1] > 0.99
    shaded = impasto.load(impasto.Points(POINTS.positions, fields={"intensity": 0 * height}))
    assert shaded.colors.std() > 0.1 and not shaded.has_color and shaded.points().colors is None


def test_applying_far_from_the_fitted_place_is_refused():
    with pytest.raises(impasto.InputError, match="nowhere near"):
        impasto.apply(restylings.restyling(POINTS.positions), POINTS.positions + 50)


def test_pictures_are_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(tmp_path / "a.jpg", exif=exif)
    assert read_picture(tmp_path / "a.jpg").shape == (40, 20, 3)


@pytest.mark.parametrize(
    ("mode", "color", "name"),
    [
        ("L", 128, "a.jpg"),
        ("I;16", 0x8000, "a.png"),
        ("CMYK", (0, 0, 0, 127), "a.jpg"),
        ("RGBA", (0, 0, 0, 127), "a.png"),
        ("RGB", (128, 128, 128), "a.webp"),
    ],
)
def test_mid_grey_reads_the_same_however_it_was_saved(tmp_path, mode, color, name):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tagged = {"icc_profile": profile} if mode.startswith("RGB") else {}
    Image.new(mode, (16, 16), color).save(tmp_path / name, **tagged)
    np.testing.assert_allclose(read_picture(tmp_path / name), 0.5, atol=0.01)


def test_a_vast_picture_is_refused_unread(tmp_path):
    Image.new("1", (13_200, 13_200)).save(tmp_path / "a.png")
    with pytest.raises(impasto.InputError, match="170 megapixels"):
        read_picture(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["intensity", "scalar_Intensity", "Reflectance"])
def test_a_colourless_cloud_is_shaded_by_its_intensity_however_that_is_spelt(tmp_path, name):
    positions = shapes.sphere(500).positions
    impasto.load(impasto.Points(positions, fields={name: positions[:, 2]})).save(tmp_path / "a.ply")
    unchanged = impasto.Restyling(np.zeros(3), restylings.lattice(lambda colors: colors))
    impasto.apply(unchanged, tmp_path / "a.ply", output=tmp_path / "b.ply")
    assert np.corrcoef(impasto.load(tmp_path / "b.ply").colors[:, 0], positions[:, 2])[0, 1] > 0.99
