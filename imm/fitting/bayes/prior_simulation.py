"""Responses simulated from draws of the priors."""

import numpy as np

from imm.data.trials import Trials
from imm.design.settings import Settings
from imm.fitting.bayes.groups import groups_of
from imm.models.observations import Responses
from imm.results.posterior_values import each_draw

_PRIOR_DRAWS = 200
_PRIOR_TRIALS = 2_000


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
    for values in each_draw(regression, draws, regression.design.of_trial[rows]):
        bounded = np.where(estimated, np.clip(values, low[:, None], high[:, None]), values)
        named = dict(zip(model.names, bounded, strict=True))
        simulated.append(model.simulate(named, shown.displays, rng))
    return shown, simulated
