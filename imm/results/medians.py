"""The median of several people's estimates, with a 95% interval that no one of them can set."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import TAU, unwrapped, wrap
from imm.models.parameter import Parameter
from imm.results.estimate import Estimate

_FEWEST_FOR_RANKS = 9  # with fewer, an interval from ranks ends at the most extreme person
# The 97.5% points of t for 2 to 8 people. scipy would take seconds to load in the browser.
_T = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365)
_MEDIAN_ERROR = 1.25  # the standard error of a median, in those of a mean
_FENCE = 3  # robust SDs
_FARTHEST = 300  # on the scale of an interval; its natural value is still a number


def median_over(
    people: Sequence[Estimate], parameter: Parameter, pull: float
) -> tuple[float, float, float]:
    """The median and the two ends of its interval.

    The interval comes from how people differ. It is never narrower than their own intervals
    allow, since estimates that share a bound do not differ at all. Of their own intervals, the
    share `pull` is common to all, and does not shrink with their number.
    """
    own = np.array([[each.estimate, each.lower, each.upper] for each in people])
    own = np.where(np.isnan(own), own[:, :1], own)
    if parameter.is_angle:
        own += (unwrapped(own[:, 0]) - own[:, 0])[:, None]
    median = float(np.median(own[:, 0]))
    if len(own) == 1 or (own == median).all():
        return median, float(own[0, 1]), float(own[0, 2])
    if parameter.is_angle:
        lower, upper = _ends(own, pull).tolist()
        turns = median - float(wrap(median))
        if upper - lower >= TAU or _half(own[:, 2] - own[:, 1] >= TAU - 1e-9):
            return median - turns, -math.pi, math.pi
        return median - turns, lower - turns, upper - turns
    # Both scales keep a bound within reach. The first is like the log for large values.
    if parameter.link == "log":
        tops = own[np.isfinite(own[:, 2]) & (own[:, 2] > 0), 2]
        unit = float(np.median(tops)) if len(tops) else parameter.start
        ends = _ends(np.arcsinh(np.sqrt(own / unit)), pull)
        lower, upper = (unit * np.sinh(ends.clip(0, _FARTHEST)) ** 2).tolist()
        # Ranks say nothing of an end where most searches merely stopped.
        upper = math.inf if _half(np.isinf(own[:, 2])) else upper
    else:
        ends = _ends(np.arcsin(np.sqrt(own.clip(0, 1))), pull)
        lower, upper = (np.sin(ends.clip(0, np.pi / 2)) ** 2).tolist()
    return median, min(lower, median), max(upper, median)


def _half(flags: ArrayLike) -> bool:
    return bool(np.mean(np.asarray(flags)) >= 0.5)


def _ends(own: Floats, pull: float) -> Floats:
    """From a row for each person: the estimate, and the two ends of its interval."""
    count, values = len(own), np.sort(own[:, 0])
    median, reach = np.median(values), np.median(own[:, 1:] - own[:, :1], axis=0)
    if count >= _FEWEST_FOR_RANKS:
        # The sign test's interval, interpolated as by Hettmansperger & Sheather (1986).
        ranks = np.arange(count)
        ways = np.append(0, np.log((count - ranks) / (ranks + 1)).cumsum())
        tails = np.exp(ways - count * math.log(2)).cumsum()
        k = int((tails <= 0.025).sum())
        share = (0.025 - tails[k - 1]) / (tails[k] - tails[k - 1])
        weight = (count - k) * share / (k + (count - 2 * k) * share)
        ends = (1 - weight) * values[[k - 1, -k]] + weight * values[[k, -k - 1]]
    else:
        spread = max(
            1.4826 * np.median(abs(values - median)), abs(reach[np.isfinite(reach)]).max() / 1.96
        )
        sd = (values - median).clip(-_FENCE * spread, _FENCE * spread).std(ddof=1)
        half = _T[count - 2] * _MEDIAN_ERROR * sd / math.sqrt(count)
        ends = median + np.array([-half, half])
    least = median + reach * (pull + _MEDIAN_ERROR / math.sqrt(count))
    return np.array([min(ends[0], least[0]), max(ends[1], least[1])])
