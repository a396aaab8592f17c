"""Standardised effect sizes, with 95% intervals from the noncentral t and F (Steiger 2004)."""

import numpy as np

from imm.results.effects.linear import Combination, FTest

_TAILS = np.array([0.975, 0.025])
_LARGEST = 1e6  # of F: past it people do not differ at all, and the searches below are slow


def eta_squared(test: FTest, odds: float) -> list[float]:
    """Partial η² and its interval. `odds` is df1 / df2 before their corrections."""
    from scipy.special import fdtr, ncfdtrinc

    ends = np.full(2, test.F)
    if test.F < _LARGEST:
        reaches = fdtr(test.df1, test.df2, test.F) > _TAILS
        ends = np.where(reaches, ncfdtrinc(test.df1, test.df2, _TAILS, test.F), 0) / test.df1
    ratios = odds * np.array([test.F, min(ends[0], test.F), max(ends[1], test.F)])
    return [float(each) for each in ratios / (1 + ratios)]


def cohens_d(found: Combination, per_t: float) -> list[float]:
    """d and its interval. `per_t` is 1 / √n within people, and √(1/n1 + 1/n2) between them."""
    from scipy.special import nctdtrinc

    if found.t**2 >= _LARGEST:
        return [np.nan] * 3
    return [float(per_t * each) for each in (found.t, *nctdtrinc(found.df, _TAILS, found.t))]
