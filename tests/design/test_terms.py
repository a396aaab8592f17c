"""log(), scale() and poly() in formulas, and bias that follows the stimulus."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import imm
from benchmarks.hazards import stimulus
from imm.circular import wrap
from imm.design.formula import parse_formula
from imm.design.model_matrix import model_matrix
from imm.design.participants import in_force
from imm.design.settings import Settings

FORMULA = "bias ~ 0 + harmonics(target, 2) + serial(target)"


def pull(gap, peak=0.12, w=1.1):
    return peak * np.sqrt(2 * np.e) * w * gap * np.exp(-((w * gap) ** 2))


@pytest.fixture(scope="module")
def series():
    rng, count = np.random.default_rng(1), 1200
    target = rng.uniform(-np.pi, np.pi, count)
    turn = np.append(0, pull(wrap(target[:-1] - target[1:]))) + 0.08 * np.sin(2 * target)
    response = imm.rmixture2p(count, mu=target + turn, kappa=25, p_mem=0.9, rng=rng)
    table = pd.DataFrame({"target": target, "response": response, "rt": 1.0 + rng.random(count)})
    return imm.read(table), wrap(response - target - turn)


def test_a_power_law_gives_its_exponent():
    size = np.resize([1, 2, 4, 8], 4000)
    error = imm.rmixture2p(4000, kappa=30 * size**-0.7, p_mem=0.95, rng=1)
    trials = imm.read(pd.DataFrame({"error": error, "set_size": size}))
    fit = imm.fit(trials, "mixture2p", "kappa ~ log(set_size)").fits[0]
    exponent = fit.effects["b_kappa_log_set_size"]
    assert exponent.lower < -0.7 < exponent.upper < exponent.lower + 0.2
    assert fit.estimates["kappa[set_size=1]"].estimate == pytest.approx(30, rel=0.15)


def test_polynomials_are_rs_with_an_sd_of_one():
    found = model_matrix(
        parse_formula("c ~ 0 + poly(x, 2)").terms, pd.DataFrame({"x": [1, 2, 3]}), ""
    )
    in_r = [[-0.7071068, 0.4082483], [0, -0.8164966], [0.7071068, 0.4082483]]
    assert found.names == ("x_linear", "x_quadratic")
    assert found.matrix == pytest.approx(np.sqrt(2) * np.array(in_r), abs=1e-6)


def test_every_group_is_scaled_by_all_the_trials():
    rng, person = np.random.default_rng(1), np.arange(600) // 300
    delay = rng.integers(0, 20, 600) * (1 + 2.0 * person)
    error = imm.rmixture2p(600, kappa=20 * np.exp(-delay / 40), p_mem=0.9, rng=rng)
    trials = imm.read(pd.DataFrame({"ID": person, "delay": delay, "error": error}))
    raw, scaled = (
        imm.fit(trials, "mixture2p", f"kappa ~ {x}", "ID") for x in ("delay", "scale(delay)")
    )
    assert set(scaled.effects.name) == {"b_kappa_scaled_delay"}
    expected = raw.effects.estimate * delay.std(ddof=1)
    assert list(scaled.effects.estimate) == pytest.approx(list(expected), abs=1e-3)
    assert imm.Result.from_json(scaled.to_json()).settings == scaled.settings
    assert f"{delay.mean():.12g}" in imm.bmm_code(scaled)


def test_the_previous_trial_is_the_one_just_before():
    table = pd.DataFrame(
        {
            "ID": [1, 1, 1, 1, 1, 1, 1, 2, 2],
            "block": [1, 1, 1, 1, 1, 2, 2, 1, 1],
            "trial": [2, 1, 3, 4, 5, 6, 7, 8, 9],
            "target": [20, 10, 40, 70, 110, 160, 220, 290, 350],
            "response": [22, 15, 41, np.nan, 111, 163, 221, 294, 351],
        }
    )
    trials = imm.read(table, unit="degrees", period=360)
    none = [np.nan, np.nan]
    expected = [[-10, -5], none, [-20, -18], none, none, [-60, -57], none, [-60, -56]]
    np.testing.assert_allclose(np.degrees(trials.displays.context[:, 1:]), expected)
    np.testing.assert_allclose(np.degrees(trials.take([2]).displays.context[:, 1:]), [[-20, -18]])


def test_the_likelihood_is_the_plain_one_at_the_turned_error(series):
    trials, unbiased = series
    fix = {"kappa": 25, "p_mem": 0.9, "serial_target": 0.12, "serial_target_w": 1.1}
    fix |= {"bias_sin1": 0, "bias_cos1": 0, "bias_sin2": 0.08, "bias_cos2": 0}
    expected = np.log(0.9 * stats.vonmises.pdf(unbiased, 25) + 0.1 / (2 * np.pi)).sum()
    assert imm.fit(trials, "mixture2p", FORMULA, fix=fix).loglik == pytest.approx(expected)


@pytest.mark.parametrize("options", [{}, {"method": "bayes", "max_draws": 60}])
def test_the_pull_and_its_width_are_recovered_saved_and_drawn(series, options):
    result = imm.fit(series[0], "mixture2p", FORMULA, **options)
    for name, truth in {"serial_target": 0.12, "serial_target_w": 1.1, "bias_sin2": 0.08}.items():
        each = result.fits[0].estimates[name]
        assert abs(each.estimate - truth) < each.upper - each.lower < truth, name
    reopened = pickle.loads(pickle.dumps(imm.Result.from_json(result.to_json())))
    figures = imm.Figures(series[0], reopened)
    centres, check = figures.checks.bias_by(1)
    assert check.predicted[0] == pytest.approx(np.degrees(pull(np.radians(centres))), abs=2.5)
    assert figures.draw("bias_by_previous_target").axes and figures.describe("bias_by_target")
    assert "no bias that follows" in imm.bmm_code(result)


def test_a_diffusion_model_takes_the_same_terms(series):
    result = imm.fit(series[0], "cdm_mixture", "drift_angle ~ serial(target)")
    assert result.fits[0].estimates["serial_target"].estimate == pytest.approx(0.12, abs=0.04)
    assert imm.simulate(result, series[0])[0].rt is not None


@pytest.mark.parametrize(
    ("formula", "message"),
    [("bias ~ serial(target)", "target"), ("kappa ~ serial(target)", "no bias")],
)
def test_terms_that_cannot_apply_are_refused(formula, message):
    trials = imm.read(pd.DataFrame({"error": imm.rmixture2p(100, rng=1)}))
    with pytest.raises(imm.InputError, match=message):
        imm.fit(trials, "mixture2p", formula)


@pytest.mark.parametrize("hazard", [stimulus.no_serial_pull, stimulus.cardinal_bias_without_a_pull])
def test_no_pull_is_found_where_there_is_none(hazard):
    (row,) = hazard(40, seed=3)
    assert row["false_alarms"] <= 0.1


def test_a_pull_by_the_previous_response_comes_with_harmonics(series):
    def formulas(text):
        return in_force(series[0], Settings("mixture2p", (text,))).formulas

    (asked,) = formulas("bias ~ serial(response)")
    assert asked == "bias ~ serial(response) + harmonics(target, 4)"
    assert formulas(asked) == (asked,)
    assert formulas("bias ~ serial(target)") == ("bias ~ serial(target)",)
