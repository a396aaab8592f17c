import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import special, stats

import imm
from imm.fitting.bayes import loo
from imm.progress import finish


def test_loo_is_exact_leave_one_out_by_quadrature(simulate):
    trials = simulate("mixture2p", {"kappa": 5.0, "p_mem": 1.0}, each=25)
    log_kappa = np.linspace(-1, 5, 600)
    each = stats.vonmises.logpdf(trials.responses.error[:, None], np.exp(log_kappa))
    whole = each.sum(0) + stats.norm.logpdf(log_kappa, 2, 1)
    exact = special.logsumexp(whole) - special.logsumexp(whole - each, axis=1)
    result = imm.fit(trials, "mixture2p", fix="p_mem=1", method="bayes")
    assert result.fits[0].posterior.loo.elpd == pytest.approx(exact, rel=0.03, abs=0.02)


def test_skipping_even_weights_changes_nothing_and_heavy_tails_are_found():
    rng = np.random.default_rng(0)
    loglik = rng.normal(size=(1000, 40)) * np.geomspace(0.01, 1, 40)
    loglik[:, -1] = -rng.exponential(1.2, 1000)  # ratios with a Pareto tail of k = 1.2
    elpd, pareto_k = finish(loo.smoothed(loglik))
    assert elpd == pytest.approx(array_stats.loo(loglik.T[:, None])[0], abs=1e-3)
    assert np.isnan(pareto_k[:10]).all()
    assert np.flatnonzero(pareto_k > 0.7).tolist() == [39]


def test_the_size_of_a_block_changes_nothing(simulate, monkeypatch):
    values = {"threshold": 1.5, "ndt": 0.3, "drift": 2.0, "p_outlier": 0.05}
    trials = simulate("cdm", values, each=200)

    def elpd():
        result = imm.fit(trials, "cdm", "drift ~ cond", method="bayes", max_draws=20)
        return result.fits[0].posterior.loo.elpd

    whole = elpd()
    monkeypatch.setattr(loo, "_BLOCK", 30)
    assert elpd() == pytest.approx(whole, abs=1e-5)


def test_models_are_compared_trial_by_trial_however_they_are_grouped(study, hierarchy):
    pooled = {"method": "bayes", "ignore_participants": True}
    apart = imm.fit(study, "mixture2p", by="cond", **pooled)
    together = imm.fit(study, "mixture2p", ["kappa ~ 0 + cond", "p_mem ~ 0 + cond"], **pooled)
    same = imm.compare({"apart": apart, "together": together}).iloc[1]
    assert abs(same["elpd_diff"]) < 1
    assert same["se_diff"] < 0.5
    assert same["p_loo"] == pytest.approx(4, abs=1.5)
    best, other = imm.compare({"apart": apart, "people": hierarchy}).to_dict("records")
    assert best["model"] == "people"
    assert other["elpd_diff"] < -2 * other["se_diff"] < 0
