import io
import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import imm
from imm.app.fit import requests
from imm.app.fit import state as change
from imm.app.fit.state import FitState
from imm.app.fit.view import view
from imm.app.fit.worker import examples, tasks
from imm.app.html import to_html
from imm.errors import InputError
from imm.progress import finish
from imm.results.estimate import Estimate
from imm.results.tables.entries import estimate_entry
from imm.results.tables.table import number
from imm.site.examples import fennell_2023
from tests.app.fit_driver import (
    INPUTS,
    answered,
    as_file,
    ask,
    fitted,
    input_file,
    load,
    only,
    page_text,
    reopened,
    rows_of,
    setting,
)

REFERENCE = INPUTS.parents[1] / "reference"
SMALL_PNG = ("png", "dark", 340, 1)


@pytest.fixture(scope="module")
def simulated():
    return fitted(only(load(tasks.example("simulated")[1]), "imm", "mixture2p"))


@pytest.fixture(scope="module")
def bayesian():
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"id": np.repeat(list("abcd"), 200), "set_size": np.resize([2, 4], 800)})
    table["error"] = imm.rmixture2p(800, kappa=9, p_mem=np.resize([0.9, 0.5], 800), rng=rng)
    state = setting(only(load(as_file(table)), "mixture2p"), "bayes", "method")
    return setting(state, "", "varies", "mixture2p", "kappa", "set_size")


def frame(content):
    return pd.read_csv(io.BytesIO(content))


def showing(state, index):
    return change.edit(state, "shown", state.fits[index].key)


def test_the_simulated_example_gives_back_the_values_that_it_states(simulated):
    example, _ = tasks.example("simulated")
    assert "simulated" in example.title
    rows = rows_of(simulated.fits[0], "summary")
    for row in (row for row in rows if not row["Parameter"].text.startswith("p_")):
        true = examples.TRUE_VALUES[row["Parameter"].text]
        assert f"{row['Parameter'].text} = {true:g}" in example.credit
        assert float(row["Median"].text) == pytest.approx(true, rel=0.35)


def test_the_comparison_ranks_the_true_model_first(simulated):
    table = ask(requests.among_rivals(simulated, simulated.fit, "comparison"))
    assert [row[0].text for row in table.rows] == ["imm", "mixture2p"]
    exported = frame(ask(requests.csv(simulated, simulated.fit, "comparison")))
    assert list(exported.k) == [8 * 4, 8 * 2 * 3]


def test_the_tutorial_reaches_the_best_known_fits(monkeypatch):
    monkeypatch.setattr(examples, "FOLDER", fennell_2023().parent)
    example, files = tasks.example("tutorial")
    state = fitted(change.start_tutorial(load(files), example.analysis))
    known = pd.read_csv(REFERENCE / "fennell_2023_fits.csv")
    best = known[known.source == "best_known"].nll_exact
    assert state.fit.tables[0].name == "tutorial"
    shown = [float(row["NLL"].text.replace(",", "")) for row in rows_of(state.fit, "tutorial")]
    assert shown == pytest.approx(list(best), abs=0.016)


def test_the_generated_python_gives_the_exported_numbers(simulated, tmp_path, monkeypatch):
    ((name, content),) = simulated.loaded.files
    (tmp_path / name).write_bytes(content)
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(ask(requests.among_rivals(simulated, simulated.fit, "code"))["Python"], names)
    exported = frame(ask(requests.csv(simulated, simulated.fit, "estimates")))
    assert list(exported.estimate) == pytest.approx(list(names["result2"].estimates.estimate))


@given(st.floats(allow_nan=False, allow_infinity=False, min_value=-1e300, max_value=1e300))
def test_a_number_reads_back_to_its_digits(value):
    read = float(number(value).replace("−", "-").replace(",", ""))
    assert read == pytest.approx(value, rel=0.0051 if 1e-4 <= abs(value) < 1e6 else 0.051)


@pytest.mark.parametrize("status", ["at_bound", "unlimited", "not_estimable", "not_converged"])
def test_a_flagged_estimate_is_never_a_bare_number(status):
    cell = estimate_entry(Estimate("s", {}, 42.0, 3, math.inf, status))
    assert cell.flagged
    assert cell.text[0].isalpha()
    assert status != "unlimited" or "42" not in cell.text + cell.detail


def test_swaps_at_set_size_one_are_shown_as_not_estimable():
    state = fitted(load(as_file(_clean_with_set_size_one())))
    first = next(row for row in rows_of(state.fit, "estimates") if row["Parameter"].text == "p_nt")
    assert (first["Condition"].text, first["Estimate"].text) == ("set_size 1", "not estimable")


def _clean_with_set_size_one():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"set_size": np.resize([1, 2], 200), "error": rng.vonmises(0, 4, 200)})
    return table.assign(col_nt1=np.where(table.set_size > 1, rng.uniform(-3.1, 3.1, 200), np.nan))


def test_the_explorer_gets_one_persons_values_and_errors(simulated):
    state = change.edit(change.edit(simulated, "pick:person", "2"), "pick:condition", "1")
    given, _ = ask(requests.hand_over(state, state.fit))
    trials = frame(state.loaded.files[0][1]).query("participant == 3 and set_size == 4")
    saved = json.loads(state.fit.saved)["fits"][2]["estimates"]
    assert (given.model, given.set_size) == ("mixture2p", 4)
    assert given.values["kappa"] == pytest.approx(saved["kappa[set_size=4]"]["estimate"])
    assert np.cos(given.observed.responses.error) == pytest.approx(np.cos(trials.error))


