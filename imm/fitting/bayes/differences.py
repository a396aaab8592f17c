"""Reliabilities, and correlations with scores, from the draws of each person's values.

A draw holds true values, free of measurement error. They go with a score as they should only if
the model knew the score, since otherwise they shrink towards a mean that ignores it.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from imm.arrays import Stored
from imm.circular import unwrapped
from imm.design.bayesian.regression import Regression
from imm.design.cell_design import Reported
from imm.results.individual import FEWEST_PEOPLE, Individual, median_and_interval, pearson


def series_of(regression: Regression, lines: Sequence[Reported]) -> list[list[Reported]]:
    """The people's lines of each parameter and within-person condition."""
    found: dict[tuple[object, ...], list[Reported]] = {}
    for line in lines:
        within = (pair for pair in line.cell.items() if pair[0] not in regression.between)
        found.setdefault((line.parameter, *within), []).append(line)
    formulas, model = regression.design.settings.free, regression.design.model
    return [
        series
        for series in found.values()
        if len(series) >= FEWEST_PEOPLE and formulas[series[0].parameter].effects
        if not model.parameter(series[0].parameter).nuisance
    ]


def differences(
    regression: Regression, series: Sequence[Reported], natural: Stored, typical: Stored
) -> Iterator[Individual]:
    """`natural` is (draw, person) for a series, and `typical` the same without their effects."""
    people, name = len(series), series[0].parameter
    parameter = regression.design.model.parameter(name)
    both = np.array([natural, typical], np.float64)
    both = np.log(both.clip(1e-30)) if parameter.link == "log" else both
    values, expected = unwrapped(both) if parameter.is_angle else both
    cell = {c: x for c, x in series[0].cell.items() if c not in regression.between}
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
