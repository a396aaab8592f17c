"""Chains that a surrogate steers still draw from the exact posterior."""

import numpy as np
import pytest
from scipy import special, stats

import imm
from benchmarks.synthetic import experiment
from imm.fitting.bayes import steered
from imm.fitting.bayes.surrogate import Surrogate, fit_surrogate
from imm.progress import finish


def test_a_surrogate_follows_a_smooth_function_and_its_gradient():
    def exact(x):
        return -np.cosh(x).sum(axis=1) - x.prod(axis=1) / 2, -np.sinh(x) - x[:, ::-1] / 2

    rng = np.random.default_rng(1)
    draws = rng.normal([[0.0, 0.5, -1.0]], 0.4, (200, 2, 3))
    value, gradient = finish(fit_surrogate(exact, draws, 6, rng))(draws)
    assert value == pytest.approx(exact(draws)[0].sum(axis=1), abs=0.02)
    assert np.std(gradient - exact(draws)[1]) < 0.02 * gradient.std()


@pytest.mark.parametrize("tilt", [0.0, 2.0, 40.0], ids=["good", "poor", "useless"])
def test_draws_and_loo_match_quadrature_whatever_the_surrogate(monkeypatch, tilt):
    true_call, steering = Surrogate.__call__, []

    def tilted(self, predictors):
        value, gradient = true_call(self, predictors)
        return value + tilt * predictors.sum(axis=(1, 2)), gradient + tilt

    def noting(self):
        steering.append(self.sums is not None)

    monkeypatch.setattr(Surrogate, "__call__", tilted)
    monkeypatch.setattr(steered.SteeredChains, "nearly_exact", noting)
    trials = experiment("mixture2p", {"kappa": 8.0, "p_mem": 0.8}, trials=50)
    fit = imm.fit(trials, "mixture2p", fix="p_mem=0.8", method="bayes").fits[0]
    assert steering == [tilt < 10]

    x = np.linspace(-1, 5, 600)
    each = 0.8 * stats.vonmises.pdf(trials.responses.error, np.exp(x)[:, None]) + 0.1 / np.pi
    mass = special.softmax(np.log(each).sum(axis=1) + stats.norm.logpdf(x, 2, 1))
    draws = np.sort(fit.posterior.draws.ravel())
    below = np.searchsorted(draws, x) / len(draws)
    assert below == pytest.approx(mass.cumsum() - mass / 2, abs=0.06)
    assert fit.posterior.loo.elpd.sum() == pytest.approx(-np.log(mass @ (1 / each)).sum(), abs=0.2)
