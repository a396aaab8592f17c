"""Which trials a fit belongs to, and which fit it replaces, on the page."""

from pathlib import Path

import pandas as pd
import pytest

from imm.app.fit import requests
from imm.app.fit import state as change
from imm.app.fit.records import Failure
from imm.app.fit.state import FitState
from imm.app.fit.worker import tasks
from imm.design.analysis import Analysis
from imm.fitting.bayes import runs
from tests.app.fit_driver import answered, as_file, ask, fitted, load, only, page_text, reopened

RELEASED = Path(__file__).parents[1] / "released"
TABLE = pd.read_csv(RELEASED / "trials.csv")
EDITED = TABLE.assign(col_nt1=-TABLE["col_nt1"])
AS_BEFORE = {"frame": "target"}


def loaded(table, state=None):
    return load(as_file(table), AS_BEFORE, state)


def test_a_saved_fit_of_an_edited_file_replaces_nothing():
    saved = fitted(only(loaded(TABLE), "imm")).fit.saved
    state = reopened(fitted(only(loaded(EDITED), "imm")), saved)
    assert [state.has_trials_of(fit) for fit in state.fits] == [True, False]
    # A model without non-targets agrees with both, but they are not ranked together.
    state = fitted(only(state, "mixture2p"))
    assert state.rivals(state.fit) == (state.fits[0], state.fit)


def test_files_in_another_order_are_the_same_trials():
    files = (*as_file(TABLE[:240], "a.csv"), *as_file(TABLE[240:], "b.csv"))
    state = load(files[::-1], AS_BEFORE, fitted(only(load(files, AS_BEFORE), "imm")))
    assert state.has_trials_of(state.fit)
    assert not any(isinstance(each, Failure) for each in answered(state).answers.values())
    assert len(fitted(state).fits) == 1


@pytest.mark.parametrize(("table", "own"), [(TABLE, True), (EDITED, False)])
def test_a_released_fit_is_matched_whichever_comes_first(table, own):
    saved = (RELEASED / "imm_by_person.json").read_bytes()
    for state in (reopened(loaded(table), saved), loaded(table, reopened(FitState(), saved))):
        assert state.has_trials_of(state.fit) == own


def test_a_run_cancelled_between_two_people_keeps_the_finished_fit(monkeypatch):
    monkeypatch.setattr(runs, "PAUSE", 0)
    state = loaded(TABLE[TABLE["ID"] < 3])
    analysis = Analysis("mixture2p", by=("ID",), method="bayes", max_draws=50)
    state = change.receive_fit(state, ask(requests.fit(state, analysis), "finished"))
    steps = tasks.fit(state.loaded.key, (), analysis, "cancelled")
    progress = next(each for each in steps if each.message.startswith("Fit 2 of 2: warming"))
    state = change.receive_fit(state, progress.partial())
    assert [fit.incomplete for fit in state.fits] == [False, True]
    assert "an incomplete fit is not ranked" in page_text(state)
