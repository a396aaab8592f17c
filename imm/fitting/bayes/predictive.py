"""Each trial's parameter values at draws from the posterior or the prior."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from imm.circular import Floats, Ints
from imm.data.trials import Trials
from imm.errors import InputError
from imm.fitting.baselines import without_baseline
from imm.fitting.bayes.groups import groups_of
from imm.fitting.bayes.posterior import Posterior
from imm.fitting.bayes.regression import Regression
from imm.fitting.conditions import split
from imm.fitting.estimate import CellValues
from imm.fitting.result import Result
from imm.fitting.settings import Settings
from imm.models.observations import Responses

_PRIOR_DRAWS = 200
_PRIOR_TRIALS = 2_000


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
            streams.append(_each_draw(regression, draws, regression.design.of_trial))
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


def prior_predictive(trials: Trials, settings: Settings) -> tuple[Trials, list[Responses]]:
    """Some trials of the first fit, and responses to them from each of many draws of the priors."""
    rng, model = np.random.default_rng(settings.seed), settings.definition
    group = groups_of(trials, settings)[0]
    rows = rng.permutation(len(group.trials))[:_PRIOR_TRIALS]
    shown, regression = group.trials.subset(rows), group.regression
    draws = regression.draw_from_prior(_PRIOR_DRAWS, rng)
    # Heavy tails reach values that overflow a simulation, and look no different from the bounds.
    low, high = np.transpose([p.bounds if p.link == "log" else p.valid for p in model.parameters])
    estimated = np.isnan(regression.design.held[:, regression.design.of_trial[rows]])
    simulated = []
    for values in _each_draw(regression, draws, regression.design.of_trial[rows]):
        bounded = np.where(estimated, np.clip(values, low[:, None], high[:, None]), values)
        named = dict(zip(model.names, bounded, strict=True))
        simulated.append(model.simulate(named, shown.displays, rng))
    return shown, simulated


def _each_draw(regression: Regression, draws: Floats, cell_of_trial: Ints) -> Iterator[Floats]:
    cells, place = np.unique(cell_of_trial, return_inverse=True)
    return (values[:, place] for some in regression.values(draws, cells) for values in some)
