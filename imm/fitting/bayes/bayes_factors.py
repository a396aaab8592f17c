"""A Bayes factor for each term, as the Savage-Dickey ratio (Wagenmakers et al. 2010).

BF10 is the prior density of the term's contrasts at zero, over their posterior density there. The
null model keeps every other term and all participant effects. Under a prior of another width the
null is the same, so BF10 changes by the posterior mean of the ratio of the two priors.
"""

import numpy as np
from scipy.special import logsumexp, softmax

from imm.arrays import Floats, Stored
from imm.design.bayesian.factors import Hypothesis
from imm.design.bayesian.priors import JointPrior
from imm.design.bayesian.regression import Regression
from imm.fitting.bayes.density import density_at_zero
from imm.progress import Ticks
from imm.results.evidence import WIDTHS, BayesFactor

_MOST_DRAWS = 8_000
_DRAWS_EACH = 40  # that a contrast needs
_LIGHTEST_TAIL = 15  # degrees of freedom
_FEWEST_REWEIGHTED = 50
_MIXTURE_DRAWS = 2_000


def bayes_factors(regression: Regression, draws: Stored) -> Ticks[tuple[BayesFactor, ...]]:
    """`draws` are (chain, draw, name)."""
    pooled = draws.reshape(-1, draws.shape[2])
    pooled = pooled[:: len(pooled) // (_MOST_DRAWS + 1) + 1].astype(np.float64)
    coefficients = regression.as_centred(regression.split(pooled)[0])
    found = []
    for hypothesis in regression.hypotheses():
        found.append(_bayes_factor(regression, hypothesis, coefficients))
        yield
    return tuple(found)


def _bayes_factor(regression: Regression, hypothesis: Hypothesis, draws: Floats) -> BayesFactor:
    contrasts, prior, name = hypothesis.contrasts, regression.prior, hypothesis.parameter
    term = ":".join(variable.column for variable in hypothesis.variables)
    used = abs(contrasts).max(0) > 1e-8 * abs(contrasts).max()
    texts = dict.fromkeys(prior.priors[index].text for index in np.flatnonzero(used))
    on_cells = any(not regression.unknowns[index].is_effect for index in np.flatnonzero(used))
    stated = " and ".join(texts) + " on each cell" * on_cells
    known = name, term, len(contrasts), stated, name in regression.with_baselines
    values = draws @ contrasts.T
    if len(np.unique(values[:, 0])) < _DRAWS_EACH * (len(contrasts) + 1):
        return BayesFactor(*known)
    # A mean over people has tails like a t, whose degrees of freedom the contrasts may use up.
    people = len(regression.people) or np.inf
    posterior = density_at_zero(values, np.clip(people - len(contrasts) - 2, 1, _LIGHTEST_TAIL))
    log = log_prior_at_zero(prior, contrasts) - posterior.log
    others = tuple(log + _log_change(prior, contrasts, draws, width) for width in WIDTHS)
    return BayesFactor(*known, log, posterior.error, posterior.is_bound, others)


def log_prior_at_zero(prior: JointPrior, contrasts: Floats) -> float:
    """Each family is a normal with a random variance, given which the contrasts are normal."""
    variances = prior.variances(_MIXTURE_DRAWS, np.random.default_rng(0))
    covariances = np.einsum("ik,dk,jk->dij", contrasts, variances, contrasts, optimize=True)
    mean = contrasts @ prior.location
    heights = np.linalg.solve(covariances, mean) @ mean
    heights += np.linalg.slogdet(2 * np.pi * covariances)[1]
    return float(logsumexp(-heights / 2) - np.log(len(heights)))


def _log_change(prior: JointPrior, contrasts: Floats, draws: Floats, width: float) -> float:
    """NaN if that prior favours values that the draws hardly visit."""
    part = (draws - prior.location) @ contrasts.T @ np.linalg.pinv(contrasts).T
    ratios = prior(draws - part + part / width)[0] - prior(draws)[0]
    if 1 / np.square(softmax(ratios)).sum() < _FEWEST_REWEIGHTED:
        return np.nan
    return float(logsumexp(ratios) - np.log(len(draws)) - len(contrasts) * np.log(width))
