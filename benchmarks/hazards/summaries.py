"""Summaries over people who differ, fitted one by one through the default path.

A run is a whole experiment. The truth is the population's median, and bias is the median error of
the summary's median: as a share of the truth, or in radians for an angle.
"""

import numpy as np

import imm
from benchmarks.hazards.rows import row
from benchmarks.synthetic import experiment
from imm.circular import wrap
from imm.results.summary import centre

PEOPLE = (4, 8, 20)


def wild_estimates(runs, seed, method="ml", people=PEOPLE):
    """Few trials and many guesses, so that some people's kappa is far too high."""
    truth = {"kappa": 8.0, "p_mem": 0.35}
    return _rows("wild estimates", "mixture2p", truth, 60, runs, seed, method, people)


def estimates_at_a_bound(runs, seed, method="ml", people=PEOPLE):
    """Swaps are so rare that about half of all estimates are 0."""
    truth = {"kappa": 8.0, "p_mem": 0.7, "p_nt": 0.01}
    return _rows("estimates at a bound", "mixture3p", truth, 100, runs, seed, method, people)


def open_intervals(runs, seed, method="ml", people=PEOPLE):
    """Many people's s has no upper limit."""
    truth = {"c": 4.0, "a": 0.3, "s": 2.0, "kappa": 8.0}
    return _rows("open intervals", "imm", truth, 300, runs, seed, method, people)


def bias_near_pi(runs, seed, method="ml", people=PEOPLE):
    """People lie on both sides of ±π."""
    truth = {"kappa": 8.0, "p_mem": 0.8, "bias": 3.1}
    return _rows("bias near pi", "mixture2p", truth, 100, runs, seed, method, people)


HAZARDS = (wild_estimates, estimates_at_a_bound, open_intervals, bias_near_pi)


def _varied(parameter, median, count, rng):
    spread = rng.normal(size=count)
    if parameter.is_angle:
        return wrap(median + 0.1 * spread)
    if parameter.link == "log":
        return median * np.exp(0.3 * spread)
    return 1 / (1 + (1 / median - 1) * np.exp(0.3 * spread))


def _rows(hazard, name, truth, trials, runs, seed, method, people):
    """Experiments of each size are dealt from one set of fits."""
    model, rng, count = imm.MODELS[name], np.random.default_rng(seed), runs * max(people)
    values = {key: _varied(model.parameter(key), x, count, rng) for key, x in truth.items()}
    data = experiment(name, values, people=count, trials=trials, seed=seed)
    formulas = ["bias ~ 1"] * ("bias" in truth)
    result = imm.fit(data, name, formulas, by="ID", method=method, seed=seed)
    fits, settings = result.fits, result.settings
    rows = []
    for size in people:
        for key, value in truth.items():
            found = [
                centre([fit.estimates[key] for fit in fits[first : first + size]], model, settings)
                for first in range(0, count - size + 1, size)
            ]
            median, lower, upper = np.array([[e.estimate, e.lower, e.upper] for e in found]).T
            is_angle = model.parameter(key).is_angle
            error = wrap(median - value) if is_angle else median - value
            bias = np.median(error) / (1 if is_angle else value)
            coverage = np.mean((median - upper <= error) & (error <= median - lower))
            label = f"{hazard}, median of {size} people"
            rows.append(row(label, name, method, key, bias, coverage))
    return rows
