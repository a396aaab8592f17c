"""The circular SD of each concentration, as a quantity of its own."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import TAU
from imm.design.conditions import name_in
from imm.design.values import Status
from imm.models.model import Model
from imm.models.numerics.bessel import sd_from_kappa
from imm.results.estimate import Estimate, Fit
from imm.results.posterior import Posterior


def sd_in_degrees(kappa: ArrayLike, period: int) -> Floats:
    """NaN stays NaN."""
    kappa = np.asarray(kappa, dtype=np.float64)
    sds = sd_from_kappa(np.nan_to_num(kappa, nan=1, posinf=1e300)) * period / TAU
    return np.where(np.isnan(kappa), np.nan, sds)


def with_circular_sds(fit: Fit, model: Model, period: int) -> Fit:
    """The SD falls as the concentration rises, so intervals, draws and repeats carry over."""
    names = {q.reads[0]: q.name for q in model.circular_sds}
    own = [e for e in fit.estimates.values() if e.parameter in names and e.status != "fixed"]
    sds = {e.name: name_in(names[e.parameter], e.cell) for e in own}
    if not own or fit.derived.keys() >= set(sds.values()):
        return fit
    numbers = sd_in_degrees([[e.estimate, e.upper, e.lower] for e in own], period).tolist()
    derived = {
        sds[e.name]: Estimate(names[e.parameter], e.cell, sd, lower, upper, _status(e, upper))
        for e, (sd, lower, upper) in zip(own, numbers, strict=True)
    }
    repeats = {
        sds[name]: sd_in_degrees(values, period).tolist()
        for name, values in fit.repeats.values.items()
        if name in sds
    }
    return replace(
        fit,
        derived={**fit.derived, **derived},
        repeats=replace(fit.repeats, values={**fit.repeats.values, **repeats}),
        posterior=fit.posterior and _with_draws(fit.posterior, names, sds, period),
    )


def _status(concentration: Estimate, upper: float) -> Status:
    return "unlimited" if math.isinf(upper) else concentration.status


def _with_draws(
    posterior: Posterior, names: dict[str, str], sds: dict[str, str], period: int
) -> Posterior:
    places = [place for place, name in enumerate(posterior.estimates) if name in sds]
    draws = sd_in_degrees(posterior.estimate_draws[..., places], period).astype(np.float32)
    persons = list(posterior.persons)
    for each in (each for each in posterior.persons if each.parameter in names):
        median, lower, upper = sd_in_degrees(
            [each.estimate, each.upper, each.lower], period
        ).tolist()
        name = names[each.parameter]
        renamed = replace(each, name=name_in(name, each.cell), parameter=name)
        persons.append(replace(renamed, estimate=median, lower=lower, upper=upper))
    order = list(dict.fromkeys(each.person for each in persons))
    return replace(
        posterior,
        estimates=(*posterior.estimates, *(sds[posterior.estimates[i]] for i in places)),
        estimate_draws=np.concatenate([posterior.estimate_draws, draws], axis=2),
        persons=tuple(sorted(persons, key=lambda each: order.index(each.person))),
    )
