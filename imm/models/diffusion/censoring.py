"""The likelihood of trials that timed out: the probability of no response by the deadline.

It is the tail of the decision time's density, integrated numerically.
"""

from functools import cache

import numpy as np

from imm.arrays import Floats
from imm.models.diffusion.decision_times import Collapse, log_gain, tail_ends
from imm.models.likelihood import CellIndex
from imm.models.mixtures.weights import WeightedModel, Weights
from imm.models.numerics.collapse import Form
from imm.models.numerics.exit_time import log_g
from imm.models.observations import Displays

_TIMING = ("threshold", "ndt", "drift", "drift_sd", "ndt_range", "collapse")
_STEP = 1e-5  # relative, of the central differences
_LARGEST_EXPONENT = 600.0

_rule = cache(np.polynomial.legendre.leggauss)


def _log_sum(logs: Floats, weights: Floats) -> Floats:
    top = logs.max(axis=-1, keepdims=True)
    return np.asarray(top[..., 0] + np.log((np.exp(logs - top) * weights).sum(axis=-1)))


def _log_survival(deadline: float, timing: Floats, form: Form) -> Floats:
    """The log-probability of missing the deadline. `timing` has a row for each of `_TIMING`."""
    threshold, ndt, drift, sd, ndt_range, collapse = timing[..., None, None]
    places, shares = _rule(8 if ndt_range.any() else 1)
    left = (deadline - ndt - ndt_range * (places[:, None] + 1) / 2) / threshold**2
    nodes, weights = _rule(48 if sd.any() or collapse.any() else 24)
    process = Collapse.of(form, threshold, collapse, drift, sd)
    if collapse.any():
        first, last = process.span(left)
        width = last - first
        logs = process.at(first + width * (nodes + 1) / 2)[2]
    else:
        first, last = tail_ends(left, process.drift + 5 * process.sd, process.drift * (sd == 0))
        width = np.log(last / first)
        time = first * np.exp(width * (nodes + 1) / 2)
        logs = log_g(time) + np.log(time) + log_gain(time, np.ones(1), process.drift, process.sd)
    return _log_sum(_log_sum(logs, weights / 2 * width), shares / 2)


class Censored:
    """Prepared trials. `lapses` is, for each, the share of contaminants that time out."""

    def __init__(
        self,
        model: WeightedModel,
        displays: Displays,
        cells: CellIndex,
        deadline: float,
        lapses: Floats,
        form: Form,
    ) -> None:
        self._form = form
        self._model, self._cells, self._deadline, self._lapses = model, cells, deadline, lapses
        self._present, self._place = np.unique(cells.of_trial, return_inverse=True)
        self._size = displays.set_size.astype(np.float64)
        distances = displays.distances if model.uses_distances else None
        distances = np.empty((len(displays), 0)) if distances is None else distances
        self._shown = np.arange(distances.shape[1]) < self._size[:, None] - 1
        self._distances = np.where(self._shown, distances, 0)

    def _survivals(self, values: Floats, varied: list[str]) -> tuple[Floats, Floats]:
        """Logs by (memory or guess, trial), and their derivatives for each varied parameter."""
        timing = values[[self._model.names.index(name) for name in _TIMING]][:, self._present]
        rows = [_TIMING.index(name) for name in varied]
        steps = _STEP * np.maximum(timing[rows], 1e-3)
        moved = np.tile(timing[:, None, None], (1, 1 + 2 * len(rows), 2, 1))
        for place, row in enumerate(rows):
            moved[row, 1 + 2 * place] += steps[place]
            moved[row, 2 + 2 * place] -= steps[place]
        moved[[_TIMING.index("drift"), _TIMING.index("drift_sd")], :, 1] = 0
        logs = _log_survival(self._deadline, moved, self._form)
        derivatives = (logs[1::2] - logs[2::2]) / (2 * steps[:, None])
        return logs[0][:, self._place], derivatives[..., self._place]

    def evaluate(self, values: Floats, with_gradient: bool) -> tuple[Floats, Floats, Floats]:
        """For each trial: the log-likelihood, the chance of a contaminant, and the gradient."""
        model, others = self._model, self._size - 1
        v = dict(zip(model.names, values[:, self._cells.of_trial], strict=True))
        varied = [name for name in _TIMING if with_gradient and self._cells.needs(name)]
        logs, log_derivatives = self._survivals(values, varied)
        mix = model.mix(v, self._size)
        cues = np.exp(-np.reshape(mix.decay, (-1, 1)) * self._distances) * self._shown
        memory = mix.target + others * mix.non_target + mix.cued * cues.sum(axis=1)
        total = memory + mix.guess
        weights = np.array([memory / total, mix.guess / total])
        process = np.logaddexp(*(logs + np.log(weights)))
        stray = v["p_contaminant"]
        either = np.logaddexp(process + np.log1p(-stray), np.log(stray * self._lapses))
        loglik = either + np.log1p(-v["p_outlier"])
        genuine = (1 - stray) * np.exp(process - either)
        rows = np.zeros((len(values), len(loglik)))
        if not with_gradient:
            return loglik, 1 - genuine, rows
        ratios = (1 - stray) * np.exp(np.minimum(logs - either, _LARGEST_EXPONENT))
        by_memory, by_guess = (ratios - genuine) / total
        by_term = Weights(
            kappa=0.0,
            target=by_memory,
            guess=by_guess,
            non_target=by_memory * others,
            cued=by_memory * cues.sum(axis=1),
            decay=-by_memory * mix.cued * (cues * self._distances).sum(axis=1),
        )
        derivatives = model.pull_back(v, self._size, by_term)
        derivatives |= zip(varied, (log_derivatives * ratios * weights).sum(axis=1), strict=True)
        by_lapses = self._lapses * np.exp(np.minimum(-either, _LARGEST_EXPONENT))
        derivatives["p_contaminant"] = by_lapses - genuine / (1 - stray)
        derivatives["p_outlier"] = -1 / (1 - v["p_outlier"])
        for row, name in enumerate(model.names):
            rows[row] = derivatives.get(name, 0.0)
        return loglik, 1 - genuine, rows
