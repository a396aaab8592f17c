"""Wheels with few options: their step is found, and each option's probability is fitted."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import imm
from benchmarks.hazards.wheels import coarse_wheel, on_a_wheel
from benchmarks.synthetic import experiment
from imm.circular import TAU, wrap
from imm.models.likelihood import CellIndex
from imm.models.wheel import likelihood_on_wheel

BERRY = Path(__file__).parents[3] / "shared/data/berry_2019.csv"


def options_of(trials):
    steps = trials.responses.step
    return set() if steps is None else set(np.rint(TAU / steps[steps > 0]).tolist())


def errors(count, seed=1, kappa=8):
    return imm.rmixture2p(count, kappa=kappa, p_mem=0.8, rng=seed)


def read(**columns):
    return imm.read(pd.DataFrame(columns), unit="degrees", period=360)


@given(st.integers(6, 72), st.integers(0, 99), st.booleans())
def test_the_step_is_found_in_rounded_values(options, seed, targets_between):
    step = 360 / options
    target = np.random.default_rng(seed).uniform(0, 360, 200)
    target = target if targets_between else np.round(target / step) * step
    response = np.round((target + np.degrees(errors(200, seed))) / step) * step % 360
    trials = read(response=response.round(1), target=target.round(1))
    assert options_of(trials) == {options}
    assert f"{options} options" in str(trials)


@given(st.integers(0, 999), st.sampled_from([20, 60, 400]), st.sampled_from([3, 30, 300]))
def test_whole_degrees_are_never_taken_for_a_coarse_wheel(seed, count, kappa):
    trials = read(error=np.degrees(errors(count, seed, kappa)).round())
    assert all(options >= 180 for options in options_of(trials))


@pytest.mark.parametrize("column", ["ID", "wheel"])
def test_people_and_conditions_can_have_wheels_of_their_own(column):
    step = np.repeat([30, 1], 300)
    trials = read(error=np.round(np.degrees(errors(600)) / step) * step, **{column: step})
    assert trials.responses.step == pytest.approx(np.radians(step))


@pytest.mark.parametrize("options", [8, 12, 36, 90])
def test_the_likelihood_is_that_of_the_options(options):
    truth, step = {"kappa": 25.0, "p_mem": 0.8}, TAU / options
    trials = on_a_wheel(experiment("mixture2p", truth, trials=600), options)
    error = trials.responses.error
    peak = stats.vonmises.cdf(error + step / 2, 25) - stats.vonmises.cdf(error - step / 2, 25)
    expected = np.log(0.8 * peak / step + 0.2 / TAU).sum()
    assert imm.fit(trials, "mixture2p", fix=truth).loglik == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("options", [8, 12, 16, 36])
def test_a_pointed_peak_keeps_its_mass_on_a_wheel(options):
    truth, step = {"d": 2.5, "kappa": 8.0}, TAU / options
    trials = on_a_wheel(experiment("tcc", truth, trials=200), options)
    across = (np.arange(900) + 0.5) / 900 - 0.5
    arcs = trials.responses.error[:, None] + step * across
    expected = np.log(imm.dtcc(arcs.ravel(), **truth).reshape(arcs.shape).mean(1)).sum()
    assert imm.fit(trials, "tcc", fix=truth).loglik == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("model", imm.MODELS.values(), ids=imm.MODELS)
def test_the_gradient_over_arcs_matches_differences(model):
    truth = {p.name: p.start or 0.01 for p in model.parameters} | {"K": 2.6}
    truth = {name: truth[name] for name in model.names}
    trials = experiment(model.name, truth, trials=40, set_sizes=(1, 3))
    responses = replace(trials.responses, step=np.resize([TAU / 12, TAU / 12, 0], 40))
    cells = CellIndex(np.arange(40) // 20, 2)
    likelihood = likelihood_on_wheel(model, trials.displays, responses, cells)
    values = np.outer(list(truth.values()), [0.8, 0.9])
    gradient = likelihood(values)[1]
    for row, nudge in enumerate(np.eye(len(values))[:, :, None] * 1e-6):
        slope = (likelihood(values + nudge)[0] - likelihood(values - nudge)[0]) / 2e-6
        assert gradient[row] == pytest.approx(slope, rel=1e-4, abs=1e-4), model.names[row]


@pytest.mark.parametrize("options", [8, 12, 36])
def test_intervals_cover_the_truth(options):
    for row in coarse_wheel(60, seed=2, options=options, trials=150):
        assert row["coverage"] >= 0.88 and abs(row["bias"]) < 0.1, row


def test_a_posterior_covers_the_truth_and_predicts_options():
    trials = on_a_wheel(experiment("mixture2p", {"kappa": 8, "p_mem": 0.8}, trials=400), 12)
    result = imm.fit(trials, "mixture2p", method="bayes")
    kappa, p_mem = result.fits[0].estimates.values()
    assert kappa.lower < 8 < kappa.upper < 20 and p_mem.lower < 0.8 < p_mem.upper
    predicted = imm.simulate(result, trials)[0].error
    assert wrap(predicted * 12) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("options", [12, 360])
def test_a_peak_within_one_option_has_no_upper_limit(options):
    trials = on_a_wheel(experiment("mixture2p", {"kappa": 1e7, "p_mem": 0.7}, trials=200), options)
    kappa, p_mem = imm.fit(trials, "mixture2p").fits[0].estimates.values()
    assert (kappa.status, kappa.upper) == ("unlimited", np.inf)
    assert p_mem.lower < 0.7 < p_mem.upper


@pytest.mark.skipif(not BERRY.exists(), reason="needs the published data")
@pytest.mark.parametrize("model", ["mixture2p", "mixture3p"])
def test_whole_degrees_give_no_spike(model):
    result = imm.fit(imm.read(BERRY, period=180), model, by=["id", "condition"])
    assert result.estimates.query("parameter == 'kappa'").estimate.max() < 1000
