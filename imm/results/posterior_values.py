"""Each trial's parameter values at draws from the posterior."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from imm.arrays import Floats, Ints
from imm.data.trials import Trials
from imm.design.bayesian.regression import Regression
from imm.design.conditions import split
from imm.design.values import CellValues
from imm.errors import InputError
from imm.results.baselines import without_baseline
from imm.results.posterior import Posterior
from imm.results.result import Result


def posterior_values(result: Result, trials: Trials, count: int) -> Iterator[dict[str, Floats]]:
    """`trials` are all those of one or more of the fits."""
    groups, fit_of = (
        [rows for _, rows in split(trials.table, result.settings.by)],
        result.fit_of(trials),
    )
    streams: list[Iterator[Floats]] = []
    for rows in groups:
        fit = result.fits[fit_of[rows[0]]]
        if fit.posterior is None or fit.n != len(rows):
            raise InputError("A posterior prediction needs all the trials of its fit.")
        own = trials.subset(rows)
        regression = Regression(own, result.settings)
        if _describes(regression, fit.posterior, fit.cells):
            draws = np.resize(fit.posterior.spaced(count), (count, len(regression.names)))
            streams.append(each_draw(regression, draws, regression.design.of_trial))
        else:
            streams.append(repeat(np.array([*result.values(own).values()]), count))
    order = np.argsort(np.concatenate(groups))
    for parts in zip(*streams, strict=True):
        values = dict(zip(result.model.names, np.hstack(parts)[:, order], strict=True))
        yield result.as_fitted(values, trials.displays.set_size)


def _describes(regression: Regression, posterior: Posterior, cells: CellValues) -> bool:
    """Whether the draws are of these coefficients: a saved fit may have held or left out others."""
    if [*map(without_baseline, posterior.coefficients)] != [
        *map(without_baseline, regression.names)
    ]:
        return False
    design = regression.design
    saved = np.array([cells.values[name] for name in design.model.names])
    held = ~np.isnan(design.held)
    return saved.shape == held.shape and np.allclose(saved[held], design.held[held])


def each_draw(regression: Regression, draws: Floats, cell_of_trial: Ints) -> Iterator[Floats]:
    cells, place = np.unique(cell_of_trial, return_inverse=True)
    return (values[:, place] for some in regression.values(draws, cells) for values in some)
