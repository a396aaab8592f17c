"""The row that every hazard reports."""

import math


def row(hazard, model, method, parameter, bias, coverage, false_alarms=math.nan, **more):
    labels = {"hazard": hazard, "model": model, "method": method, "parameter": parameter}
    figures = {"bias": bias, "coverage": coverage, "false_alarms": false_alarms} | more
    return labels | {name: float(value) for name, value in figures.items()}