def test_a_saved_fit_without_its_trials_hands_over_values_alone(simulated):
    state = reopened(FitState(), simulated.fits[0].saved)
    given, _ = ask(requests.hand_over(state, state.fit))
    assert given.observed is None
    assert given.values["b"] == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved[:-40],
        lambda saved: saved.replace(b'"format": 1', b'"format": 2'),
        lambda saved: json.dumps(json.loads(saved) | {"source": {}}).encode(),
        lambda saved: json.dumps(
            json.loads(saved) | {"source": {"files": 1, "options": 2}}
        ).encode(),
    ],
)
def test_a_damaged_saved_fit_is_refused(simulated, damage):
    with pytest.raises(InputError):
        reopened(simulated, damage(simulated.fit.saved))


def test_every_offered_plot_is_drawn_and_described(simulated):
    state = answered(showing(simulated, 0))
    titles = state.answers[requests.plots(state, state.fit)]
    assert {"around_target", "around_non_targets", "swaps_by_distance"} < set(titles)
    for name in titles:
        picked = change.edit(change.edit(state, "pick:plot", name), "pick:group", "1")
        png, alternative = ask(requests.fit_picture(answered(picked), state.fit), SMALL_PNG)
        assert png.startswith(b"\x89PNG")
        assert any(letter.isdigit() for letter in alternative)


def test_names_that_look_like_markup_or_formulas_stay_text():
    column, level = '<img src=x onerror="alert(1)">', "=HYPERLINK('x')"
    table = _clean_with_set_size_one().assign(**{column: np.repeat([level, "<b>`]"], 100)})
    state = setting(only(load(as_file(table)), "mixture2p"), "on", "condition", column)
    state = answered(fitted(setting(state, "on", "varies", "mixture2p", "kappa", column)))
    html = to_html(view(state))
    assert "<img" not in html
    assert "<b>" not in html
    assert f"{column} {level}" in page_text(state)
    exported = frame(ask(requests.csv(state, state.fit, "estimates")))
    assert f"'{level}" in set(exported[column])


def test_a_hierarchical_fit_has_people_contrasts_draws_and_a_population(bayesian):
    state = fitted(bayesian)
    assert [row["id"].text for row in rows_of(state.fit, "persons")] == list("abcd")
    contrast, guess_rate = rows_of(state.fit, "contrasts")
    assert guess_rate["Contrast"].text.startswith("p_guess")
    assert float(contrast["Difference"].text.replace("−", "-")) == pytest.approx(-0.4, abs=0.15)
    assert contrast["P(above 0)"].text[:3] in ("< 0", "0.0")
    draws = frame(ask(requests.csv(state, state.fit, "draws")))
    given, _ = ask(requests.hand_over(state, state.fit))
    assert state.fit.people[:2] == ("The typical participant", "id a")
    assert given.values["kappa"] == pytest.approx(draws.kappa.median(), rel=1e-4)
    assert len(given.observed.responses) == 400


def test_bayesian_fits_are_ranked_by_loo(bayesian):
    pooled = setting(setting(bayesian, "", "effects"), "", "by", "id")
    state = fitted(setting(fitted(pooled), "", "varies", "mixture2p", "p_mem", "set_size"))
    table = ask(requests.among_rivals(state, state.fit, "comparison"))
    best, other = (dict(zip(table.header, row, strict=True)) for row in table.rows)
    assert "LOO" in table.caption
    assert best["Model"].text == "mixture2p, Bayesian (1)"
    assert float(other["Difference"].text.replace("−", "-")) < -2 * float(other["SE of it"].text)


def test_a_cancelled_bayesian_run_keeps_its_draws_as_incomplete(bayesian):
    steps = tasks.fit(bayesian.loaded.key, (), bayesian.plan()[0][0], "cancelled")
    kept = next(fit for progress in steps if (fit := progress.partial and progress.partial()))
    state = change.note_cancelled(change.receive_fit(bayesian, kept), kept)
    assert kept.incomplete
    assert kept.warnings[0].startswith("Incomplete")
    assert "marked as incomplete" in page_text(state)


def test_priors_are_listed_checked_and_predicted(bayesian):
    state = answered(setting(bayesian, "normal(3, 0.1)", "prior", "mixture2p", "kappa"))
    (analysis,), _ = state.plan()
    defaults = {field.key: field.default for field in ask(requests.priors(state, analysis))}
    assert (defaults["kappa"], defaults["p_mem"]) == ("normal(2, 1)", "logistic(0, 1)")
    pictures = [
        ask(requests.prior_picture(state, each), SMALL_PNG)[0]
        for each in (analysis, replace(analysis, priors={}))
    ]
    assert pictures[0] != pictures[1]
    assert "not a prior" in page_text(setting(state, "gauss(1)", "prior", "mixture2p", "kappa"))


def test_the_first_report_does_not_wait_for_scipy():
    script = "import sys, imm.app.fit.worker.tasks; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_warming_up_holds_nothing_and_forgetting_frees_the_trials():
    state = load(input_file("clean.csv"))
    held = set(tasks._trials)
    finish(tasks.warm_up())
    tasks.forget([state.loaded.key])
    assert set(tasks._trials) == held - {state.loaded.key}
