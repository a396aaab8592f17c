"""Model selection where people may differ in their model (Stephan et al. 2009; Rigoux et al. 2014).

The models' frequencies r have a flat Dirichlet prior, and a variational posterior Dirichlet(α).
A model's exceedance probability is P(its r is the largest). With P0 the posterior probability that
all frequencies are equal, the protected one is (1 - P0) times that, plus P0 / K.

It is written in numpy, since the page ranks maximum-likelihood fits without scipy.
"""

import math

import numpy as np

from imm.arrays import Floats

_log_gamma = np.vectorize(math.lgamma, otypes=[float])
_STEP = 1e-4


def _digamma(x: Floats) -> Floats:
    slope: Floats = (_log_gamma(x + _STEP) - _log_gamma(x - _STEP)) / (2 * _STEP)
    return slope


def protected_exceedance(log_evidence: Floats) -> tuple[Floats, Floats]:
    """Each model's expected frequency and protected exceedance probability. A row per person."""
    logs = log_evidence - log_evidence.max(axis=1, keepdims=True)
    models = logs.shape[1]
    alpha = np.ones(models)
    for _ in range(1000):
        log_frequency = _digamma(alpha) - _digamma(alpha.sum(keepdims=True))
        joint = np.exp(logs + log_frequency)
        before, alpha = alpha, 1 + (joint / joint.sum(axis=1, keepdims=True)).sum(axis=0)
        if np.abs(alpha - before).max() < 1e-6:
            break
    divergence = math.lgamma(alpha.sum()) - _log_gamma(alpha).sum() - math.lgamma(models)
    divergence += (alpha - 1) @ log_frequency
    differ = np.log(joint.sum(axis=1)).sum() - divergence
    equal = np.log(np.exp(logs).mean(axis=1)).sum()
    chance = math.exp(-np.logaddexp(0, differ - equal))
    return alpha / alpha.sum(), (1 - chance) * exceedance(alpha) + chance / models


def exceedance(alpha: Floats) -> Floats:
    """Dirichlet frequencies are scaled gamma variables, so one integral finds the largest."""
    top = alpha.max()
    edges = np.linspace(0, top + 10 * np.sqrt(top) + 15, 4001 + int(top))
    x = (edges[1:] + edges[:-1]) / 2
    masses = np.exp((alpha[:, None] - 1) * np.log(x) - x - _log_gamma(alpha)[:, None])
    masses /= masses.sum(axis=1, keepdims=True)
    below = np.maximum(masses.cumsum(axis=1) - masses / 2, 1e-300)
    wins: Floats = (masses / below * below.prod(axis=0)).sum(axis=1)
    return wins / float(wins.sum())
