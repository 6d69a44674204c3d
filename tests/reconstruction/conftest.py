import numpy as np
import pytest
import yard


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMPASTO_CACHE", str(tmp_path / "cache"))
    return tmp_path


@pytest.fixture(scope="session")
def shots():
    """Six (camera, picture, depth) from along an arc."""
    return [yard.shoot(yard.camera(angle)) for angle in np.linspace(-20, 20, 6)]
