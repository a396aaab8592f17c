"""A Bayesian fit as its users meet it."""

import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from io import BytesIO
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest

import imm
from benchmarks.synthetic import experiment
from imm.design.settings import Settings
from imm.errors import InputError
from imm.export.spreadsheets import safe_csv
from imm.fitting.bayes import runs
from imm.fitting.bayes.groups import priors_in_force
from imm.fitting.bayes.prior_simulation import prior_predictive
from imm.fitting.fit import fit_steps
from imm.results.posterior_values import posterior_values
from imm.results.result import Result


def quick(trials, formulas=None, model="mixture2p", **options):
    return imm.fit(trials, model, formulas, method="bayes", max_draws=30, **options)


def test_coefficients_have_brms_names_and_bmms_priors(hierarchy):
    table = hierarchy.coefficients
    assert dict(zip(table["name"][:6], table["prior"], strict=False)) == {
        "b_kappa_Intercept": "normal(2, 1)",
        "b_kappa_condb": "normal(0, 1)",
        "b_p_mem_Intercept": "logistic(0, 1)",
        "sd_ID__kappa_Intercept": "student_t(3, 0, 2.5)",
        "sd_ID__kappa_condb": "student_t(3, 0, 2.5)",
        "cor_ID__kappa_Intercept__kappa_condb": "lkj(1)",
    }
    assert list(table["name"][6:8]) == ["r_ID__kappa[1,Intercept]", "r_ID__kappa[1,condb]"]
    assert hierarchy.warnings == []


def test_natural_estimates_follow_from_the_draws(hierarchy):
    draws = hierarchy.draws
    in_a = np.exp(draws["b_kappa_Intercept"])
    in_b = in_a * np.exp(draws["b_kappa_condb"])
    third = in_b * np.exp(draws["r_ID__kappa[3,Intercept]"] + draws["r_ID__kappa[3,condb]"])
    persons = hierarchy.persons.query("parameter == 'kappa'").astype({"ID": int})
    persons = persons.set_index(["ID", "name"])
    (contrast,) = hierarchy.contrasts.query("parameter == 'kappa'").to_dict("records")
    rows = [
        (hierarchy.estimates.set_index("name").loc["kappa[cond=b]"], in_b),
        (persons.loc[3, "kappa[cond=b]"], third),
        (contrast, in_b - in_a),
    ]
    for row, values in rows:
        expected = np.quantile(values, [0.5, 0.025, 0.975])
        assert [row["estimate"], row["lower"], row["upper"]] == pytest.approx(expected, rel=1e-4)
    assert contrast["name"] == "kappa[cond=b] - kappa[cond=a]"
    assert contrast["p_positive"] == pytest.approx((in_b > in_a).mean())
    truth = np.outer([4, 6, 8, 10, 12], [1, 2]).ravel()
    assert persons["estimate"].to_numpy() == pytest.approx(truth, rel=0.3)


def test_a_saved_fit_reopens_whole(hierarchy):
    reopened = Result.from_json(hierarchy.to_json())
    for name in ("estimates", "coefficients", "persons", "contrasts", "draws"):
        pd.testing.assert_frame_equal(getattr(reopened, name), getattr(hierarchy, name))
    pd.testing.assert_frame_equal(imm.compare([reopened]), imm.compare([hierarchy]))


@pytest.mark.parametrize(
    "damage",
    [
        {"coefficient_draws": "AAAA"},
        {"coefficient_draws": ""},
        {"estimate_draws": "not base64!"},
        {"chains": 0},
        {"coefficient_names": ["nobody"]},
        {"persons": [{"person": "1"}]},
        {"loo": {"rows": "", "elpd": "", "pareto_k": "", "p_loo": 1, "draws": 1}},
    ],
)
def test_a_damaged_posterior_is_refused(hierarchy, damage):
    document = json.loads(hierarchy.to_json())
    document["fits"][0]["posterior"] |= damage
    with pytest.raises(InputError, match="damaged"):
        Result.from_json(json.dumps(document))


def test_exported_draws_give_arviz_the_same_diagnostics(hierarchy):
    from arviz_stats.base import array_stats

    table = pd.read_csv(BytesIO(safe_csv(hierarchy.draws)), index_col=["chain", "draw"])
    by_chain = table["sd_ID__kappa_condb"].unstack().to_numpy()
    reported = hierarchy.fits[0].posterior.coefficients["sd_ID__kappa_condb"]
    assert len(by_chain) == 4
    assert array_stats.ess(by_chain) == pytest.approx(reported.ess, rel=1e-3)


def test_the_seed_decides_the_draws_and_an_executor_does_not(study):
    two = study.take(study.table["ID"].to_numpy() < 3)
    result = quick(two, by="ID", seed=3)
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        assert quick(two, by="ID", seed=3, executor=executor) == result
    assert not quick(two, by="ID", seed=4).draws.equals(result.draws)
    assert result.draws.groupby("ID").size().to_dict() == {1: 120, 2: 120}


def test_a_missed_target_is_said_first_and_marks_the_estimates(study):
    result = quick(study)
    assert result.warnings[0].startswith("Not converged")
    assert "cap of 30 draws" in result.warnings[0]
    assert set(result.estimates["status"]) == {"not_converged"}


def test_a_cancelled_run_keeps_its_draws(study, monkeypatch):
    monkeypatch.setattr(runs, "PAUSE", 0)
    fractions = []
    for progress in fit_steps(study, Settings("mixture2p", by=("ID",), method="bayes")):
        fractions.append(progress.fraction)
        if progress.message.startswith("Fit 1 of 5: warming up") and len(fractions) < 5:
            assert progress.partial() is None
        if progress.message.startswith("Fit 2 of 5: sampling, 40 draws"):
            break
    kept = Result.from_json(progress.partial().to_json())
    assert fractions == sorted(fractions)
    assert [fit.posterior.incomplete for fit in kept.fits] == [False, True]
    assert kept.fits[1].posterior.draws.shape == (4, 40, 2)
    assert "3 of 5 groups have no fit" in kept.warnings[0]
    assert "stopped after 40 draws" in kept.warnings[1]
    with pytest.raises(InputError, match="stopped early"):
        imm.compare([kept])


