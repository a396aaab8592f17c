"""Reliabilities, and correlations with scores, from the draws of each person's values.

A draw holds true values, free of measurement error. They go with a score as they should only if
the model knew the score, since otherwise they shrink towards a mean that ignores it.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from imm.arrays import Floats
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
    return list(found.values())


def differences(
    regression: Regression, series: Sequence[Reported], natural: Floats, typical: Floats
) -> Iterator[Individual]:
    """`natural` is (draw, person) for one of `series_of`, and `typical` the same with no effects."""
    settings, people, name = regression.design.settings, len(series), series[0].parameter
    parameter = regression.design.model.quantity(name)
    own = [settings.free[name]] if name in settings.free else settings.free.values()
    if people < FEWEST_PEOPLE or parameter.nuisance or not any(each.effects for each in own):
        return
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
    known = [each.terms.columns for each in own if each.effects]
    for column in regression.scores:
        if all(column in columns for columns in known):
            score = np.array([line.cell[column] for line in series], np.float64)
            draws = np.tanh(np.arctanh(pearson(values, score) * (1 - 1e-9)) + sampling)
            observed = float(pearson(values.mean(0), score))
            yield Individual(name, cell, column, people, *median_and_interval(draws), observed)
