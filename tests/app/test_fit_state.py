import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from imm.app.fit import pieces, requests
from imm.app.fit import state as change
from imm.app.fit.choices import Choices, control_name
from imm.app.fit.mapping import typed_options
from imm.app.fit.records import Failure
from imm.app.fit.state import FitState, Running
from imm.app.html import text_of
from imm.design.analysis import Analysis
from imm.design.settings import Settings
from imm.errors import InputError
from imm.progress import with_time_left
from imm.results.tables.table import Entry, Table, named
from tests.app.fit_driver import (
    as_file,
    fitted,
    input_file,
    load,
    only,
    page_text,
    reopened,
    setting,
)


@pytest.fixture(scope="module")
def study():
    """Four people in two groups, with two set sizes and two delays within each."""
    rng = np.random.default_rng(3)
    person = np.repeat([1, 2, 3, 4], 120)
    table = pd.DataFrame(
        {
            "subject": person,
            "trial": np.tile(np.arange(120), 4),
            "age group": np.where(person < 3, "young", "old"),
            "set_size": np.resize([1, 2], 480),
            "delay": np.resize([100, 100, 900, 900], 480),
            "error": rng.vonmises(0, 6, 480),
        }
    )
    table["col_nt1"] = np.where(table.set_size > 1, rng.uniform(-3.1, 3.1, 480), np.nan)
    return load(as_file(table))


@pytest.fixture(scope="module")
def two_fits(study):
    return fitted(only(study, "mixture2p", "slots"))


def planned(state):
    (analysis,), problem = state.plan()
    assert not problem
    return analysis


def test_the_page_thread_needs_neither_pandas_nor_scipy():
    script = "import sys, imm.app.fit.view; sys.exit(len({'pandas', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_an_analysis_survives_its_settings_and_is_told_apart_by_its_priors():
    asked = Analysis("imm", method="bayes", priors={"c": "normal(1, 2)"}, seed=3)
    assert Analysis.of(Settings.of(asked)) in {asked}
    assert replace(asked, priors={}) not in {asked}


def test_the_richest_supported_model_is_preselected_per_participant(study):
    formulas = tuple(f"{name} ~ 0 + set_size" for name in ("kappa", "p_mem", "p_nt"))
    assert planned(study) == Analysis("mixture3p", formulas, by=("subject",))
    assert list(study.data.factors) == ["subject", "set_size", "age group", "delay"]


def test_a_model_that_predicts_the_set_size_effect_starts_without_formulas(study):
    assert planned(only(study, "slots")).formulas == ()


def test_an_unsupported_model_says_why_and_cannot_be_planned(study):
    assert "distances" in study.data.unsupported["imm"]
    assert "response times" in study.data.unsupported["cdm"]
    assert only(study, "imm", "cdm").plan() == ([], "")


def test_two_ticked_conditions_give_a_value_per_combination(study):
    state = setting(only(study, "mixture2p"), "on", "condition", "delay")
    state = setting(state, "on", "varies", "mixture2p", "kappa", "delay")
    assert planned(state).formulas[0] == "kappa ~ 0 + set_size:factor(delay)"


def test_a_column_that_splits_the_fits_is_no_condition(study):
    analysis = planned(setting(study, "on", "by", "set_size"))
    assert (analysis.by, analysis.formulas) == (("subject", "set_size"), ())


def test_participant_effects_leave_out_conditions_between_participants(study):
    state = setting(only(study, "mixture2p"), "bayes", "method")
    state = setting(state, "", "varies", "mixture2p", "p_mem", "set_size")
    state = setting(state, "on", "condition", "age group")
    state = setting(state, "on", "varies", "mixture2p", "p_mem", "age group")
    assert planned(state).by == ()
    assert planned(state).formulas == (
        "kappa ~ 0 + set_size + (0 + set_size || subject)",
        "p_mem ~ 0 + `age group` + (1 | subject)",
    )
    assert planned(setting(state, "", "effects")).by == ("subject",)