def test_the_most_particular_prior_prevails(study):
    priors = {
        "kappa": "normal(1, 0.001)",
        "b_kappa_condb": "normal(3, 0.001)",
        "sd": "exponential(1000)",
        "sd_p_mem": "normal(2, 0.001)",
    }
    formulas = ["kappa ~ 0 + cond + (1|ID)", "p_mem ~ 1 + (1|ID)"]
    result = quick(study, formulas, priors=priors)
    means = result.coefficients["mean"].to_numpy()
    assert means[[0, 1, 3, 4]] == pytest.approx([1, 3, 0, 2], abs=0.02)
    listed = priors_in_force(study, result.settings).set_index("key")
    assert listed["prior"].to_dict() == {
        "kappa": "normal(1, 0.001)",
        "b_kappa_condb": "normal(3, 0.001)",
        "p_mem": "logistic(0, 1)",
        "sd_kappa": "exponential(1000)",
        "sd_p_mem": "normal(2, 0.001)",
    }


def test_fixed_and_uninformed_cells_get_no_coefficient_or_effect(study):
    formulas = [f"{name} ~ 0 + set_size + (0 + set_size || ID)" for name in ("kappa", "p_nt")]
    result = quick(study, formulas, "mixture3p", fix="kappa[set_size=2]=9")
    estimates = result.fits[0].estimates
    assert (estimates["kappa[set_size=2]"].estimate, estimates["kappa[set_size=2]"].status) == (
        9,
        "fixed",
    )
    assert estimates["p_nt[set_size=1]"].status == "not_estimable"
    sds = [name for name in result.coefficients["name"] if name.startswith("sd_")]
    assert sds == [
        f"sd_ID__{x}_set_size{n}" for x, ns in (("kappa", "146"), ("p_nt", "246")) for n in ns
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "slots", "formulas": "K ~ 1 + (1|ID)"}, "kinks"),
        ({"model": "slots_averaging", "formulas": "K ~ cond"}, "kinks"),
        ({"formulas": "kappa ~ (1|ID) + (1|cond)"}, "one column"),
        ({"formulas": "kappa ~ (1|ID) + (1 + cond|ID)"}, "twice"),
        ({"formulas": "kappa ~ (1|ID)", "by": "ID"}, "two or more"),
        ({"priors": {"kapa": "normal(0, 1)"}}, "does not estimate"),
        ({"priors": {"kappa": "lkj(1)"}}, "not a prior"),
        ({"fix": ["kappa=5", "p_mem=0.5"]}, "Nothing is left"),
    ],
)
def test_what_cannot_be_sampled_is_refused(study, options, cause):
    with pytest.raises(InputError, match=cause):
        quick(study, **options)


def test_too_many_effects_are_refused(simulate):
    crowd = simulate("mixture2p", {"kappa": 5.0, "p_mem": 0.8}, people=1300, each=4)
    with pytest.raises(InputError, match="5,000 in all"):
        quick(crowd, "kappa ~ (0 + set_size || ID)")


def test_posterior_predictions_use_each_persons_own_draws(study, hierarchy):
    first, *_ = posterior_values(hierarchy, study, 3)
    draw = hierarchy.draws.iloc[0]
    last_in_a = (study.table["ID"] == 5) & (study.table["cond"] == "a")
    expected = np.exp(draw["b_kappa_Intercept"] + draw["r_ID__kappa[5,Intercept]"])
    assert first["kappa"][last_in_a] == pytest.approx(expected)


def test_prior_predictions_follow_the_priors(study):
    priors = {"kappa": "normal(12, 0.01)", "p_mem": "logistic(0, 1)"}
    _, simulated = prior_predictive(study, Settings("mixture2p", method="bayes", priors=priors))
    remembered = [np.mean(np.abs(each.error) < 0.02) for each in simulated]
    # A logistic(0, 1) log-odds is a uniform probability.
    assert np.quantile(remembered, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.08)


def in_unit(trials, distances):
    return replace(trials, displays=replace(trials.displays, distances=distances))


def test_the_unit_of_distance_changes_nothing_but_the_unit_of_s():
    trials = experiment("imm", {"c": 4, "a": 0.3, "s": 1.5, "kappa": 10}, trials=300)
    pixels = in_unit(trials, trials.displays.distances * 200)
    usual, found = (imm.fit(each, "imm", method="bayes") for each in (trials, pixels))
    for name, estimate in usual.fits[0].estimates.items():
        other = found.fits[0].estimates[name].estimate * (200 if name == "s" else 1)
        assert other == pytest.approx(estimate.estimate, rel=0.15), name
    listed = priors_in_force(pixels, Settings("imm", method="bayes")).set_index("key").loc["s"]
    assert listed["prior"] == listed["default"] == found.settings.priors["s"] != "normal(0, 1)"
    own = quick(pixels, model="imm", priors={"s": "normal(-4, 2)"})
    assert own.settings.priors == {"s": "normal(-4, 2)"}


def test_one_distance_in_pixels_can_be_fitted():
    trials = experiment("imm", {"c": 4, "a": 0.3, "s": 1.5, "kappa": 10}, trials=100)
    result = quick(in_unit(trials, trials.displays.distances * 0 + 200), model="imm")
    assert result.fits[0].estimates["s"].status == "not_estimable"
