from dataclasses import replace

import laspy
import numpy as np
import pytest
from formats.cloud_files import invert, same, scan, written


def files(data, *patterns):
    found = sorted(path for pattern in patterns for path in data.glob(pattern))
    assert found
    return found


def test_ply_files_change_only_in_colour(data, tmp_path):
    for path in files(data, "clouds/**/*.ply", "meshes/*.ply"):
        source = scan(path)
        assert written(source, tmp_path / "a.ply", same, moves=True) == path.read_bytes(), path
        source.write(tmp_path / "a.ply", invert)
        result = scan(tmp_path / "a.ply")
        np.testing.assert_allclose(result.sample.colors, 1 - source.sample.colors, atol=1e-6)
        colors = np.concatenate([chunk.colors for chunk in source.chunks()])
        assert written(result, tmp_path / "b.ply", painter(colors)) == path.read_bytes(), path


def painter(colors):
    """An edit that hands out these colours in order."""
    done = 0

    def edit(chunk):
        nonlocal done
        done += len(chunk)
        return replace(chunk, colors=colors[done - len(chunk) : done])

    return edit


def test_las_files_change_only_in_colour(data, tmp_path):
    def records(cloud):
        every = [*cloud.vlrs, *(cloud.evlrs or [])]
        return [
            (r.user_id, r.record_id, r.record_data_bytes()) for r in every if r.user_id != "copc"
        ]

    for path in files(data, "clouds/*.las", "clouds/*.laz"):
        target = tmp_path / f"a{path.suffix}"
        scan(path).write(target, invert)
        old, new = laspy.read(path), laspy.read(target)
        white = 65535 if old.red.max() > 255 else 255
        for name in ("red", "green", "blue"):
            old[name] = white - old[name]
        assert old.points.array.tobytes() == new.points.array.tobytes(), path
        assert records(old) == records(new), path
        for name in ("scales", "offsets", "mins", "maxs", "creation_date", "version"):
            assert np.array_equal(getattr(old.header, name), getattr(new.header, name)), name


@pytest.mark.parametrize(
    ("name", "suffix"), [("autzen_trim.laz", ".ply"), ("psnet_car.ply", ".laz")]
)
def test_conversion_keeps_coordinates_and_colours(data, tmp_path, name, suffix):
    source = scan(data / "clouds" / name)
    source.write(tmp_path / f"a{suffix}", same)
    result = scan(tmp_path / f"a{suffix}").sample
    np.testing.assert_allclose(result.positions, source.sample.positions, rtol=0, atol=1e-9)
    np.testing.assert_allclose(result.colors, source.sample.colors, atol=1e-7)
