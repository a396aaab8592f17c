"""The prior of a rate per unit of distance, whose usual one suits radians.

With distances in pixels it would lie hundreds of times above any value that the trials support.
"""

import math
from dataclasses import replace

import numpy as np

from imm.data.trials import Trials
from imm.design.bayesian.priors import parse_prior
from imm.design.settings import Settings
from imm.models.starts import MEAN_ARC

_LIKE_RADIANS = 0.5, math.pi  # mean distances


def in_distance_unit(trials: Trials, settings: Settings) -> Settings:
    """Move such priors with the unit, unless it is close to radians. The user's own prevail."""
    distances = trials.displays.distances
    if distances is None or not np.nansum(distances) > 0:
        return settings
    if _LIKE_RADIANS[0] <= (mean := float(np.nanmean(distances))) <= _LIKE_RADIANS[1]:
        return settings
    moved = {}
    for parameter in map(settings.definition.parameter, settings.free):
        if parameter.per_distance and parameter.link == "log":
            prior = parse_prior(parameter.prior, "coefficient")
            centre = prior.location + math.log(MEAN_ARC / mean)
            moved[parameter.name] = f"normal({centre:.2f}, {prior.scale:g})"
    return replace(settings, priors={**moved, **settings.priors}) if moved else settings
