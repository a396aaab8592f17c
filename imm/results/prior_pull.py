"""How far a prior may have moved estimates. It moves everybody's the same way."""

from collections.abc import Sequence

import numpy as np

from imm.design.bayesian.priors import parse_prior
from imm.design.settings import Settings
from imm.models.parameter import Parameter
from imm.results.estimate import Estimate

_WIDTHS = {"normal": 3.9, "student_t": 5.1, "logistic": 7.3}  # of 95%, in scales; t has 5 df


def prior_pull(people: Sequence[Estimate], parameter: Parameter, settings: Settings) -> float:
    """As a share of the typical person's distance to an end of their interval.

    If a posterior is r times as wide as its prior, it lies r² of the way from the likelihood to
    the prior's centre. For a truth within the prior's 95%, that is at most r times this distance.
    """
    if settings.method != "bayes":
        return 0.0
    ends = np.array([[each.lower, each.upper] for each in people])
    with np.errstate(all="ignore"):
        if parameter.link != "identity":
            ends = np.log(ends if parameter.link == "log" else ends / (1 - ends))
        widths = np.nan_to_num(ends[:, 1] - ends[:, 0])
    prior = parse_prior(settings.priors.get(parameter.name, parameter.prior), "coefficient")
    return min(float(np.median(widths)) / (_WIDTHS[prior.family] * prior.scale), 1)
