"""What both methods do last to a fit: put angles on the circle, and flag very wide intervals."""

import math
from dataclasses import replace

from imm.circular import TAU
from imm.models.model import Model
from imm.models.parameter import Parameter
from imm.results.circular_sds import with_circular_sds
from imm.results.estimate import Estimate, Fit

WIDE = 100  # an interval's upper end over its lower


def finished(fit: Fit, model: Model, period: int) -> Fit:
    """The fit as it is reported."""
    estimates = {}
    for name, each in fit.estimates.items():
        parameter = model.parameter(each.parameter)
        if parameter.is_angle:
            each = _on_the_circle(each)
        elif each.status == "ok" and is_wide(each.lower, each.upper, parameter):
            each = replace(each, status="imprecise")
        estimates[name] = each
    # A difference between two angles is an angle. A slope is not.
    effects = {
        name: _on_the_circle(each)
        if model.parameter(each.parameter).is_angle and name in fit.baselines
        else each
        for name, each in fit.effects.items()
    }
    values = {
        name: [x - _turns(x) for x in column] if model.parameter(name).is_angle else column
        for name, column in fit.cells.values.items()
    }
    cells = replace(fit.cells, values=values)
    fit = replace(fit, estimates=estimates, effects=effects, cells=cells)
    return with_circular_sds(fit, model, period)


def is_wide(lower: float, upper: float, parameter: Parameter) -> bool:
    """Whether an interval spans orders of magnitude, other than among values as good as 0."""
    small = parameter.start * parameter.knee
    scaled = parameter.link == "log" and not parameter.nuisance
    return scaled and upper > small and upper >= WIDE * (lower or small)


def _on_the_circle(each: Estimate) -> Estimate:
    """The estimate lies within ±π. Its interval stays around it, so one end may pass ±π."""
    if each.status == "fixed":
        return each
    turns = _turns(each.estimate)
    estimate, lower, upper = (x - turns for x in (each.estimate, each.lower, each.upper))
    if upper - lower >= TAU and each.status != "not_converged":
        return replace(each, estimate=estimate, lower=-math.pi, upper=math.pi, status="unlimited")
    return replace(each, estimate=estimate, lower=lower, upper=upper)


def _turns(angle: float) -> float:
    return TAU * round(angle / TAU) if math.isfinite(angle) else 0.0
