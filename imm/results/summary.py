"""Each estimate over participants."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from imm.circular import unwrapped, wrap
from imm.design.conditions import Cell
from imm.design.settings import Settings
from imm.design.values import Status
from imm.models.model import Model
from imm.results.effects.scales import is_probability
from imm.results.estimate import WITH_VALUE, Estimate, Fit
from imm.results.finishing import WIDE, is_wide
from imm.results.frames import frame, in_degrees
from imm.results.medians import median_over
from imm.results.prior_pull import prior_pull

COUNTED: tuple[Status, ...] = ("at_bound", "unlimited", "imprecise", "prior_tail")


def summary(
    fits: Sequence[Fit], model: Model, settings: Settings, participant: str | None, period: int
) -> pd.DataFrame:
    """A row per estimate and condition."""
    pools: dict[tuple[object, ...], tuple[Cell, list[Estimate]]] = {}
    for fit in fits:
        rest = {column: level for column, level in fit.group.items() if column != participant}
        for name, each in fit.quantities.items():
            pools.setdefault((name, *rest.values()), ({**rest, **each.cell}, []))[1].append(each)
    names = [each.name for each in model.quantities]
    ordered = sorted(pools.values(), key=lambda pool: names.index(pool[1][0].parameter))
    centres = [centre(pool, model, settings) for _, pool in ordered]
    rows = [
        (cell, _row(pool, middle, model))
        for (cell, pool), middle in zip(ordered, centres, strict=True)
    ]
    return frame(rows, in_degrees(centres, model, period))


def centre(pool: Sequence[Estimate], model: Model, settings: Settings) -> Estimate:
    """The median of people's estimates, with its interval and a status of its own."""
    first, ranked = pool[0], _ranked(pool)
    if not ranked:
        failed = any(each.status == "not_converged" for each in pool)
        reason: Status = "not_converged" if failed else "not_estimable"
        return Estimate(first.parameter, first.cell, math.nan, status=reason)
    parameter = model.quantity(first.parameter)
    median, lower, upper = median_over(ranked, parameter, prior_pull(ranked, parameter, settings))
    counts = Counter(each.status for each in ranked)
    status: Status = "ok"
    if counts["fixed"] == len(ranked):
        status = "fixed"
    elif (math.isinf(upper) and median >= WIDE * (lower or parameter.start)) or (
        parameter.is_angle and upper - lower >= 2 * math.pi
    ):
        status = "unlimited"
    elif median in parameter.valid:
        status = "at_bound"
    elif 2 * counts["prior_tail"] >= len(ranked):
        status = "prior_tail"
    elif is_wide(lower, upper, parameter):
        status = "imprecise"
    return Estimate(first.parameter, first.cell, median, lower, upper, status)


def _ranked(pool: Sequence[Estimate]) -> list[Estimate]:
    """An open interval does not move an estimate from its rank."""
    return [each for each in pool if each.status in (*WITH_VALUE, "unlimited")]


def _row(pool: Sequence[Estimate], middle: Estimate, model: Model) -> dict[str, Any]:
    # A probability cannot run off, so one that the data do not limit counts, as it does in tests.
    bounded = is_probability(model.quantity(middle.parameter))
    values = np.array([e.estimate for e in _ranked(pool) if bounded or e.status in WITH_VALUE])
    is_angle = model.quantity(middle.parameter).is_angle and len(values)
    # Leaving out the highest values would give a mean that looks fine and is too low.
    above = any(each.status == "unlimited" and each.lower > 0 for each in pool)
    averaged = pd.Series([] if above else unwrapped(values) if is_angle else values, dtype=float)
    return {
        "name": middle.name,
        "parameter": middle.parameter,
        "median": middle.estimate,
        "lower": middle.lower,
        "upper": middle.upper,
        "status": middle.status,
        "people": len(_ranked(pool)),
        **{status: sum(each.status == status for each in pool) for status in COUNTED},
        "mean": float(wrap(averaged.mean())) if is_angle else averaged.mean(),
        "sd": averaged.std(),
        "se": averaged.sem(),
        "n": len(values),
        "left_out": len(pool) - len(values),
    }