@pytest.mark.parametrize("typed", ["1 + delay", "kappa ~ 1 + delay", " ~1 + delay "])
def test_typed_formulas_and_fixes_take_the_place_of_ticks(study, typed):
    state = setting(only(study, "mixture2p"), typed, "formula", "mixture2p", "kappa")
    state = setting(state, " p_mem = 1 ;", "fix", "mixture2p")
    analysis = planned(setting(state, "on", "estimate", "mixture2p", "bias"))
    assert (analysis.formulas, analysis.fix) == (("kappa ~ 1 + delay", "bias ~ 1"), ("p_mem = 1",))


def test_a_bad_formula_is_refused_before_the_fit(study):
    assert "no column 'dealy'" in page_text(
        setting(study, "dealy", "formula", "mixture3p", "kappa")
    )


@pytest.mark.parametrize("seed", ["", "-1", "1.5", "x", "9" * 5000])
def test_a_bad_seed_blocks_the_fit(study, seed):
    analyses, problem = setting(setting(study, "bayes", "method"), seed, "seed").plan()
    assert not analyses
    assert "seed" in problem


@pytest.mark.parametrize(
    "analysis",
    [
        Analysis("slots"),
        Analysis("sdm", ("c ~ 0 + set_size", "kappa ~ delay", "bias ~ 0 + set_size"), ("subject",)),
        Analysis("mixture2p", (), ("subject", "delay"), ("p_mem[set_size=1]=1", "kappa=3")),
        Analysis("sdm", ("c ~ (1|subject)",), method="bayes", priors={"c": "normal(1, 2)"}, seed=7),
    ],
)
def test_restoring_a_fits_settings_plans_that_very_analysis(study, analysis):
    assert change.same_analysis(planned(change.adopt(study, analysis)), analysis)


@given(st.lists(st.text(), min_size=1, max_size=4), st.text())
def test_any_column_name_survives_as_a_controls_name(control, value):
    assert Choices().edit(control_name(*control), value).get(*control) == value


def test_a_question_is_preselected_and_leaves_the_loaded_trials(study):
    state = load(input_file("orientations.csv"), state=study)
    assert state.loaded is study.loaded
    assert change.options_to_try(state, answering=True) == {"period": 180}
    assert change.options_to_try(change.edit(state, "choice", "1"), True) == {"period": 360}
    assert change.options_to_try(state, answering=False) == {}


def test_a_file_without_a_header_opens_the_form_that_names_its_columns():
    ((name, content),) = input_file("clean.csv")
    state = load(((name, content.split(b"\n", 1)[1]),))
    assert "mapping" in state.unfolded
    for role, columns in {
        "error": "column_2",
        "set_size": "column_1",
        "non_targets": "3, 4, 5",
    }.items():
        state = change.edit(state, f"read:{role}", columns)
    state = load(state.pending.files, change.options_to_try(state, answering=True), state)
    assert state.loaded.reading.options["non_targets"] == ["column_3", "column_4", "column_5"]
    assert state.data.set_sizes == (2, 4)


def test_a_bad_file_leaves_the_trials_and_the_fits(two_fits):
    state = load(input_file("hole_within_set_size.csv"), state=two_fits)
    assert (state.loaded, state.fits) == (two_fits.loaded, two_fits.fits)
    assert "What was loaded before is unchanged" in page_text(state)
    assert change.dismiss_pending(state).pending is None


def test_corrections_become_the_readers_options():
    typed = {"period": "180", "unit": "", "rt": "", "x": "a, b*", "header_line": "0", "sheet": " "}
    options = {"period": 180, "unit": None, "rt": "", "x": ["a", "b*"], "header_line": 0}
    assert typed_options(typed) == options | {"sheet": None}
    with pytest.raises(InputError, match="Header line"):
        typed_options({"header_line": "two"})


def test_the_same_analysis_replaces_its_fit_and_another_adds_one(two_fits):
    again = fitted(only(two_fits, "slots"))
    assert list(again.labels().values()) == ["mixture2p", "slots"]
    varied = fitted(setting(again, "on", "varies", "slots", "kappa", "set_size"))
    assert list(varied.labels().values()) == ["mixture2p", "slots (1)", "slots (2)"]


