"""A Bayes factor for each term, as the Savage-Dickey ratio (Wagenmakers et al. 2010).

BF10 is the prior density of the term's contrasts at zero, over their posterior density there. The
null model keeps every other term and all participant effects. Under a prior of another width the
null is the same, so BF10 changes by the posterior mean of the ratio of the two priors.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from imm.arrays import Floats, Stored
from imm.design.bayesian.factors import Hypothesis
from imm.design.bayesian.priors import JointPrior
from imm.design.bayesian.regression import Regression
from imm.fitting.bayes.conditional_density import ConditionalDensity
from imm.fitting.bayes.density import Density, density_at_zero, effective_count
from imm.fitting.bayes.visited import Visited
from imm.progress import Ticks
from imm.results.evidence import WIDTHS, BayesFactor

_MOST_DRAWS = 8_000
_DRAWS_EACH = 40  # that a contrast needs
_LIGHTEST_TAIL = 15  # degrees of freedom
_FEWEST_REWEIGHTED = 50
_MIXTURE_DRAWS = 2_000
_PRECISE = 0.06  # an error of log BF10 that needs no help from the likelihood
_HIGHEST_BOUND = np.log(10_000)


def bayes_factors(
    regression: Regression, draws: Stored, visited: Visited | None, rng: np.random.Generator
) -> Ticks[tuple[BayesFactor, ...]]:
    """`draws` are (chain, draw, name)."""
    if not (hypotheses := list(regression.hypotheses())):
        return ()
    pooled = draws.reshape(-1, draws.shape[2])
    thinned = pooled[:: len(pooled) // (_MOST_DRAWS + 1) + 1].astype(np.float64)
    coefficients = regression.as_centred(regression.split(thinned)[0])
    found = []
    conditional = ConditionalDensity(visited, len(hypotheses), rng) if visited else None
    for hypothesis in hypotheses:
        found.append((yield from _bayes_factor(regression, hypothesis, coefficients, conditional)))
        yield
    return tuple(found)


def _bayes_factor(
    regression: Regression,
    hypothesis: Hypothesis,
    draws: Floats,
    conditional: ConditionalDensity | None,
) -> Ticks[BayesFactor]:
    contrasts, prior, name = hypothesis.contrasts, regression.prior, hypothesis.parameter
    columns = [v.column for v in regression.design.settings.free[name].terms.variables]
    words = (v.column if columns.count(v.column) == 1 else str(v) for v in hypothesis.variables)
    term = ":".join(words)
    used = np.flatnonzero(abs(contrasts).max(0) > 1e-8 * abs(contrasts).max()).tolist()
    texts = dict.fromkeys(prior.priors[index].text for index in used)
    on_cells = any(not regression.unknowns[index].is_effect for index in used)
    stated = " and ".join(texts) + " on each cell" * on_cells
    known = name, term, len(contrasts), stated, name in regression.with_baselines
    values = draws @ contrasts.T
    if not conditional or len(np.unique(values[:, 0])) < _DRAWS_EACH * (len(contrasts) + 1):
        return BayesFactor(*known)
    # A mean over people has tails like a t, whose degrees of freedom the contrasts may use up.
    people = len(regression.people) or np.inf
    posterior = density_at_zero(values, np.clip(people - len(contrasts) - 2, 1, _LIGHTEST_TAIL))
    at_prior = log_prior_at_zero(prior, contrasts)
    settled = at_prior - posterior.log > _HIGHEST_BOUND or posterior.error < _PRECISE
    if not settled and (other := (yield from conditional.at_zero(contrasts))):
        posterior = min(posterior, other, key=_doubt)
    logs = at_prior - posterior.log + np.array([0, *_log_changes(prior, contrasts, draws)])
    log, *others = np.minimum(logs, _HIGHEST_BOUND if posterior.is_bound else np.inf).tolist()
    return BayesFactor(*known, log, posterior.error, posterior.is_bound, tuple(others))


def _doubt(density: Density) -> tuple[bool, float]:
    return density.is_bound, density.log if density.is_bound else density.error


def log_prior_at_zero(prior: JointPrior, contrasts: Floats) -> float:
    """Each family is a normal with a random variance, given which the contrasts are normal."""
    variances = prior.variances(_MIXTURE_DRAWS, np.random.default_rng(0))
    covariances = np.einsum("ik,dk,jk->dij", contrasts, variances, contrasts, optimize=True)
    mean = contrasts @ prior.location
    heights = np.linalg.solve(covariances, mean) @ mean
    heights += np.linalg.slogdet(2 * np.pi * covariances)[1]
    return float(logsumexp(-heights / 2) - np.log(len(heights)))


def _log_changes(prior: JointPrior, contrasts: Floats, draws: Floats) -> Iterator[float]:
    """For each of the `WIDTHS`. NaN if that prior favours values that the draws hardly visit."""
    part = (draws - prior.location) @ contrasts.T @ np.linalg.pinv(contrasts).T
    for width in WIDTHS:
        ratios = prior(draws - part + part / width)[0] - prior(draws)[0]
        change = logsumexp(ratios) - np.log(len(draws)) - len(contrasts) * np.log(width)
        yield change if effective_count(ratios) > _FEWEST_REWEIGHTED else np.nan
