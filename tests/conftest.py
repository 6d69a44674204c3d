import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real captures and paintings."""
    folder = os.environ.get("IMPASTO_DATA")
    if not folder:
        pytest.skip("set IMPASTO_DATA to the folder of real captures")
    return Path(folder)


@pytest.fixture(scope="session")
def tiny_guide(tmp_path_factory):
    """The folder of a small random SigLIP that knows the words in `tiny_models.WORDS`."""
    import tiny_models

    folder = tmp_path_factory.mktemp("guide")
    tiny_models.guide(folder, "siglip")
    return str(folder)
