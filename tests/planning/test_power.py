import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from typer.testing import CliRunner

import imm
from imm.app.fit.worker.chosen_values import Places
from imm.app.html import text_of
from imm.app.plan import state as change
from imm.app.plan.view import view
from imm.app.plan.worker import tasks
from imm.cli import app
from imm.models.mixtures.interference import A
from imm.models.parameter import BIAS
from imm.planning.estimable import inestimable
from imm.planning.experiment import Experiment
from imm.planning.plan import design_of
from imm.planning.power import p_value
from imm.plots import planning
from imm.progress import finish
from tests.app import fit_driver

ABC = {"c": 5, "a": 0.6, "kappa": 9}


def test_estimates_of_zero_are_evidence_of_a_fall():
    plan = imm.plan("imm_abc", ABC, condition_b={"a": 0.02}, trials=150, experiments=3)
    zeros = plan.estimates.query("estimate == 0")
    assert zeros.experiment.nunique() == 3
    assert plan.power().power.tolist() == [1]
    assert (plan.power().flagged >= len(zeros) / 120).all()


def test_flagged_estimates_take_the_ends_of_the_others_range():
    values = np.array([[1.0, 2, 1e8, 0], [0, 0.5, 4, 0]])
    expected = stats.ttest_1samp(np.log([0.5, 0.25, 1, 1]), 0).pvalue
    assert p_value(A, values, (values == 0) | (values > 1e4), False) == pytest.approx(expected)
    all_flagged = np.array([[1e8] * 3, [0.0] * 3])
    assert p_value(A, all_flagged, all_flagged >= 0, False) < 0.05


def test_angles_differ_the_short_way_round():
    values = np.array([[3.1, 3.0, 3.05], [-3.1, -3.0, 3.1]])
    expected = stats.ttest_rel(*values % (2 * np.pi)).pvalue
    assert p_value(BIAS, values, values > 4, False) == pytest.approx(expected)


@pytest.mark.parametrize(("people", "between"), [(8, False), (20, True)])
def test_false_alarms_stay_at_five_percent_with_many_flagged(people, between):
    values = np.exp(np.random.default_rng(1).normal(size=(1000, 2, people)))
    values = np.select([values < 0.6, values > 4], [0, 1e8], values)
    p = [p_value(A, each, (each == 0) | (each > 4), between) for each in values]
    assert 0.03 < np.mean(np.less(p, 0.05)) < 0.07


def test_power_between_groups_follows_the_noncentral_t_over_sample_sizes():
    design = {"trials": 100, "participants": [5, 20], "experiments": 30, "spread": {"kappa": 0.5}}
    plan = imm.plan(
        "mixture2p", {"kappa": 8, "p_mem": 0.95}, condition_b={"kappa": 12}, between=True, **design
    )
    logs = plan.estimates.assign(log=np.log(plan.estimates["estimate"])).groupby("parameter")["log"]
    a, b = (logs.get_group(f"kappa[condition={each}]").to_numpy() for each in "AB")
    assert abs(np.corrcoef(a, b)[0, 1]) < 0.12
    assert plan.complete
    assert plan.power()["experiments"].tolist() == [120, 30]
    for row in plan.power().itertuples():
        n = row.participants
        shift = np.log(12 / 8) / np.sqrt((a.var() + b.var()) / n)
        expected = stats.nct.sf(stats.t.isf(0.025, 2 * n - 2), 2 * n - 2, shift)
        assert row.power == pytest.approx(expected, abs=2.5 * row.se)
        welch = stats.ttest_ind(a.reshape(-1, n), b.reshape(-1, n), axis=1, equal_var=False)
        assert row.power == np.mean(welch.pvalue < 0.05)


def test_a_hierarchical_fit_hands_over_its_spread():
    person = np.arange(10).repeat(40)
    kappa = 10 * np.exp(np.linspace(-1.3, 1.3, 10))[person]
    table = pd.DataFrame({"ID": person, "error": imm.rmixture2p(400, 0, kappa, 0.95, rng=1)})
    fit = imm.fit(table, "mixture2p", "kappa ~ 1 + (1|ID)", method="bayes")
    sd = fit.coefficients.set_index("name").loc["sd_ID__kappa_Intercept", "mean"]
    expected = pytest.approx({"kappa": sd, "p_mem": 0.3}, abs=1e-3)
    assert 0.6 < sd < 1.5
    assert design_of(fit, {}).spread == expected
    assert design_of(fit, {}, spread=0.1).spread == 0.1
    state = change.adopt(change.PlanState(), Places(fit).setting(0, 0, None)[0])
    assert change.read_form(state)[0]["spread"] == expected


def test_an_incomplete_plan_says_so_in_each_file():
    size = {"trials": [30, 60], "participants": [2, 4], "experiments": 1, "rivals": "sdm"}
    whole = imm.plan("mixture2p", condition_b={"kappa": 12}, **size)
    packed = pickle.dumps(replace(whole, fits=7))
    assert len(whole.frames) == 6
    for name in whole.frames:
        assert b"Incomplete: 7 of 40 fits" in tasks.csv(packed, name)
        assert "incomplete" not in whole.frames[name]
    for draw in (planning.power, planning.recovered):
        assert "Incomplete: 7 of 40 fits" in draw(pickle.loads(packed)).get_supxlabel()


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


@pytest.mark.parametrize(
    ("groups", "words"), [("within", "p_mem shared between them"), ("between", "Welch")]
)
def test_the_page_says_how_many_people_are_needed(groups, words):
    state = change.PlanState()
    form = {"model": "mixture2p", "differs": "kappa", "condition_b": "60", "analysis": "shared"}
    form |= {"participants": "2, 8", "trials": "100", "experiments": "3", "groups": groups}
    for name, text in (form | {"effect_spread": "0.5"}).items():
        state = change.edit(state, name, text)
    design = change.read_form(state)[0]
    text = text_of(view(change.receive(state, design, finish(tasks.run(design)), 1)))
    assert "for 80% power: 8 with 100 trials" in text
    assert words in text
