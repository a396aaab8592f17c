from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from typer.testing import CliRunner

import imm
from imm.app.html import text_of
from imm.app.plan import state as change
from imm.app.plan.view import view
from imm.app.plan.worker import tasks
from imm.cli import app
from imm.models.mixtures.interference import A
from imm.models.parameter import BIAS
from imm.planning import paired
from imm.planning.estimable import inestimable
from imm.planning.experiment import Experiment
from imm.progress import finish
from tests.app import fit_driver

ABC = {"c": 5, "a": 0.6, "kappa": 9}


def test_estimates_of_zero_are_evidence_of_a_fall():
    plan = imm.plan("imm_abc", ABC, condition_b={"a": 0.02}, trials=150, experiments=3)
    zeros = plan.estimates.query("estimate == 0")
    assert zeros.experiment.nunique() == 3
    assert plan.power().power.tolist() == [1, 1]
    assert (plan.power().flagged >= len(zeros) / 120).all()


def test_flagged_estimates_take_the_ends_of_the_others_range():
    values = np.array([[[1.0, 2, 1e8, 0]], [[0, 0.5, 4, 0]]])
    found = paired.differences(A, values, (values == 0) | (values > 1e4))
    assert np.exp(found[0]) == pytest.approx([0.5, 0.25, 1, 1])
    all_flagged = np.array([[[1e8] * 3], [[0.0] * 3]])
    assert (paired.differences(A, all_flagged, all_flagged >= 0) < 0).all()


def test_angles_differ_the_short_way_round():
    values = np.array([[[3.1]], [[-3.1]]])
    assert paired.differences(BIAS, values, values > 4) == pytest.approx(2 * np.pi - 6.2)


@pytest.mark.parametrize("people", [6, 20, 60])
def test_false_alarms_stay_at_five_percent_with_many_flagged(people):
    values = np.exp(np.random.default_rng(1).normal(size=(2, 2000, people)))
    values = np.select([values < 0.6, values > 4], [0, 1e8], values)
    found = paired.significant(paired.differences(A, values, (values == 0) | (values > 4)))
    assert 0.03 < found["t"].mean() < 0.065
    assert found["Wilcoxon"].mean() < 0.065


@given(st.lists(st.integers(-2, 5), min_size=2, max_size=9))
def test_the_rank_test_is_that_of_trying_every_sign(differences):
    signed = stats.rankdata(np.abs(differences)) * np.sign(differences)
    sums = np.array([*product([-1, 1], repeat=len(signed))]) @ signed
    expected = np.mean(abs(sums) >= abs(signed.sum())) < 0.05
    assert paired.significant(np.array([differences], float))["Wilcoxon"][0] == expected


@pytest.mark.parametrize(
    ("analysis", "varying"),
    [("usual", "c a kappa"), ("separate", "c a s kappa"), ("shared", "a")],
)
def test_the_analysis_is_chosen_and_stated(analysis, varying):
    options = f"--model imm --condition-b a=0.3 --analysis {analysis} --trials 60 --participants 2"
    printed = CliRunner().invoke(app, ["plan", *options.split(), "--experiments", "1"]).stdout
    words = " ".join(printed.split())
    assert [n for n in ("c", "a", "s", "kappa") if f" {n} (B)" in words] == varying.split()
    stated = f"with {varying.replace(' ', ', ')} estimated in each condition"
    assert stated in words


@pytest.mark.parametrize("model", ["imm", "mixture3p", "sdm", "cdm_mixture"])
def test_the_default_analysis_is_the_fit_pages(model):
    name = "kappa" if "kappa" in imm.MODELS[model].names else "drift"
    design = Experiment(model=model, set_sizes=2, condition_b={name: 3})
    table = pd.DataFrame({"error": imm.rmixture2p(40, rng=1), "condition": ["A", "B"] * 20})
    state = fit_driver.load(fit_driver.as_file(table.assign(set_size=1)))
    on_page = state.choices.formulas(state.data, design.true_model)
    assert set(on_page) == {each for each in design.formulas if "condition" in each}


@pytest.mark.parametrize(
    ("model", "design", "names"),
    [
        ("imm", {}, ""),
        ("imm", {"truth": {"a": 0}, "condition_b": {"a": 0.5}}, ""),
        ("imm_abc", {"set_sizes": 1}, "c a"),  # only c + a shows
        ("imm_abc", {"set_sizes": 1, "truth": {"a": 0}}, "a"),
        ("imm_abc", {"set_sizes": [1, 2]}, ""),
        ("imm", {"set_sizes": 2, "layout": "even"}, "c a s"),  # two weights, three parameters
        ("slots", {"truth": {"K": 5}, "set_sizes": [2, 4]}, "K"),  # everything is stored
        ("cdm_mixture", {}, ""),
    ],
)
def test_what_a_design_cannot_estimate(model, design, names):
    assert inestimable(Experiment(model=model, **design)) == tuple(names.split())


def test_a_parameter_that_cannot_be_estimated_has_no_power():
    size = {"trials": 50, "participants": 6, "experiments": 1}
    plan = imm.plan("imm_abc", ABC, set_sizes=1, condition_b={"a": 0.1}, **size)
    assert plan.power().power.isna().all()
    assert set(plan.power().note) == {"cannot estimate a"}
    assert plan.recovery().estimable.tolist() == [False] * 4 + [True] * 2
    report = tasks.word(plan)
    assert report.troubled
    assert "cannot estimate c, a" in report.summary
    assert tasks.draw(report.packed, "power", "png", "light", 306, 1).startswith(b"\x89PNG")


@pytest.mark.parametrize(("people", "reaches"), [(5, False), (6, True)])
def test_the_page_says_when_a_test_cannot_reach_five_percent(people, reaches):
    state = change.PlanState()
    form = {"model": "mixture2p", "differs": "kappa", "condition_b": "60", "analysis": "shared"}
    for name, text in (form | {"participants": str(people), "experiments": "2"}).items():
        state = change.edit(state, name, text)
    design = change.read_form(state)[0]
    text = text_of(view(change.receive(state, design, finish(tasks.run(design)), 1)))
    assert ("cannot reach 5%" not in text) == reaches
    assert "p_mem shared between them" in text
