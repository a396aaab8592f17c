"""What each figure of data and prediction shows, in words and numbers."""

from collections.abc import Callable

import numpy as np

from imm.arrays import Floats
from imm.results.checks import ERROR_SIZE_EDGES, RT_QUANTILES, Check, Checks


def _chance(checks: Checks) -> str:
    return f"Chance is {checks.chance_of_near:.1%}."


def _by_condition(checks: Checks, check: Check, words: Callable[[Floats], str]) -> str:
    sentences = []
    for row, label in enumerate(checks.labels):
        if np.isfinite(check.observed[row]).any():
            model = "" if check.predicted is None else f"; model {words(check.predicted[row])}"
            sentences.append(f"{label}: data {words(check.observed[row])}{model}.")
    return " ".join(sentences)


def _listed(style: str) -> Callable[[Floats], str]:
    return lambda values: ", ".join(
        format(value, style) if np.isfinite(value) else "none" for value in np.atleast_1d(values)
    )


def around_target(checks: Checks) -> str:
    shares = _by_condition(checks, checks.near("target"), _listed(".1%"))
    return f"Histograms of the errors. Responses within {checks.window} of the target: {shares}"


def around_non_targets(checks: Checks) -> str:
    shares = _by_condition(checks, checks.near("non-target"), _listed(".1%"))
    near = f"Responses within {checks.window} of a non-target"
    return f"A peak at 0° shows swaps. {near}: {shares} {_chance(checks)}"


def swaps_by_distance(checks: Checks) -> str:
    distances = _listed(".3g")(checks.distance_bins[1])
    shares = _by_condition(checks, checks.swaps_by_distance, _listed(".0%"))
    near = f"Responses within {checks.window} of a non-target"
    return f"{near} at distances {distances}. {shares} {_chance(checks)}"


def means(checks: Checks) -> str:
    def with_error(style: str, unit: str) -> Callable[[Floats], str]:
        return lambda v: f"{v[0]:{style}}{unit}" + f" ± {v[1]:{style}}" * bool(np.isfinite(v[1]))

    errors = _by_condition(checks, checks.mean_error, with_error(".1f", "°"))
    text = f"Mean absolute error, with its standard error. {errors}"
    if checks.has_times:
        times = _by_condition(checks, checks.mean_rt, with_error(".3f", " s"))
        return f"{text} Mean response time. {times}"
    return text


def rt_quantiles(checks: Checks) -> str:
    times = _by_condition(checks, checks.rt_quantiles, _listed(".2f"))
    return f"The {', '.join(map(str, RT_QUANTILES))} quantiles of response time, in s. {times}"


def rt_by_error(checks: Checks) -> str:
    limits = ", ".join(f"{edge * checks.scale:g}°" for edge in ERROR_SIZE_EDGES[1:])
    times = _by_condition(checks, checks.rt_by_error, _listed(".2f"))
    return f"Mean response time in s, for absolute errors in bins up to {limits}. {times}"


def bias_by(column: int, words: str, checks: Checks) -> str:
    centres, check = checks.bias_by(column)
    model = "" if check.predicted is None else f"; model {_listed('.1f')(check.predicted[0])}"
    data = _listed(".1f")(check.observed[0])
    return f"{words}: {_listed('.3g')(centres)}. Mean error in degrees: data {data}{model}."
