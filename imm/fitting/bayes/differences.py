"""Reliabilities, and correlations with scores, from the draws of each person's values.

A draw holds true values, free of measurement error. They go with a score as they should only if
the model knew the score, since otherwise they shrink towards a mean that ignores it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import logit

from imm.arrays import Stored
from imm.circular import unwrapped
from imm.design.bayesian.regression import Regression
from imm.design.cell_design import Reported
from imm.design.conditions import Cell
from imm.results.individual import FEWEST_PEOPLE, Individual, median_and_interval, pearson


def series_of(regression: Regression, lines: Sequence[Reported]) -> list[list[Reported]]:
    """The people's lines of each parameter, in each condition in which they differ anew."""
    found: dict[tuple[object, ...], list[Reported]] = {}
    for line in lines:
        within = (pair for pair in line.cell.items() if pair[0] not in regression.between)
        found.setdefault((line.parameter, *within), []).append(line)
    formulas, model = regression.design.settings.free, regression.design.model
    distinct: dict[tuple[object, ...], list[Reported]] = {}
    for series in found.values():
        name = series[0].parameter
        if (
            len(series) >= FEWEST_PEOPLE
            and formulas[name].effects
            and not model.parameter(name).nuisance
        ):
            distinct.setdefault((name, *_condition(regression, series[0]).items()), series)
    return list(distinct.values())


def _condition(regression: Regression, line: Reported) -> Cell:
    """Of its cell, only the columns over which the differences between people can change."""
    formula, between = regression.design.settings.free[line.parameter], {*regression.between}
    products = ({v.column for v in product} for product in formula.terms.products)
    matter = {*formula.effect_columns}.union(*(each for each in products if each & between))
    return {column: level for column, level in line.cell.items() if column in matter - between}


def differences(
    regression: Regression, series: Sequence[Reported], natural: Stored, typical: Stored
) -> Iterator[Individual]:
    """`natural` is (draw, person) for a series, and `typical` the same without their effects."""
    people, name = len(series), series[0].parameter
    parameter = regression.design.model.parameter(name)
    both = np.array([natural, typical], np.float64)
    if parameter.link == "log":
        both = np.log(both.clip(1e-30))
    elif parameter.link != "identity":
        both = logit(both.clip(1e-7, 1 - 1e-7))
    values, expected = unwrapped(both) if parameter.is_angle else both
    cell = _condition(regression, series[0])
    apart = values - expected
    # How well the posterior means would tell people apart, were each draw the truth.
    shares = np.square(pearson(apart, apart.mean(0)).clip(0))
    yield Individual(name, cell, "", people, *median_and_interval(shares))
    # From these people's correlation to their population's, by Fisher's z (Ly et al. 2017).
    sampling = np.random.default_rng(0).normal(0, (people - 3) ** -0.5, len(values))
    for column in regression.scores:
        if column in regression.design.settings.free[name].terms.columns:
            score = np.array([line.cell[column] for line in series], np.float64)
            draws = np.tanh(np.arctanh(pearson(values, score) * (1 - 1e-9)) + sampling)
            observed = float(pearson(values.mean(0), score))
            yield Individual(name, cell, column, people, *median_and_interval(draws), observed)
