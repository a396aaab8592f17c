"""Posteriors as tidy tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Floats, Ints
from imm.circular import unwrapped
from imm.errors import InputError
from imm.models.model import Model
from imm.results.estimate import Estimate, Fit
from imm.results.frames import frame
from imm.results.posterior import Loo, Posterior
from imm.results.traits import Traits, with_traits

_ALL_PAIRS_UP_TO = 12  # levels; past that, only neighbours are compared


def coefficients(fits: Sequence[Fit]) -> pd.DataFrame:
    columns = ("mean", "sd", "lower", "upper", "ess", "rhat", "prior", "centred")
    return frame(
        [
            (fit.group, {"name": name} | {column: getattr(each, column) for column in columns})
            for fit in fits
            for name, each in posterior_in(fit).coefficients.items()
        ]
    )


def persons(fits: Sequence[Fit], traits: Traits) -> pd.DataFrame:
    columns = ("name", "parameter", "estimate", "lower", "upper")
    return frame(
        [
            (
                with_traits(
                    {**fit.group, str(fit.person_column): each.person, **each.cell}, traits
                ),
                {column: getattr(each, column) for column in columns},
            )
            for fit in fits
            for each in posterior_in(fit).persons
        ]
    )


def contrasts(
    fits: Sequence[Fit], model: Model, marginal: Sequence[dict[str, Any]] = ()
) -> pd.DataFrame:
    """`marginal` rows, which only a single fit has, come before the pairs of cells."""
    rows = [(fits[0].group, row) for row in marginal]
    for fit in fits:
        draws = posterior_in(fit).columns()
        for first, second in _pairs(
            [each for each in fit.quantities.values() if each.name in draws]
        ):
            difference = draws[second.name] - draws[first.name]
            if model.quantity(first.parameter).is_angle:
                difference = unwrapped(difference.astype(np.float64)).astype(np.float32)
            median, lower, upper = np.quantile(difference, [0.5, 0.025, 0.975]).tolist()
            row = {
                "name": f"{second.name} - {first.name}",
                "parameter": first.parameter,
                "estimate": median,
                "lower": lower,
                "upper": upper,
                "p_positive": float((difference > 0).mean()),
            }
            rows.append((fit.group, row))
    return frame(rows)


def _pairs(estimates: Sequence[Estimate]) -> Iterator[tuple[Estimate, Estimate]]:
    """Estimates of one parameter that differ in one column."""
    runs: dict[tuple[object, ...], list[Estimate]] = {}
    for each in estimates:
        for column in each.cell:
            rest = [level for other, level in each.cell.items() if other != column]
            runs.setdefault((each.parameter, column, *rest), []).append(each)
    for run in runs.values():
        yield from combinations(run, 2) if len(run) <= _ALL_PAIRS_UP_TO else pairwise(run)


def draws(fits: Sequence[Fit]) -> pd.DataFrame:
    tables = []
    for fit in fits:
        posterior = posterior_in(fit)
        chain, draw = np.indices(posterior.draws.shape[:2])
        columns: dict[str, Any] = {"chain": chain, "draw": draw, **posterior.columns()}
        tables.append(pd.DataFrame({name: values.ravel() for name, values in columns.items()}))
    own = pd.concat(tables, ignore_index=True)
    blank = dict.fromkeys(own.columns)
    groups = frame([(fit.group, blank) for fit in fits]).drop(columns=own.columns)
    groups = groups.loc[groups.index.repeat([len(table) for table in tables])]
    return pd.concat([groups.reset_index(drop=True), own], axis=1)


def compare_loo(
    models: Mapping[str, Sequence[Fit]], aligned: Mapping[str, Ints | slice]
) -> pd.DataFrame:
    """Ranked by expected log predictive density. `aligned` puts the trials in one order."""
    loos = {label: [_loo_in(label, fit) for fit in fits] for label, fits in models.items()}
    by_trial = {label: _in_trial_order(each)[aligned[label]] for label, each in loos.items()}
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


def posterior_in(fit: Fit) -> Posterior:
    if fit.posterior is None:
        raise InputError("This needs a posterior. Fit with the method 'bayes'.")
    return fit.posterior
