"""Turns optima and intervals into reported estimates, each with its status."""

import math
from dataclasses import replace

import numpy as np

from imm.arrays import Flags, Floats
from imm.design.cell_design import Design, Reported
from imm.design.values import Status
from imm.models.parameter import Parameter
from imm.results.estimate import Estimate


def natural(
    line: Reported, parameter: Parameter, value: float, interval: Floats, at_end: Flags
) -> Estimate:
    """`interval` is infinite at an end that reached the end of the parameter's range."""
    # A bound that stands for 0, 1 or infinity is shown as that.
    low, high = parameter.valid
    high = parameter.bounds[1] if high == 1 and parameter.bounds[1] < 0.99 else high
    open_ends = np.isinf(interval)
    lower, upper = np.where(open_ends, (low, high), interval).tolist()
    status: Status = "ok"
    if open_ends.all() or math.isinf(lower) or math.isinf(upper):
        status = "unlimited"
    elif at_end.any():
        status, value = "at_bound", low if at_end[0] else high
    return Estimate(line.parameter, line.cell, value, min(lower, value), max(upper, value), status)


def effect(parameter: str, value: float, interval: Floats) -> Estimate:
    lower, upper = interval.tolist()
    status: Status = "unlimited" if np.isinf(interval).any() else "ok"
    return Estimate(parameter, {}, value, lower, upper, status)


def held(line: Reported, design: Design) -> Estimate:
    value = float(design.held[line.row, line.index]) if line.status == "fixed" else math.nan
    return Estimate(line.parameter, line.cell, value, status=line.status)


def unsettled(estimate: Estimate) -> Estimate:
    return replace(estimate, lower=math.nan, upper=math.nan, status="not_converged")
