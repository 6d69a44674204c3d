import numpy as np
import pytest

import impasto
from impasto.synthetic import objects


@pytest.fixture(scope="session")
def chair():
    return impasto.load(objects.generate("chair", 3000, np.random.default_rng(3)))


@pytest.fixture(scope="session")
def car():
    return impasto.load(objects.generate("car", 2000, np.random.default_rng(4)))


@pytest.fixture(scope="session")
def sunset():
    """A picture that runs from dark violet to light orange."""
    rng = np.random.default_rng(0)
    ramp = np.linspace([0.2, 0.05, 0.35], [1.0, 0.7, 0.25], 40)[:, None]
    return (ramp + rng.normal(0, 0.04, (40, 50, 3))).clip(0, 1).astype(np.float32)
