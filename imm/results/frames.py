"""Fits as tidy tables."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from imm.circular import TAU
from imm.design.conditions import Cell, label
from imm.models.model import Model
from imm.models.numerics.bessel import sd_from_kappa
from imm.results.baselines import scale_of
from imm.results.criteria import criteria
from imm.results.estimate import WITH_VALUE, Estimate, Fit
from imm.results.traits import Traits, with_traits

Row: TypeAlias = tuple[Cell, Mapping[str, Any]]  # the user's columns, then the table's own

DOUBLED = (
    "Orientations: kappa and angles in radians are on the doubled circle. "
    "Degrees are degrees of orientation."
)


def estimates(fits: Sequence[Fit], model: Model, period: int, traits: Traits) -> pd.DataFrame:
    lines = [(fit, each) for fit in fits for each in fit.quantities.values()]
    rows = [
        (with_traits({**fit.group, **each.cell}, traits), _numbers(each)) for fit, each in lines
    ]
    return frame(rows, in_degrees([each for _, each in lines], model, period))


def in_degrees(lines: Sequence[Estimate], model: Model, period: int) -> dict[str, Any]:
    """In the task's degrees: a concentration's circular SD, and an angle such as the bias."""
    values = np.array([[each.estimate, each.lower, each.upper] for each in lines]).T
    has_value = np.array([each.status in WITH_VALUE for each in lines])
    parameters = [model.quantity(each.parameter) for each in lines]
    is_precision = np.array([p.concentration or p.sharpens > 0 for p in parameters])
    is_angle = np.array([p.is_angle for p in parameters])
    is_angle &= np.array([each.status != "fixed" or each.estimate != 0 for each in lines])
    has_sd = has_value & np.array([p.concentration for p in parameters])
    sds = sd_from_kappa(np.where(has_sd, values[[0, 2, 1]], 1).clip(max=1e300))
    columns: dict[str, Any] = {}
    for name, shown, radians in (
        ("circular_sd", has_sd, sds),
        ("degrees", is_angle & has_value, values),
    ):
        if shown.any():
            degrees = np.where(shown, radians * period / TAU, np.nan)
            columns |= zip((name, f"{name}_lower", f"{name}_upper"), degrees, strict=True)
    if period == 180:
        columns["note"] = np.where(is_precision | is_angle, "on the doubled circle", "")
    return columns


def effects(fits: Sequence[Fit], model: Model, traits: Traits) -> pd.DataFrame:
    rows: list[Row] = []
    for fit in fits:
        for name, each in fit.effects.items():
            baseline, scale = label(fit.baselines.get(name, {})), scale_of(model, each.parameter)
            meaning = {"name": name, "baseline": baseline, "scale": scale}
            rows.append((with_traits(fit.group, traits), _numbers(each) | meaning))
    return frame(rows)


def statistics(fits: Sequence[Fit], participant: str | None, traits: Traits) -> pd.DataFrame:
    last = ["converged"] if fits[0].outliers is None else ["converged", "outliers"]
    rows: list[Row] = []
    for fit, scores in zip(fits, criteria(fits, participant), strict=True):
        row = {"n": fit.n, "k": fit.k, "loglik": fit.loglik, **({} if fit.posterior else scores)}
        rows.append(
            (with_traits(fit.group, traits), row | {name: getattr(fit, name) for name in last})
        )
    return frame(rows)


def _numbers(each: Estimate) -> dict[str, Any]:
    names = ("name", "parameter", "estimate", "lower", "upper", "status")
    return {name: getattr(each, name) for name in names}


def frame(rows: Sequence[Row], more: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """A user's column that shares a name with one of the table's gets a trailing underscore."""
    own = pd.DataFrame([row for _, row in rows]).assign(**(more or {}))
    theirs: dict[str, Any] = {}
    for column in dict.fromkeys(column for cell, _ in rows for column in cell):
        name = column
        while name in own.columns or name in theirs or name == "circular_sd":
            name += "_"
        levels = [cell.get(column) for cell, _ in rows]
        theirs[name] = pd.Series(levels, dtype=object if None in levels else None)
    return pd.concat([pd.DataFrame(theirs, index=own.index), own], axis=1)
