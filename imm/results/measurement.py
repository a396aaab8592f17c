"""Reliabilities and correlations from fits of each person alone.

A person's estimate is their true value plus normal error with its own SE, and true values are
normal around a line in the score: a random-effects meta-regression. With flat priors on the line
and on the SD around it, the posterior takes one grid, over that SD.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from imm.arrays import Floats, matvec
from imm.circular import unwrapped
from imm.design.conditions import Cell
from imm.models.model import Model
from imm.models.parameter import Parameter
from imm.results.estimate import Estimate, Fit
from imm.results.individual import FEWEST_PEOPLE, Individual, median_and_interval, pearson
from imm.results.traits import Traits

_Z = 1.96
_MOST_LEFT_OUT = 0.2
_GRID = (np.arange(150) + 0.5) / 150
_DRAWS = 4_000
_UNLIMITED_SE = 1.2  # of a log: the interval spans a factor of 100


def measured(
    fits: Sequence[Fit], model: Model, person: str, traits: Traits
) -> Iterator[Individual]:
    """For each parameter and condition: its reliability, and its correlation with each score."""
    own = traits.get(person, {})
    series: dict[tuple[object, ...], tuple[Cell, dict[str, Estimate]]] = {}
    for fit in fits:
        who = str(fit.group[person])
        for each in fit.estimates.values():
            if each.status not in ("fixed", "not_estimable"):
                both = {**fit.group, **each.cell}.items()
                cell: Cell = {c: x for c, x in both if c != person and c not in own.get(who, {})}
                series.setdefault((each.parameter, *cell.items()), (cell, {}))[1][who] = each
    for (name, *_), (cell, estimates) in series.items():
        if len(estimates) >= FEWEST_PEOPLE and not model.parameter(str(name)).nuisance:
            people = [own.get(who, {}) for who in estimates]
            yield from _rows(model.parameter(str(name)), cell, list(estimates.values()), people)


def _rows(
    parameter: Parameter, cell: Cell, estimates: Sequence[Estimate], people: Sequence[Cell]
) -> Iterator[Individual]:
    values, errors = _with_errors(parameter, estimates)
    usable = np.isfinite(values + errors)
    for name, score in {"": np.zeros(len(people)), **_scores(people)}.items():
        known = np.isfinite(score)
        kept = known & usable
        row = Individual(
            parameter.name, cell, name, int(kept.sum()), left_out=int((known & ~usable).sum())
        )
        enough = row.people >= FEWEST_PEOPLE and row.left_out <= _MOST_LEFT_OUT * known.sum()
        if not (enough and np.ptp(values[kept]) and (np.ptp(score[kept]) or not name)):
            yield row
            continue
        y, se, x = values[kept], errors[kept], score[kept]
        draws = _correlation(y, se, x) if name else _reliability(y, se)
        estimate, lower, upper = median_and_interval(draws)
        observed = float(pearson(y, x)) if name else np.nan
        yield replace(row, estimate=estimate, lower=lower, upper=upper, observed=observed)


def _scores(people: Sequence[Cell]) -> dict[str, Floats]:
    """Numeric person-level columns with more than two values."""
    found = {}
    for column in dict.fromkeys(column for each in people for column in each):
        values = [each[column] for each in people if column in each]
        if len(set(values)) > 2 and not any(isinstance(value, str) for value in values):
            found[column] = np.array([each.get(column, np.nan) for each in people], np.float64)
    return found


@np.errstate(all="ignore")
def _with_errors(parameter: Parameter, estimates: Sequence[Estimate]) -> tuple[Floats, Floats]:
    """The SE comes from the interval's sides that stop short of a bound. NaN if there is none."""
    numbers = np.array([(each.estimate, each.lower, each.upper) for each in estimates])
    numbers[[each.status in ("unlimited", "not_converged") for each in estimates]] = np.nan
    is_open = (numbers[:, 1:] - parameter.bounds) * [1, -1] > 1e-6
    is_log = parameter.link == "log"
    numbers = np.log(numbers) if is_log else numbers
    values, sides = numbers[:, 0], abs(numbers[:, 1:] - numbers[:, :1])
    is_open |= is_log | parameter.is_angle | ~is_open.any(1, keepdims=True)
    errors = (sides * is_open).sum(1) / is_open.sum(1) / _Z
    errors[(errors <= 0) | (is_log & (errors > _UNLIMITED_SE))] = np.nan
    if parameter.is_angle and (known := np.isfinite(values)).any():
        values[known] = unwrapped(values[known])
    return values, errors


def _reliability(values: Floats, errors: Floats) -> Floats:
    sd, _ = _posterior(values, errors, np.ones((len(values), 1)))
    return np.asarray(sd**2 / (sd**2 + np.mean(errors**2)))


def _correlation(values: Floats, errors: Floats, score: Floats) -> Floats:
    standard, df = (score - score.mean()) / score.std(ddof=1), len(score) - 1
    sd, slope = _posterior(values, errors, np.column_stack([np.ones(len(score)), standard]))
    slope *= np.sqrt(df / np.random.default_rng(1).chisquare(df, _DRAWS))  # the score's own SD
    return np.asarray(slope / np.hypot(slope, sd))


def _posterior(values: Floats, errors: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Draws of the SD of true values around the line, and of the last column's coefficient."""
    sds = values.std() * _GRID / (1 - _GRID)
    weights = 1 / (sds[:, None] ** 2 + errors**2)
    weighted = columns.T * weights[:, None]
    covariances = np.linalg.inv(weighted @ columns)
    means = matvec(covariances, weighted @ values)
    misfit = (weights * np.square(values - means @ columns.T) - np.log(weights)).sum(1)
    log_mass = (np.linalg.slogdet(covariances)[1] - misfit) / 2 - 2 * np.log(1 - _GRID)
    below = np.exp(log_mass - log_mass.max()).cumsum()
    at = np.searchsorted(below, below[-1] * (np.arange(_DRAWS) + 0.5) / _DRAWS)
    noise = np.random.default_rng(0).standard_normal(_DRAWS)
    return sds[at], means[at, -1] + np.sqrt(covariances[at, -1, -1]) * noise
