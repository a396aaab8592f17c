"""Paired tests over participants' estimates, some of which are at a bound or have no limit."""

import numpy as np

from imm.arrays import Flags, Floats
from imm.circular import wrap
from imm.fitting.ml.quantities import far_ends
from imm.models.parameter import Parameter

ALPHA = 0.05
FEWEST_FOR_RANKS = 6  # with n people the smallest two-sided p is 2 / 2^n
_MOST_FOR_EXACT = 50


def differences(parameter: Parameter, values: Floats, flagged: Flags) -> Floats:
    """B minus A on the scale of the test, from arrays of (condition, experiment, participant).

    The log of an estimate of 0, or of one that ran off, would decide a t test alone. So flagged
    estimates are winsorised to the range of their experiment's others. That range is over both
    conditions, so it favours neither.
    """
    if parameter.link == "log":
        values = np.log(np.clip(values, *far_ends(parameter)))
        low = values.min(axis=(0, 2), where=~flagged, initial=np.inf, keepdims=True)
        high = values.max(axis=(0, 2), where=~flagged, initial=-np.inf, keepdims=True)
        values = np.where(low < high, np.clip(values, low, high), values)
    found: Floats = values[1] - values[0]
    # What is left between two estimates on one bound is the search's rounding.
    found[abs(found) < 1e-7] = 0
    return wrap(found) if parameter.link == "identity" else found


@np.errstate(all="ignore")
def significant(differences: Floats) -> dict[str, Flags]:
    """By test, whether each row differs from 0, two-sided at 5%."""
    from scipy import stats  # slow to import, and only power needs it

    size = differences.shape[1]
    t = differences.mean(axis=1) / differences.std(axis=1, ddof=1) * size**0.5
    # Pratt's ranks: people with no difference are ranked, and count for neither side.
    signed = stats.rankdata(abs(differences), axis=1) * np.sign(np.nan_to_num(differences))
    signed = np.nan_to_num(signed)
    if size <= _MOST_FOR_EXACT:
        p = np.array([_exact_p(row) for row in signed])
    else:
        p = 2 * stats.norm.sf(abs(signed.sum(axis=1)) / np.linalg.norm(signed, axis=1))
    return {"t": abs(t) > stats.t.isf(ALPHA / 2, size - 1), "Wilcoxon": p < ALPHA}


def _exact_p(signed_ranks: Floats) -> float:
    """Over every way to sign these ranks. scipy's exact test allows for no ties or zeros."""
    doubled = np.rint(2 * signed_ranks).astype(np.intp)  # a tie's rank may end in a half
    chances = np.zeros(abs(doubled).sum() + 1)
    chances[0] = 1
    for rank in abs(doubled):
        chances = (chances + np.roll(chances, rank)) / 2
    smaller = min(doubled[doubled > 0].sum(), -doubled[doubled < 0].sum())
    return float(2 * chances[: smaller + 1].sum())
