"""A measured similarity function on the Fit page."""

import pandas as pd
import pytest

import imm
from tests.app.fit_driver import as_file, fitted, load, only, page_text, reopened, setting

TYPED = "0=7, 10=5, 30=3, 90=1.4, 180=1"
TABLE = pd.DataFrame({"error": imm.rtcc(400, [0], d=2, similarity=TYPED, rng=1)})


@pytest.fixture
def state():
    return only(load(as_file(TABLE)), "tcc")


def test_the_typed_function_is_fitted_and_comes_back_from_a_saved_fit(state, tmp_path):
    expected = imm.fit(TABLE, "tcc", similarity=TYPED)
    done = fitted(setting(state, TYPED, "similarity", "tcc"))
    assert done.fits[0].analysis.similarity == expected.settings.similarity
    assert "measured similarity" in page_text(done)
    expected.save(tmp_path / "fit.json")
    opened = reopened(state, (tmp_path / "fit.json").read_bytes())
    assert opened.fits[0].analysis.similarity == expected.settings.similarity


def test_a_bad_function_blocks_the_fit(state):
    analyses, problem = setting(state, "0=1, 90=0", "similarity", "tcc").plan()
    assert not analyses
    assert "from 0 to 180" in problem
