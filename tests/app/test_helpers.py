"""Work that helpers share gives the numbers of one worker, whatever the helpers do."""

import pickle

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imm
from imm.app import dispatch
from imm.app.fit.worker import ahead
from imm.design.analysis import Analysis
from imm.design.settings import Settings
from imm.fitting.fit import fit_steps
from imm.offers import BOARD
from imm.progress import Progress, finish, share_out


@pytest.fixture(scope="module", autouse=True)
def open_board():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BOARD, "is_open", True)
        yield


def ask(*request):
    return pickle.loads(dispatch.answer(pickle.dumps(request)))


def square(number):
    yield from range(3)
    return number**2


@given(st.lists(st.sampled_from(["wait", "take", "finish", "die"]), max_size=40))
def test_results_keep_their_order_and_a_dead_helper_loses_none(events):
    done, held = [], []
    steps = share_out(square, range(7), done, lambda _: Progress(0, ""))
    for event, _ in zip(events, steps, strict=False):
        if event == "take" and (lent := ask("exchange", {}).value):
            held.append(lent)
        elif event in ("finish", "die") and held:
            number, piece = held.pop()
            if event == "finish":
                BOARD.hand_in(number, pickle.loads(finish(dispatch.do_piece(piece))))
    finish(steps)
    assert done == [0, 1, 4, 9, 16, 25, 36]
    assert ask("exchange", {}).offers == {}


def helped(steps):
    """Run a job while a helper takes all that it can. Gives the result and the pieces taken."""
    taken = []

    def help_out(_progress):
        finished = {}
        while lent := ask("exchange", finished).value:
            taken.append(lent[0])
            finished = {lent[0]: finish(dispatch.do_piece(lent[1]))}

    return finish(steps, help_out), len(taken)


@pytest.fixture(scope="module")
def trials():
    errors = imm.rmixture2p(200, kappa=8, p_mem=0.7, rng=1)
    return imm.read(pd.DataFrame({"error": errors, "ID": [1, 2] * 100}))


def test_posteriors_of_groups_are_the_same(trials, monkeypatch):
    monkeypatch.setattr("imm.fitting.bayes.runs.PAUSE", 0)
    settings = Settings("mixture2p", by=("ID",), method="bayes", max_draws=20)
    shared, taken = helped(fit_steps(trials, settings))
    assert taken == 1
    monkeypatch.setattr(BOARD, "is_open", False)
    assert shared.to_json() == finish(fit_steps(trials, settings)).to_json()


def test_a_model_that_a_helper_fitted_is_not_fitted_again(trials):
    first, second = Analysis("mixture2p"), Analysis("sdm")
    ahead.expect(trials, [second])
    helped(ahead.fitted(trials, first))
    reports = []
    result = finish(ahead.fitted(trials, second), reports.append)
    ahead.expect(None, [])
    assert reports == []
    assert result.to_json() == imm.fit(trials, "sdm").to_json()
    assert BOARD.unfinished() == {}
