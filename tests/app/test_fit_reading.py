"""The page asks only what the ticked models need, and a saved fit brings its columns."""

from asyncio import run

import pandas as pd

from imm.app.fit import opening
from imm.app.fit import state as change
from imm.app.fit.state import FitState
from tests.app.fit_driver import INPUTS, as_file, fitted, input_file, load, only, page_text
from tests.app.test_fit_projects import Direct


def confirmed(state):
    return load(state.in_form.files, change.options_to_try(state, answering=True), state)


def test_a_frame_is_asked_for_only_by_a_model_with_swaps():
    state = load(input_file("field/frame_from_response.csv"))
    assert "around_non_targets" not in state.data.plots
    assert only(state, "mixture2p").plan()[0]
    state = only(state, "mixture3p")
    assert not state.plan()[0]
    assert "Response minus non-target" in page_text(state)
    assert confirmed(state).plan()[0][0].model == "mixture3p"


def test_mapped_columns_prevail_over_a_preselected_answer():
    table = pd.read_csv(INPUTS / "absolute_degrees.csv").iloc[:, 1:3].set_axis(["a", "b"], axis=1)
    state = load(as_file(table.assign(miss=[-1, 2, 0, 1, -30] * 48)))
    state = change.edit(change.edit(state, "read:response", "a"), "read:target", "b")
    assert confirmed(state).loaded.given == {"response": "a", "target": "b"}


def test_a_condition_with_an_empty_cell_stays_on_offer():
    table = pd.read_csv(INPUTS / "clean.csv").assign(cue=[None, *["a", "b"] * 119, "a"])
    assert "cue" in load(as_file(table)).data.factors


def test_a_saved_fit_brings_its_columns_in_any_order():
    trials = input_file("field/late_columns.csv")
    saved = (("fit.json", fitted(only(confirmed(load(trials)), "mixture2p")).fit.saved),)
    fewer = as_file(pd.read_csv(INPUTS / "field" / "late_columns.csv")[:150])
    for drops in ([trials + saved], [trials, saved], [saved, trials], [saved, fewer]):
        state = FitState()
        for files in drops:
            state = opening.receive(state, run(opening.dropped(Direct(), files, state)))
        assert state.loaded.reading.options["response"] == "slider.response"
        assert state.has_trials_of(state.fit) == (fewer not in drops)
