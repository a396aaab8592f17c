"""The sampler on Gaussian likelihoods, where the posterior is known without it."""

import numpy as np
import pytest
from scipy import stats

from imm.design.bayesian.predictors import MatrixColumns, Point, Predictors
from imm.design.bayesian.priors import JointPrior, parse_prior
from imm.design.bayesian.spread import CorrelatedEffects, Spread
from imm.fitting.bayes.coordinates import HierarchicalCoordinates
from imm.fitting.bayes.diagnostics import describe
from imm.fitting.bayes.gaussian import Quadratic
from imm.fitting.bayes.joint import Joint
from imm.fitting.bayes.jumps import Jumps
from imm.fitting.bayes.sampler import Sampler
from imm.fitting.bayes.warmup import HmcChains
from imm.progress import finish


def priors(text, count):
    return JointPrior([parse_prior(text, "sd")] * count)


def sample(likelihood, people, spread, cap=4000):
    """One parameter for each effect, or one in all, with an intercept and a cell per person."""
    count = max(spread.effects, 1)
    population, varying = (
        MatrixColumns(np.ones((n, people)), np.arange(n)) for n in (count, spread.effects)
    )
    predictors = Predictors(count, population, varying, np.arange(people))
    joint = Joint(likelihood, predictors, priors("normal(0, 5)", count))
    free = np.r_[np.full(spread.effects, 0.5), np.zeros(len(spread.rows))][None]
    standard = np.zeros((1, people, spread.effects))
    start = Point(np.zeros((1, count)), standard, spread.factor(free)[0], free)
    sampler = Sampler(
        HmcChains(joint, spread, [start], np.random.default_rng(1)),
        lambda point: np.hstack([point.coefficients, spread.summary(point.factor)]),
        cap,
    )
    return finish(sampler.run())


def gaussian(observed, error):
    def likelihood(values):
        z = (values - observed) / error
        return -np.square(z).sum(1) / 2, -z / error

    return likelihood


class Wavy:
    def terms(self, b, u):
        return np.sin(u).sum(2), np.sin(b), np.cos(b), np.cos(u)


@pytest.mark.parametrize("sets", [[0] * 5, [0, 1, 1, 2, 0], [0, 1, 2, 3, 4], [0] * 8])
def test_the_gradient_through_the_change_of_coordinates_is_exact(sets):
    rng = np.random.default_rng(0)
    people, effects, coefficients = 3, len(sets), 2
    roots = rng.normal(size=(people, effects + coefficients, 20))
    roots[:, :effects] *= np.equal.outer(sets, np.arange(20) % 5)
    h = roots @ roots.mT
    quadratic = Quadratic(
        h[:, :effects, :effects],
        h[:, :effects, effects:],
        h[:, effects:, effects:].sum(0),
        rng.normal(size=(people, effects)),
        rng.normal(size=coefficients),
    )
    coordinates = HierarchicalCoordinates(
        Wavy(),
        quadratic,
        Spread(priors("student_t(3, 0, 2.5)", effects), [CorrelatedEffects([0, 2, 3], 2.0)]),
    )
    position = rng.normal(size=(2, coordinates.size))
    numeric = [
        (coordinates(position + nudge) - coordinates(position - nudge)) / 2e-6
        for nudge in np.eye(coordinates.size) * 1e-6
    ]
    assert coordinates.terms(position)[2] == pytest.approx(np.transpose(numeric), abs=1e-6)
    assert coordinates.position(coordinates.point(position)) == pytest.approx(position)


@pytest.mark.parametrize("shrink", [1, 0.05], ids=["funnel", "well informed"])
def test_eight_schools_matches_quadrature(shrink):
    observed = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
    error = np.array([15.0, 10, 16, 11, 9, 11, 10, 18]) * shrink
    mu, tau = np.meshgrid(np.linspace(-25, 30, 300), np.linspace(0.05, 60, 600))
    weight = stats.norm.pdf(mu, 0, 5) * stats.cauchy.pdf(tau, 0, 5)
    weight *= stats.norm.pdf(observed, mu[..., None], np.hypot(tau[..., None], error)).prod(-1)
    sampler = sample(gaussian(observed, error), 8, Spread(priors("cauchy(0, 5)", 1), []))
    assert sampler.divergences == 0
    for found, grid in zip(sampler.summaries, (mu, tau), strict=True):
        mean = np.average(grid, weights=weight)
        sd = np.sqrt(np.average((grid - mean) ** 2, weights=weight))
        assert found.converged
        assert found.mean == pytest.approx(mean, abs=0.12 * sd)
        assert found.sd == pytest.approx(sd, rel=0.12)


def test_without_data_the_sds_and_correlations_follow_their_priors():
    spread = Spread(priors("normal(0, 2)", 3), [CorrelatedEffects(range(3), 2.0)])
    draws = sample(gaussian(0.0, 1e9), 2, spread).draws[:, ::3].reshape(-1, 9).T
    known = [stats.halfnorm(0, 2)] * 3 + [stats.beta(2.5, 2.5, -1, 2)] * 3
    for column, distribution in zip(draws[3:], known, strict=True):
        assert stats.kstest(column, distribution.cdf).pvalue > 0.002


def test_divergences_that_smaller_steps_cannot_cure_are_counted():
    def walled(values):
        density, gradient = gaussian(0.0, 1.0)(values)
        return np.where(values[:, 0] < 1, density, -np.inf), gradient

    sampler = sample(walled, 1, Spread.none(), cap=100)
    assert sampler.divergences > 0
    assert sampler.draws.max() < 1


def test_chains_that_disagree_or_never_move_are_not_converged():
    noise = np.random.default_rng(3).normal(size=(4, 500)).astype(np.float32)
    assert describe(noise).converged
    assert not describe(noise + np.float32([[0], [0], [0], [1]])).converged
    assert not describe(noise * 0).converged


def test_jumps_draw_each_part_from_its_own_skewed_density():
    def density(x):
        logs = stats.gumbel_r.logpdf(x[:, 0]), stats.logistic.logpdf(x[:, 1:]).sum(axis=1)
        return np.transpose(logs), x

    rng, draws = np.random.default_rng(1), []
    jumps = Jumps(density, rng.normal(1, 0.8, (50, 4, 3)), np.array([0, 1, 1]), rng)
    assert jumps.are_efficient
    for _ in range(3000):
        finish(jumps.advance())
        draws.append(jumps.position)
    columns = np.concatenate(draws[::3]).T
    for column, known in zip(columns, ("gumbel_r", "logistic", "logistic"), strict=True):
        assert stats.kstest(column, known).pvalue > 0.002
