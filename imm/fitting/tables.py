"""Fits as tidy tables."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from imm.fitting.baselines import scale_of
from imm.fitting.conditions import Cell, label
from imm.fitting.estimate import Estimate, Fit
from imm.models.bessel import sd_from_kappa
from imm.models.model import Model

Row: TypeAlias = tuple[Cell, Mapping[str, Any]]  # the user's columns, then the table's own

_WITH_VALUE = ("ok", "fixed", "at_bound")


def estimates(fits: Sequence[Fit], model: Model) -> pd.DataFrame:
    """Beside kappa stands its circular SD, in degrees."""
    lines = [(fit, each) for fit in fits for each in fit.estimates.values()]
    table = frame([({**fit.group, **each.cell}, _numbers(each)) for fit, each in lines])
    kappa = np.array([_has_sd(each, model) for _, each in lines])
    if kappa.any():
        values = [[each.estimate, each.upper, each.lower] for _, each in lines]
        sds = np.where(kappa, _degrees(np.where(kappa, np.transpose(values), 1)), np.nan)
        table["circular_sd"], table["circular_sd_lower"], table["circular_sd_upper"] = sds
    return table


def effects(fits: Sequence[Fit], model: Model) -> pd.DataFrame:
    rows: list[Row] = []
    for fit in fits:
        for name, each in fit.effects.items():
            baseline, scale = label(fit.baselines.get(name, {})), scale_of(model, each.parameter)
            meaning = {"name": name, "baseline": baseline, "scale": scale}
            rows.append((fit.group, _numbers(each) | meaning))
    return frame(rows)


def statistics(fits: Sequence[Fit]) -> pd.DataFrame:
    names = ["n", "k", "loglik"]
    names += [] if fits[0].posterior else ["aic", "aicc", "bic"]
    names += ["converged"] if fits[0].outliers is None else ["converged", "outliers"]
    return frame([(fit.group, {name: getattr(fit, name) for name in names}) for fit in fits])


def summary(fits: Sequence[Fit], model: Model, participant: str | None) -> pd.DataFrame:
    """If a value has no upper limit there is no mean, and the median ranks it highest."""
    pools: dict[tuple[object, ...], tuple[Cell, list[Estimate]]] = {}
    for fit in fits:
        rest = {column: level for column, level in fit.group.items() if column != participant}
        for name, each in fit.estimates.items():
            pools.setdefault((name, *rest.values()), ({**rest, **each.cell}, []))[1].append(each)
    ordered = sorted(pools.values(), key=lambda pool: model.names.index(pool[1][0].parameter))
    return frame([(cell, pooled(pool, model)) for cell, pool in ordered])


def pooled(pool: list[Estimate], model: Model) -> dict[str, Any]:
    values = pd.Series([each.estimate for each in pool if each.status in _WITH_VALUE], dtype=float)
    above = [np.inf for each in pool if each.status == "unlimited" and each.lower > 0]
    ranked = [*values, *above]
    # Leaving out the highest values would give a mean that looks fine and is too low.
    averaged = values[:0] if above else values
    row = {
        "name": pool[0].name,
        "parameter": pool[0].parameter,
        "mean": averaged.mean(),
        "sd": averaged.std(),
        "se": averaged.sem(),
        "median": np.median(ranked) if ranked else np.nan,
        "n": len(values),
        "at_bound": sum(each.status == "at_bound" for each in pool),
        "left_out": len(pool) - len(values),
    }
    if model.von_mises and pool[0].parameter == "kappa" and len(averaged):
        row["circular_sd"] = _degrees(averaged.to_numpy()).mean()
    return row


def _has_sd(each: Estimate, model: Model) -> bool:
    return model.von_mises and each.parameter == "kappa" and each.status in _WITH_VALUE


def _degrees(kappa: Any) -> Any:
    return np.degrees(sd_from_kappa(np.minimum(kappa, 1e300)))


def _numbers(each: Estimate) -> dict[str, Any]:
    names = ("name", "parameter", "estimate", "lower", "upper", "status")
    return {name: getattr(each, name) for name in names}


def frame(rows: Sequence[Row]) -> pd.DataFrame:
    """A user's column that shares a name with one of the table's gets a trailing underscore."""
    own = pd.DataFrame([row for _, row in rows])
    theirs: dict[str, Any] = {}
    for column in dict.fromkeys(column for cell, _ in rows for column in cell):
        name = column
        while name in own.columns or name in theirs or name == "circular_sd":
            name += "_"
        levels = [cell.get(column) for cell, _ in rows]
        theirs[name] = pd.Series(levels, dtype=object if None in levels else None)
    return pd.concat([pd.DataFrame(theirs, index=own.index), own], axis=1)
