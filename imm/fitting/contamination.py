"""Whether a diffusion fit has met contaminants that it cannot absorb.

Contaminants that are spread over all times pass for guesses. They are found by a likelihood-ratio
test: does a share of uniform outliers fit better, once the other parameters have made room for it?
"""

from collections.abc import Callable

import numpy as np

from imm.circular import TAU, Floats, Ints
from imm.fitting.batch import Batch

_CRITICAL = 1.5  # in log-likelihood: under 5% false alarms, by simulation
_ENDS = (1.0, 0.98)  # the quantiles of the times at which the outliers may stop
_FIRST_SHARE = 0.06
_MOST_ABSORBED = 0.15  # more contaminants than this shift the quantile that limits their times
_STEP, _LONGEST_MOVE = 1e-5, 0.7  # on the log scale

UNABSORBED = (
    "The estimates cannot be trusted as they stand: more responses are random in angle and in "
    "time than the model can absorb, and they bias the guesses, the threshold and the drift. "
    "The formula 'p_outlier ~ 1' estimates their share. If the model itself misses the times, "
    "'ndt_range ~ 1' or 'drift_sd ~ 1' may help."
)
TOO_FAST = (
    f"The estimates cannot be trusted as they stand: over {_MOST_ABSORBED:.0%} of the responses "
    "look like fast guesses, which is more than the model can absorb. Leave out the fastest trials."
)
WARNINGS = (UNABSORBED, TOO_FAST)


@np.errstate(all="ignore")
def contamination(batch: Batch, values: Floats, sizes: Ints) -> list[tuple[str, ...]]:
    """Each group's warnings. `values` are those of its fit, as the likelihood takes them."""
    design = batch.design
    names, free = design.model.names, design.matrices
    if "p_contaminant" not in free or "p_outlier" in free:
        return [()] * len(sizes)
    movable = [name for name in ("threshold", "ndt", "drift", "p_guess") if name in free]
    movable += ["p_contaminant", *["b"] * bool({"c", "a"} & free.keys())]
    rows = [names.index(name) for name in movable]
    gains = np.max([_gain(batch, values, sizes, rows, end) for end in _ENDS], axis=0)
    shares = batch.stacked(values)[:, names.index("p_contaminant")].mean(axis=1)
    return [
        (TOO_FAST,) if share > _MOST_ABSORBED else (UNABSORBED,) if gain > _CRITICAL else ()
        for share, gain in zip(shares, gains, strict=True)
    ]


def _gain(batch: Batch, values: Floats, sizes: Ints, rows: list[int], level: float) -> Floats:
    """What each group gains from outliers that are uniform up to a quantile of its times."""
    rt, count = np.asarray(batch.responses.rt), batch.design.count
    groups = np.split(batch.responses.durations, sizes.cumsum()[:-1])
    end = np.repeat([np.quantile(times, level, method="higher") for times in groups], sizes)
    # The trial that sets the end would favour outliers in any data, so it is not counted.
    counted, uniform = rt != end, (rt < end) / (TAU * end)

    def pointwise(extended: Floats) -> Floats:
        share = extended[-1, ::count].repeat(sizes)
        usual = batch.likelihood.pointwise(extended[:-1])
        return np.where(counted, np.logaddexp(usual + np.log1p(-share), np.log(share * uniform)), 0)

    none, some = (np.vstack([values, np.full(values.shape[1], p)]) for p in (0, _FIRST_SHARE))
    # A posterior mean is not quite the best point.
    without = _climb(pointwise, none, sizes, rows, 2 * (batch.design.settings.method == "bayes"))
    return _climb(pointwise, some, sizes, [*rows, len(values)], 4) - without


def _climb(
    pointwise: Callable[[Floats], Floats], values: Floats, sizes: Ints, rows: list[int], steps: int
) -> Floats:
    """The best log-likelihoods on the way, as each row is scaled (Berndt et al., 1974)."""
    first, here = sizes.cumsum() - sizes, pointwise(values)
    best = np.add.reduceat(here, first)
    for _ in range(steps):
        nudges = 1 + _STEP * np.eye(len(values))[rows, :, None]
        scores = np.nan_to_num([(pointwise(values * nudge) - here) / _STEP for nudge in nudges])
        information = np.array([each @ each.T for each in np.split(scores, first[1:], axis=1)])
        slopes = np.add.reduceat(scores, first, axis=1).T[..., None]
        # The ridge keeps a share near 0, about which the trials say nothing, from leaping.
        moves = np.linalg.solve(information + np.eye(len(rows)), slopes)[..., 0]
        moves /= np.maximum(np.abs(moves).max(axis=1, keepdims=True) / _LONGEST_MOVE, 1)
        values = values.copy()
        values[rows] *= np.exp(moves.T).repeat(values.shape[1] // len(sizes), axis=1)
        here = pointwise(values)
        best = np.fmax(best, np.add.reduceat(here, first))
    return best
