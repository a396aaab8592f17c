"""Leave-one-out prediction by Pareto-smoothed importance sampling (Vehtari et al. 2017).

Trials are taken a block at a time, so memory does not grow with their number.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from imm.circular import Floats, Ints
from imm.data.trials import Trials
from imm.errors import InputError
from imm.fitting.bayes.groups import Group
from imm.fitting.bayes.hmc import Ticks
from imm.fitting.bayes.posterior import Loo
from imm.fitting.bayes.regression import Regression
from imm.fitting.bayes.tables import posterior_in
from imm.fitting.estimate import Fit
from imm.fitting.result import Result
from imm.models.likelihood import Cells

LOO_DRAWS = 1_000
_BLOCK = 2_000
# If no draw has this many times the mean weight, the weights have no tail to smooth.
_HARMLESS_WEIGHT = 2.0


def compare_loo(results: Mapping[str, Result]) -> pd.DataFrame:
    """Ranked by expected log predictive density. The fits are of the same trials."""
    models = {label: result.fits for label, result in results.items()}
    loos = {label: [_loo_in(label, fit) for fit in fits] for label, fits in models.items()}
    by_trial = {label: _in_trial_order(each) for label, each in loos.items()}
    ranked = sorted(by_trial, key=lambda label: -by_trial[label].sum())
    rows = []
    for label in ranked:
        elpd, difference = by_trial[label], by_trial[label] - by_trial[ranked[0]]
        rows.append(
            {
                "model": label,
                "elpd": elpd.sum(),
                "se": _error_of_sum(elpd),
                "p_loo": sum(each.p_loo for each in loos[label]),
                "elpd_diff": difference.sum(),
                "se_diff": _error_of_sum(difference),
                "unreliable_trials": sum(each.unreliable for each in loos[label]),
                "not_converged": sum(not fit.converged for fit in models[label]),
            }
        )
    return pd.DataFrame(rows)


def _in_trial_order(loos: Sequence[Loo]) -> Floats:
    rows = np.concatenate([each.rows for each in loos])
    return np.concatenate([each.elpd for each in loos], dtype=np.float64)[np.argsort(rows)]


def _error_of_sum(values: Floats) -> float:
    return float(np.sqrt(len(values) * values.var()))


def _loo_in(label: str, fit: Fit) -> Loo:
    if (loo := posterior_in(fit).loo) is None:
        raise InputError(f"The run of {label} was stopped early. Let it finish, then compare.")
    return loo


def leave_one_out(group: Group, draws: Floats) -> Ticks[Loo]:
    regression, trials = group.regression, group.trials
    elpd, pareto_k, fitted = np.empty((3, len(trials)))
    order = np.argsort(regression.design.of_trial, kind="stable")
    for rows in np.array_split(order, -(-len(trials) // _BLOCK)):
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
    design, rt = regression.design, trials.responses.rt
    # Outliers are uniform over the range of all the times, so every block includes its ends.
    taken = rows if rt is None else np.append(rows, [rt.argmin(), rt.argmax()])
    cells, of_trial = np.unique(design.of_trial[taken], return_inverse=True)
    likelihood = design.model.likelihood(
        trials.displays.take(taken),
        trials.responses.take(taken),
        Cells(of_trial, len(cells), None, frozenset(), design.settings.outlier_density),
    )
    loglik = np.empty((len(draws), len(rows)))
    each = (values for some in regression.values(draws, cells) for values in some)
    for draw, values in enumerate(each):
        loglik[draw] = likelihood.pointwise(values)[: len(rows)]
        yield
    return loglik
