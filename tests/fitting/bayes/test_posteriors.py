"""Posteriors against other programs', against quadrature, and by calibration."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import imm
from benchmarks import calibration
from imm.models.registry import MODELS
from imm.results.contamination import UNABSORBED

REFERENCE = Path(__file__).parents[2] / "reference"


@pytest.mark.parametrize("job", ["participant_1", "hierarchical"])
def test_the_imm_posterior_is_stans(published_data, job):
    trials = imm.read(published_data / "oberauer_lin_2017.csv")
    formulas = [f"{name} ~ 1 + (1|ID)" for name in ("c", "a", "s", "kappa")]
    if job == "participant_1":
        trials, formulas = trials.take(trials.table["ID"].to_numpy() == 1), []
    result = imm.fit(trials, "imm", formulas, method="bayes")
    expected = pd.read_csv(REFERENCE / f"posterior_imm_{job}.csv", index_col=0)
    found = result.coefficients.set_index("name").loc[expected.index]
    assert result.warnings == []
    assert (np.abs(found["mean"] - expected["mean"]) < 0.2 * expected["sd"]).all()
    assert (np.abs(found["sd"] / expected["sd"] - 1) < 0.15).all()


@pytest.mark.parametrize("name", MODELS)
def test_every_model_converges_around_the_truth(simulate, name):
    model = MODELS[name]
    truth = {p.name: p.start for p in model.parameters}
    (fit,) = imm.fit(simulate(name, truth, each=400), name, method="bayes").fits
    posterior = fit.posterior
    assert fit.converged
    assert posterior.divergences == 0
    assert all(each.ess >= 400 and each.rhat < 1.01 for each in posterior.coefficients.values())
    for parameter in (set(posterior.estimates) & truth.keys()) - {"p_contaminant"}:
        assert 0.001 < (posterior.columns()[parameter] < truth[parameter]).mean() < 0.999


def slot_density(model, error, set_size, capacity, kappa):
    def peak(slots):
        return np.exp(slots * kappa * (np.cos(error) - 1)) / special.i0e(slots * kappa) / 2 / np.pi

    slots, spare = np.divmod(capacity / set_size, 1)
    if model == "slots":
        return np.where(slots > 0, peak(1), spare * peak(1) + (1 - spare) * peak(0))
    return spare * peak(slots + 1) + (1 - spare) * peak(slots)


@pytest.mark.parametrize(
    ("model", "capacity", "count"),
    [("slots", 3.9, 60), ("slots", 7.0, 40), ("slots_averaging", 4.2, 60)],
)
def test_slot_posteriors_match_quadrature_across_their_kinks(simulate, model, capacity, count):
    trials = simulate(model, {"K": capacity, "kappa": 6.0}, each=count)
    log_k, log_kappa = np.linspace(-1, 4, 1000), np.linspace(-1, 4.5, 120)
    grid = stats.norm.logpdf(log_k, 1, 0.5)[:, None] + stats.norm.logpdf(log_kappa, 2, 1)
    for error, size in zip(trials.responses.error, trials.displays.set_size, strict=True):
        density = slot_density(model, error, size, np.exp(log_k)[:, None], np.exp(log_kappa))
        grid += np.log(density + 1e-300)
    weights = special.softmax(grid)
    draws = imm.fit(trials, model, method="bayes").draws
    for name, x, mass in (("K", log_k, weights.sum(1)), ("kappa", log_kappa, weights.sum(0))):
        found = np.searchsorted(np.sort(draws[f"b_{name}_Intercept"]), x) / len(draws)
        assert found == pytest.approx(mass.cumsum() - mass / 2, abs=0.05)


@pytest.mark.parametrize("kappa", [0.05, 800.0, 1e6])
def test_no_kappa_overflows(simulate, kappa):
    trials = simulate("mixture2p", {"kappa": kappa, "p_mem": 1.0}, each=400)
    result = imm.fit(trials, "mixture2p", fix="p_mem=1", method="bayes")
    estimate = result.fits[0].estimates["kappa"]
    # Nearly uniform errors fit any lower kappa as well.
    assert estimate.status == ("prior_tail" if kappa < 1 else "ok")
    assert estimate.upper < 0.5 if kappa < 1 else estimate.estimate == pytest.approx(kappa, rel=0.2)
    assert any("far outside the prior" in text for text in result.warnings)


@pytest.mark.parametrize(
    ("scenario", "fits"),
    [(calibration.flat, 30), (calibration.hierarchical, 10), (calibration.correlated, 6)],
)
def test_true_values_rank_uniformly_among_the_draws(scenario, fits):
    table = calibration.ranks(scenario, fits, max_draws=30)
    assert calibration.passes(table)
    assert stats.kstest(np.abs(2 * table - 1).to_numpy().ravel(), "uniform").pvalue > 0.005


def test_calibration_fails_under_the_wrong_prior():
    wrong = {"s": "normal(0, 0.05)"}
    assert not calibration.passes(calibration.ranks(calibration.flat, 10, 30, priors=wrong))


def test_a_hierarchy_of_fennell_and_ratcliffs_people_converges():
    trials = imm.read(imm.fennell_2023())
    people = "(1|subjectNumber)"
    formulas = [f"{name} ~ 1 + {people}" for name in ("threshold", "ndt", "drift_angle")]
    formulas += [f"{name} ~ 0 + setSize + {people}" for name in ("drift", "p_guess")]
    result = imm.fit(trials, "cdm_mixture", formulas, fix="p_guess[setSize=2]=0", method="bayes")
    # These people's times have a tail that the model lacks. Nothing else is amiss.
    assert result.warnings == [UNABSORBED]
    assert result.coefficients["rhat"].max() < 1.01


def test_capacity_can_be_the_only_unknown(simulate):
    trials = simulate("slots", {"K": 2.5, "kappa": 8.0}, each=800)
    estimate = imm.fit(trials, "slots", fix="kappa=8", method="bayes").fits[0].estimates["K"]
    assert estimate.status == "ok"
    assert 2 < estimate.lower < 2.5 < estimate.upper < 3
