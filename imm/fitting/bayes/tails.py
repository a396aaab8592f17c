"""Posteriors whose tail is only their prior, because the likelihood is flat out there."""

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.priors import Prior

_INNER, _OUTER = 0.25, 0.05  # shares of the posterior
_FLAT = 0.55


def tail_is_prior(draws: Floats, prior: Prior) -> bool:
    """Whether the likelihood hardly falls from the draws near an end to those beyond them.

    Posterior mass over prior mass is a stretch's mean likelihood, up to a constant.
    """
    distribution, shares = prior.distribution(), np.array([_INNER, _OUTER])
    inner, outer = np.transpose(
        [
            distribution.cdf(np.quantile(draws, shares)),
            distribution.sf(np.quantile(draws, 1 - shares)),
        ]
    )
    return bool((_OUTER * (inner - outer) > _FLAT * (_INNER - _OUTER) * outer).any())
