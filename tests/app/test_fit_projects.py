"""Projects, the tab's stored work, and names of fits, without a browser."""

import itertools
import json
from dataclasses import replace

import pandas as pd
import pytest

import imm
from imm.app.fit import opening, project, requests
from imm.app.fit import state as change
from imm.app.fit.records import Upload
from imm.app.fit.state import FitState
from imm.app.fit.worker import tasks
from imm.data.project_file import ProjectFile
from imm.errors import InputError
from tests.app.fit_driver import INPUTS, as_file, fitted, input_file, load, only, page_text, setting

KEYS = (f"opened {number}" for number in itertools.count())


class Direct:
    async def read(self, files, given, example):
        key = next(KEYS)
        return Upload(key, files, given, example, tasks.read(key, files, given))

    async def reopen(self, saved):
        return tasks.reopen(next(KEYS), saved)


def run(work):
    """Nothing here waits, so no event loop is needed."""
    with pytest.raises(StopIteration) as end:
        work.send(None)
    return end.value.value


def drop(state, *files):
    return opening.receive(state, run(opening.dropped(Direct(), files)))


def reloaded(state):
    return opening.receive(FitState(), run(opening.stored(Direct(), project.to_store(state))))


@pytest.fixture(scope="module")
def work():
    state = load(input_file("response_relative.csv"), {"frame": "response"})
    state = change.edit(fitted(only(state, "mixture2p", "mixture3p")), "fit-name", "with swaps")
    state = change.edit(change.edit(state, "shown", state.fits[0].key), "project-name", "Exp 1/2")
    return setting(only(state, "sdm"), "kappa = 3", "fix", "sdm")


def test_a_reload_and_a_project_restore_the_same_page(work):
    saved = project.as_project(work).to_bytes()
    for state in (reloaded(work), drop(FitState(), ("renamed.zip", saved))):
        assert [fit.saved for fit in state.fits] == [fit.saved for fit in work.fits]
        assert (state.choices, state.project_name) == (work.choices, "Exp 1/2")
        assert state.loaded.given == {"frame": "response"}
        assert page_text(state) == page_text(work)


def test_the_pages_project_opens_in_python(work, tmp_path):
    path = tmp_path / "study.imm"
    path.write_bytes(project.as_project(work).to_bytes())
    trials, fits = imm.load_project(path)
    clean = imm.read(INPUTS / "clean.csv")
    assert trials.displays.colours == pytest.approx(clean.displays.colours, abs=1e-3, nan_ok=True)
    assert list(fits) == ["mixture2p", "with swaps"]
    assert fits["with swaps"].to_json().encode() == work.fits[1].saved


def test_pythons_project_opens_on_the_page_and_adds_to_its_fits(work, tmp_path):
    file, path = INPUTS / "response_relative.csv", tmp_path / "study.imm"
    result = imm.fit(imm.read(file, frame="response"), "sdm")
    imm.save_project(path, file, {"mine": result}, frame="response")
    state = drop(work, (path.name, path.read_bytes()))
    assert list(state.labels().values()) == ["mixture2p", "with swaps", "mine"]
    assert state.has_trials_of(state.fit)


def test_the_stored_options_decide_where_the_answers_now_read_otherwise():
    state = load(input_file("clean.csv"))
    saved = project.as_project(state)
    saved = replace(saved, options={**saved.options, "frame": "reversed"})
    assert drop(FitState(), ("a.imm", saved.to_bytes())).loaded.reading.options == saved.options


def test_an_open_question_survives_a_reload(work):
    state = reloaded(load(input_file("orientations.csv"), state=work))
    assert state.question and state.data and len(state.fits) == 2


def test_trials_dropped_with_a_damaged_fit_are_not_even_read(work):
    class Watchful(Direct):
        async def read(self, *_):
            pytest.fail("the trials would have replaced the loaded ones")

    files = (*input_file("clean.csv"), ("cut.json", work.fit.saved[:-9]))
    with pytest.raises(InputError, match="cut short"):
        run(opening.dropped(Watchful(), files))


@pytest.mark.parametrize("page", [{"controls": [[]]}, {"fits": [3]}, {"given": 1}, {"example": 1}])
def test_damaged_settings_are_refused(page):
    with pytest.raises(InputError, match="damaged"):
        drop(FitState(), ("a.imm", ProjectFile(input_file("clean.csv"), page=page).to_bytes()))


def test_a_saved_fit_still_holds_no_trials(work):
    errors = pd.read_csv(INPUTS / "response_relative.csv", dtype=str).iloc[:20].to_numpy().ravel()
    long = [text for text in errors if isinstance(text, str) and len(text) > 7]
    assert long and not any(text in json.dumps(json.loads(work.fit.saved)) for text in long)


def test_a_name_reaches_the_comparison_and_the_downloads_and_outlives_a_refit(work):
    state = change.edit(work, "shown", work.fits[1].key)
    assert "with swaps" in requests.among_rivals(state, state.fit, "comparison").arguments
    assert (state.stem(state.fit), state.project_stem) == ("with-swaps", "Exp-1-2")
    assert fitted(only(state, "mixture3p")).fit.name == "with swaps"
    assert drop(FitState(), ("with-swaps-fit.json", state.fit.saved)).fit.name == "with-swaps"
    twins = change.edit(work, "fit-name", "with swaps")
    assert [twins.stem(fit) for fit in twins.fits] == ["with-swaps-1", "with-swaps-2"]


def test_restoring_a_hierarchical_fit_keeps_its_participant_effects():
    table = pd.read_csv(INPUTS / "clean.csv")
    state = load(as_file(table.assign(ID=[1, 2, 3, 4] * (len(table) // 4))))
    state = setting(only(state, "mixture2p"), "bayes", "method")
    (analysis,), _ = state.plan()
    assert all("|" in formula for formula in analysis.formulas)
    again = change.adopt(replace(state, choices=change.Choices()), analysis)
    assert again.plan()[0] == [analysis]
    assert not [control for control in again.choices.values if control[0] == "formula"]
    assert all("| ID)" in formula for formula in only(again, "sdm").plan()[0][0].formulas)
    assert setting(again, "ml", "method").plan()[0][0].by == ("ID",)

    partly = replace(analysis, formulas=analysis.formulas[:1])
    assert change.same_analysis(change.adopt(state, partly).plan()[0][0], partly)
