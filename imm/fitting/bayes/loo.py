"""Leave-one-out prediction by Pareto-smoothed importance sampling (Vehtari et al. 2017).

Trials are taken a block at a time, so memory does not grow with their number.
"""

from itertools import islice

import numpy as np

from imm.arrays import Floats, Ints
from imm.data.trials import Trials
from imm.design.bayesian.regression import Regression
from imm.fitting.bayes.groups import Group
from imm.fitting.bayes.loo_sums import LooSums
from imm.models.contaminants import Spans
from imm.models.likelihood import CellIndex
from imm.models.wheel import likelihood_on_wheel
from imm.progress import Ticks
from imm.results.posterior import Loo

_BLOCK = 2_000
# If no draw has this many times the mean weight, the weights have no tail to smooth.
_HARMLESS_WEIGHT = 4.0


def leave_one_out(group: Group, draws: Floats, sums: LooSums | None = None) -> Ticks[Loo]:
    """With `sums`, only the trials whose weights need smoothing are evaluated again."""
    regression, trials = group.regression, group.trials
    elpd, pareto_k, fitted = np.empty((3, len(trials)))
    order = np.argsort(regression.design.of_trial, kind="stable")
    if sums:
        with np.errstate(all="ignore"):
            elpd = sums.reference - np.log(sums.weights / sums.draws)
            fitted = sums.reference + np.log(sums.likelihoods / sums.draws)
            even = sums.largest * sums.draws <= _HARMLESS_WEIGHT * sums.weights
        pareto_k[:], order = np.nan, order[~(even & np.isfinite(elpd + fitted))[order]]
    for rows in np.array_split(order, -(-len(order) // _BLOCK)) if len(order) else ():
        loglik = yield from _pointwise(regression, trials, draws, rows)
        elpd[rows], pareto_k[rows] = yield from smoothed(loglik)
        fitted[rows] = _log_mean_exp(loglik)
    stored = elpd.astype(np.float32), pareto_k.astype(np.float32)
    return Loo(group.rows.astype(np.int32), *stored, float((fitted - elpd).sum()), len(draws))


def smoothed(loglik: Floats) -> Ticks[tuple[Floats, Floats]]:
    """Each trial's elpd and Pareto k, from (draw, trial). k is NaN where nothing was smoothed."""
    from arviz_stats.base import array_stats

    elpd = -_log_mean_exp(-loglik)
    pareto_k = np.full(len(elpd), np.nan)
    for trial in np.flatnonzero(elpd - loglik.min(0) > np.log(_HARMLESS_WEIGHT)):
        try:
            with np.errstate(all="ignore"):
                elpd[trial], k, _ = array_stats.loo(loglik[None, :, trial])
        except ValueError:  # the tail is one repeated value
            k = np.inf
        pareto_k[trial] = np.inf if np.isnan(k) else k
        yield
    return elpd, pareto_k


def _log_mean_exp(values: Floats) -> Floats:
    top = values.max(0)
    shifted = values - top
    return np.asarray(top + np.log(np.exp(shifted, out=shifted).mean(0)))


def _pointwise(regression: Regression, trials: Trials, draws: Floats, rows: Ints) -> Ticks[Floats]:
    design = regression.design
    spans = Spans.of(trials.responses.durations).take(rows) if design.model.uses_times else None
    cells, of_trial = np.unique(design.of_trial[rows], return_inverse=True)
    # A few trials are repeated for several draws, to share the cost of a call.
    copies = max(each for each in (1, 2, 5, 10, 20, 50) if each == 1 or each * len(rows) <= _BLOCK)
    again = np.tile(np.arange(len(rows)), copies)
    index = CellIndex(
        (np.arange(copies)[:, None] * len(cells) + of_trial).ravel(),
        copies * len(cells),
        free=frozenset(),
        outlier_density=design.settings.outlier_density,
        spans=spans and spans.take(again),
    )
    observed = trials.displays.take(rows[again]), trials.responses.take(rows[again])
    likelihood = likelihood_on_wheel(design.model, *observed, index)
    whole = np.resize(draws, (-(-len(draws) // copies) * copies, draws.shape[1]))
    loglik = np.empty((len(whole) // copies, copies * len(rows)))
    each = (values for some in regression.values(whole, cells) for values in some)
    for row in loglik:
        row[:] = likelihood.pointwise(np.hstack(list(islice(each, copies))))
        yield
    return loglik.reshape(len(whole), -1)[: len(draws)]
