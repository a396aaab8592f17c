"""Whether trials, or other fits, belong with a fit."""

import json
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from imm.arrays import Ints
from imm.data.doubts import needs_of
from imm.data.hashes import TrialHashes
from imm.data.trials import Trials
from imm.design.conditions import label
from imm.design.settings import why_not
from imm.errors import InputError
from imm.models.contaminants import Spans
from imm.models.likelihood import CellIndex
from imm.models.observations import Responses
from imm.results.identity import RESPONSES, Identity
from imm.results.marks import used_by
from imm.results.result import Result

_MEANINGS = ("frame", "distance_unit", "position_period")
_SAME_LOGLIK = 0.01


def difference(result: Result, trials: Trials) -> str:
    """What the fit used that is otherwise in these trials, in words. Empty if they are its own."""
    settings = result.settings
    for column in settings.named_columns:
        if column not in trials.table:
            return f"values of {column}"
    if result.model.uses_times and trials.responses.rt is None:
        return "response times"
    if not result.marks.used:
        return _difference_without_marks(result, trials)
    now = used_by(settings, TrialHashes(trials, result.model.uses_times))
    return Identity(result.marks.used).difference(Identity(now))


def identity_of(result: Result) -> Identity:
    recorded = {f"{RESPONSES} or their order": result.fingerprint}
    if result.model.uses_colours:
        options = result.source["options"]
        recorded["readings of the non-targets"] = json.dumps([options.get(k) for k in _MEANINGS])
    if result.settings.by and not result.incomplete:
        sizes = sorted((label(fit.group), fit.n) for fit in result.fits)
        recorded[f"values of {', '.join(result.settings.by)}"] = json.dumps(sizes)
    return Identity(result.marks.used, recorded)


def require_same_trials(results: Sequence[Result]) -> None:
    """Fits of errors alone and fits of times have no hash in common, and are checked apart."""
    for uses_times in (False, True):
        alike = [identity_of(each) for each in results if each.model.uses_times == uses_times]
        for one, other in combinations(alike, 2):
            if what := one.difference(other):
                raise InputError(
                    f"These fits are of different trials: the {what} differ. "
                    "Fit every model to the same trials."
                )


def aligned_rows(results: Sequence[Result]) -> list[Ints | slice]:
    """For Bayesian fits of the same trials: each one's rows, in an order that all share."""
    if len({result.fingerprint for result in results}) == 1:
        return [slice(None)] * len(results)
    if len({result.marks.table for result in results}) == 1:
        return [result.marks.sorted_rows for result in results]
    raise InputError(
        "These fits read their trials in different orders and from different tables, so the trials "
        "cannot be paired. Fit every model to the same files."
    )


def _difference_without_marks(result: Result, trials: Trials) -> str:
    """A fit of 0.1.0 holds its responses in order, its groups' sizes and their log-likelihoods."""
    trials = _in_order_of(result.source["files"], trials)
    if trials.fingerprint != result.fingerprint:
        return f"{RESPONSES} or their order"
    if why_not(result.model, trials) or trials.report.open.keys() & needs_of(result.model):
        return "non-targets"
    if trials.table[result.settings.named_columns].isna().any(axis=None):
        return "conditions"
    fit_of = result.fit_of(trials)
    sizes = np.bincount(fit_of + 1, minlength=len(result.fits) + 1)
    if sizes[1:].tolist() != [fit.n for fit in result.fits]:
        return f"values of {', '.join(result.settings.by)}"
    values = np.array(list(result.values(trials).values()))
    for index, fit in enumerate(result.fits):
        rows = np.flatnonzero(fit_of == index)
        if not fit.has_values:
            continue
        if np.isnan(values[:, rows]).any():
            return "conditions"
        if abs(_loglik(result, trials, rows, values[:, rows]) - fit.loglik) > _SAME_LOGLIK:
            return "participants, conditions or non-targets"
    return ""


def _in_order_of(files: Sequence[str], trials: Trials) -> Trials:
    if trials.report.file_column not in trials.table:
        return trials
    place = trials.table[trials.report.file_column].map({name: i for i, name in enumerate(files)})
    return trials.subset(np.argsort(place.to_numpy(np.float64), kind="stable"))


def _loglik(result: Result, trials: Trials, rows: Ints, values: np.ndarray) -> float:
    # 0.1.0 knew neither deadlines nor the steps of a wheel.
    own = trials.responses.take(rows)
    responses = Responses(own.error, own.rt)
    spans = Spans.of(responses.durations) if result.model.uses_times else None
    distinct, of_trial = np.unique(values, axis=1, return_inverse=True)
    density = result.settings.outlier_density
    cells = CellIndex(of_trial.ravel(), distinct.shape[1], None, frozenset(), density, spans)
    likelihood = result.model.likelihood(trials.displays.take(rows), responses, cells)
    return float(likelihood.pointwise(distinct).sum())
