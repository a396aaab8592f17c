from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import imm

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(scope="session")
def inputs():
    return INPUTS


@pytest.fixture
def clean():
    """Simulated trials in radians, relative to the target."""
    return pd.read_csv(INPUTS / "clean.csv")


@pytest.fixture
def absolute():
    """The same trials in degrees, as they lay on the wheel."""
    return pd.read_csv(INPUTS / "absolute_degrees.csv")


@pytest.fixture(scope="session")
def assert_clean():
    """Checks trials against clean.csv as plain pandas reads it."""
    truth = pd.read_csv(INPUTS / "clean.csv").to_numpy()

    def check(trials):
        angles = np.column_stack([trials.responses.error, trials.displays.colours])
        np.testing.assert_array_equal(trials.displays.set_size, truth[:, 0])
        np.testing.assert_allclose(np.exp(1j * angles), np.exp(1j * truth[:, 1:]), atol=1e-6)
        assert np.nanmax(np.abs(angles)) <= np.pi

    return check


@pytest.fixture(scope="session")
def read():
    """Reads a table, text or bytes as the file trials.csv."""

    def as_file(content, **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        content = content.encode() if isinstance(content, str) else content
        return imm.read([("trials.csv", content)], **options)

    return as_file
