import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

import imm
from benchmarks.hazards.times import uniform_contaminants
from imm.models.contaminants import Spans
from imm.results import replicates
from imm.results.contamination import TOO_FAST, UNABSORBED

PROCESS = {"threshold": 1.5, "ndt": 0.3, "drift": 2.5}
METHODS = [{"method": "ml"}, {"method": "bayes", "max_draws": 100}]


def spoilt(n, p_guess, share=0, times=(0.1, 0.3)):
    rng, count = np.random.default_rng(1), round(n * share)
    rt, error = imm.rcdm_mixture(n, **PROCESS, p_guess=p_guess, rng=rng)
    rt[:count], error[:count] = rng.uniform(*times, count), rng.uniform(-np.pi, np.pi, count)
    return pd.DataFrame({"error": error, "rt": rt, "set_size": 1})


def estimates(result):
    return {name: each.estimate for name, each in result.fits[0].estimates.items()}


def test_contaminants_are_drawn_from_their_density():
    times = np.linspace(0, 6, 60_001)
    spans = Spans(*np.outer([0.2, 0.6, 3], np.ones(len(times))))
    below = integrate.cumulative_trapezoid(spans.contaminant_density(times), times, initial=0)
    assert below[-1] == pytest.approx(1)
    assert 1 - np.interp(2, times, below) == pytest.approx(spans.contaminants_after(2)[0])
    drawn = spans.draw_contaminants(np.random.default_rng(1))
    assert stats.kstest(drawn, lambda x: np.interp(x, times, below)).pvalue > 0.01


@pytest.mark.parametrize("options", METHODS)
def test_clean_trials_keep_their_guesses(options):
    table = spoilt(2000, 0.05)
    usual, without = (
        imm.fit(table, "cdm_mixture", fix=fix, **options) for fix in (None, "p_outlier=0")
    )
    assert estimates(usual)["p_guess"] == pytest.approx(estimates(without)["p_guess"], abs=0.002)
    assert "p_contaminant" in estimates(usual).keys() - estimates(without).keys()
    assert UNABSORBED not in usual.warnings


@pytest.mark.parametrize("options", METHODS)
@pytest.mark.parametrize("times", [(0.02, 0.15), (0.15, 0.45)])
def test_fast_guesses_move_neither_ndt_nor_drift(times, options):
    table = spoilt(2000, 0.2, 0.05, times)
    before = estimates(imm.fit(table[100:], "cdm_mixture"))
    after = estimates(imm.fit(table, "cdm_mixture", **options))
    assert after["ndt"] == pytest.approx(before["ndt"], abs=0.02)
    assert after["drift"] == pytest.approx(before["drift"], rel=0.05)


def test_one_long_lapse_moves_nothing():
    table = spoilt(400, 0, 1 / 400, (25, 26))
    before, after = (estimates(imm.fit(each, "cdm")) for each in (table[1:], table))
    assert [after[p] for p in PROCESS] == pytest.approx([before[p] for p in PROCESS], rel=0.01)


@pytest.mark.parametrize("options", METHODS)
def test_uniform_contaminants_are_the_first_warning_and_its_advice_works(options):
    table = spoilt(2000, 0.2, 0.1, (0, 5))
    assert imm.fit(table, "cdm_mixture", **options).warnings[0] == UNABSORBED
    found = estimates(imm.fit(table, "cdm_mixture", "p_outlier ~ 1", **options))
    assert found["p_outlier"] == pytest.approx(0.1, abs=0.03)
    assert found["p_guess"] == pytest.approx(0.2, abs=0.04)


def test_contaminants_that_may_be_spread_are_never_passed_in_silence():
    rows = uniform_contaminants(20, seed=3, times=(0, 3))
    assert max(row["silent_misses"] for row in rows) <= 0.1


def test_too_many_fast_guesses_are_the_first_warning():
    assert imm.fit(spoilt(400, 0.2, 0.3), "cdm_mixture").warnings[0] == TOO_FAST


def test_a_fit_from_before_contaminants_keeps_its_outliers():
    path = Path(__file__).parents[1] / "released" / "cdm_mixture.json"
    values = imm.load(path).fits[0].cells.values
    assert values["p_outlier"] == pytest.approx([0.02])
    assert values["p_contaminant"] == [0]


def test_a_posterior_from_before_contaminants_still_predicts():
    trials = imm.read(spoilt(200, 0))
    result = imm.fit(trials, "cdm", fix="p_outlier=0.01", method="bayes", max_draws=20)
    saved = json.loads(result.to_json())
    saved["settings"]["fix"] = []
    del saved["fits"][0]["cells"]["values"]["p_contaminant"]
    older = imm.Result.from_json(json.dumps(saved))
    np.testing.assert_allclose(*(replicates.simulate(r, trials)[0].rt for r in (older, result)))
