import os
from pathlib import Path

# Test processes share the cores; BLAS threads would only fight over them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

PUBLISHED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def published_data():
    """The folder of published data sets, which the project may read but not ship."""
    if not PUBLISHED_DATA.is_dir():
        pytest.skip("the published data sets are not beside this checkout")
    return PUBLISHED_DATA