def test_an_incomplete_run_neither_replaces_a_complete_one_nor_is_ranked(two_fits):
    cut_short = replace(two_fits.fit, key="cut", incomplete=True)
    state = change.receive_fit(two_fits, cut_short)
    assert len(state.fits) == 3
    assert state.rivals(cut_short) == (cut_short,)
    assert state.rivals(two_fits.fit) == two_fits.fits


def test_errors_alone_are_never_ranked_against_errors_and_times(two_fits):
    timed = replace(two_fits.fit, key="timed", analysis=Analysis("cdm"))
    state = change.edit(change.receive_fit(two_fits, timed), "shown", two_fits.shown)
    assert state.rivals(state.fit) == two_fits.fits
    assert "Not ranked with cdm" in page_text(state)


def test_a_fit_says_when_the_settings_have_moved_on(two_fits):
    assert "settings differ" not in page_text(two_fits)
    assert "settings differ" in page_text(setting(two_fits, "", "by", "subject"))


def test_a_fit_is_not_plotted_against_other_trials(two_fits):
    state = load(input_file("clean.csv"), state=two_fits)
    assert "not of the trials loaded above" in page_text(state)
    assert requests.plots(state, state.fit).data == ""
    assert len(fitted(state).rivals(state.fit)) == 2


def test_another_reading_of_the_non_targets_counts_as_other_trials(two_fits):
    state, files = fitted(only(two_fits, "mixture3p")), two_fits.loaded.files
    assert load(files, {}, state).has_trials_of(state.fit)
    assert not load(files, {"frame": "reversed"}, state).has_trials_of(state.fit)


def test_an_edit_of_a_column_that_a_fit_did_not_use_leaves_it_its_trials(two_fits):
    ((name, content),) = two_fits.loaded.files
    state = load(((name, content.replace(b"young", b"old", 30)),), {}, two_fits)
    assert state.has_trials_of(state.fit)


def test_a_saved_fit_reopens_alone_and_finds_its_trials_later(two_fits):
    state = reopened(FitState(), two_fits.fit.saved)
    assert [t.rows for t in state.fit.tables] == [t.rows for t in two_fits.fit.tables]
    assert "To plot this fit against its data" in page_text(state)
    assert load(two_fits.loaded.files, state=state).has_trials_of(state.fit)


def test_only_running_and_long_unsaved_fits_guard_the_page(two_fits):
    assert not two_fits.has_unsaved_work
    assert replace(two_fits, run=Running("imm")).has_unsaved_work
    long = change.receive_fit(two_fits, two_fits.fit, seconds=60)
    assert long.has_unsaved_work
    assert not change.mark_saved(long, long.shown).has_unsaved_work
    assert not change.remove_fit(long, long.shown).has_unsaved_work


def test_a_failed_request_is_asked_again_only_on_a_retry(two_fits):
    request = requests.unanswered(two_fits)[0]
    failed = change.receive_answer(two_fits, request, Failure("Stopped.", refused=False))
    assert request not in requests.unanswered(failed)
    assert request in requests.unanswered(change.forget_failures(failed))


def test_a_large_table_is_shown_a_page_at_a_time():
    rows = tuple((Entry(f"<{row}>"), *[Entry("1")] * 29) for row in range(5000))
    table = Table("big", "Big", named(map(str, range(30))), rows)
    pages = [
        text_of(pieces.table(change.edit(FitState(), "pick:rows-big", str(page)), table))
        for page in (0, 1, 9999)
    ]
    assert [text.count("<") for text in pages] == [20, 20, 20]
    assert "<20>" in pages[1]
    assert "<4999>" in pages[2]


def test_time_left_follows_the_pace():
    assert with_time_left("Fitted 1 of 4", 0.25, 10) == "Fitted 1 of 4, about 30 s left"
    assert with_time_left("Fitted 1 of 4", 0.25, 1) == "Fitted 1 of 4"
    assert with_time_left("Sampling", 0.25, 60) == "Sampling, about 3 min left"
