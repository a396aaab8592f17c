"""Chains that a surrogate steers still draw from the exact posterior."""

import numpy as np
import pytest
from scipy import special, stats

import imm
from benchmarks.synthetic import experiment
from imm.fitting.bayes import steered, surrogates
from imm.fitting.bayes.coreset import coreset_weights
from imm.fitting.bayes.polynomial import Polynomial, fit_polynomial
from imm.progress import finish


def test_a_polynomial_follows_a_smooth_function_and_its_gradient():
    def exact(x):
        return -np.cosh(x).sum(axis=1) - x.prod(axis=1) / 2, -np.sinh(x) - x[:, ::-1] / 2

    rng = np.random.default_rng(1)
    draws = rng.normal([[0.0, 0.5, -1.0]], 0.4, (200, 2, 3))
    value, gradient = finish(fit_polynomial(exact, draws, 6, rng))(draws)
    assert value == pytest.approx(exact(draws)[0], abs=0.02)
    assert np.std(gradient - exact(draws)[1]) < 0.02 * gradient.std()


def test_a_few_weighted_trials_follow_the_likelihood_at_new_values():
    rng, cell = np.random.default_rng(2), np.arange(600) % 3
    observed = rng.standard_t(3, 600)

    def pointwise(x):
        return stats.t.logpdf(observed, 3, x[:, 0, cell], np.exp(x[:, 1, cell]))

    known, new = rng.normal(0, 0.1, (2, 150, 2, 3))
    weights = finish(coreset_weights(pointwise, cell, known, np.full(3, 0.05)))
    assert weights.min() == 0 and np.count_nonzero(weights) < 40
    assert np.std(pointwise(new) @ (weights - 1)) < 0.1 < pointwise(new).sum(1).std() / 10


@pytest.mark.parametrize(
    ("tilt", "kind"), [(0.0, "Polynomial"), (1.5, "Polynomial"), (40.0, "Chain"), (40.0, "None")]
)
def test_draws_and_loo_match_quadrature_whatever_the_surrogate(monkeypatch, tilt, kind):
    true_call, steering = Polynomial.__call__, []

    def tilted(self, predictors):
        value, gradient = true_call(self, predictors)
        return value + tilt * predictors.sum(axis=1), gradient + tilt

    def noting(self):
        steering.append(type(self._surrogates.current).__name__)

    monkeypatch.setattr(Polynomial, "__call__", tilted)
    monkeypatch.setattr(steered.SteeredChains, "nearly_exact", noting)
    if kind != "Chain":
        monkeypatch.setattr(surrogates, "_LARGEST_SHARE", 0)
    trials = experiment("mixture2p", {"kappa": 8.0, "p_mem": 0.8}, trials=50)
    fit = imm.fit(trials, "mixture2p", fix="p_mem=0.8", method="bayes").fits[0]
    assert steering[0].startswith(kind)

    x = np.linspace(-1, 5, 600)
    each = 0.8 * stats.vonmises.pdf(trials.responses.error, np.exp(x)[:, None]) + 0.1 / np.pi
    mass = special.softmax(np.log(each).sum(axis=1) + stats.norm.logpdf(x, 2, 1))
    draws = np.sort(fit.posterior.draws.ravel())
    below = np.searchsorted(draws, x) / len(draws)
    assert below == pytest.approx(mass.cumsum() - mass / 2, abs=0.06)
    assert fit.posterior.loo.elpd.sum() == pytest.approx(-np.log(mass @ (1 / each)).sum(), abs=0.2)


def test_set_sizes_that_share_nothing_each_match_quadrature(monkeypatch):
    true_call, counts = Polynomial.__call__, []

    def tilted(self, predictors):
        value, gradient = true_call(self, predictors)
        return value + 2 * predictors.sum(axis=1), gradient + 2

    monkeypatch.setattr(Polynomial, "__call__", tilted)
    monkeypatch.setattr(surrogates, "_LARGEST_SHARE", 0)
    monkeypatch.setattr(
        steered.SteeredChains, "nearly_exact", lambda self: counts.append(self._errors[0].shape[1])
    )
    trials = experiment("mixture2p", {"kappa": 8.0, "p_mem": 0.8}, trials=240)
    result = imm.fit(trials, "mixture2p", "kappa ~ 0 + set_size", fix="p_mem=0.8", method="bayes")
    assert counts == [3]

    x, posterior = np.linspace(-1, 5, 600), result.fits[0].posterior
    each = 0.8 * stats.vonmises.pdf(trials.responses.error, np.exp(x)[:, None]) + 0.1 / np.pi
    for size in (2, 4, 6):
        own = each[:, trials.displays.set_size == size]
        mass = special.softmax(np.log(own).sum(axis=1) + stats.norm.logpdf(x, 2, 1))
        draws = np.sort(posterior.columns()[f"b_kappa_set_size{size}"].ravel())
        below = np.searchsorted(draws, x) / len(draws)
        assert below == pytest.approx(mass.cumsum() - mass / 2, abs=0.06)
