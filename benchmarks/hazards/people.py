"""People who differ, fitted together by the default path.

Each function gives rows of hazard, model, method, parameter, bias, coverage and false_alarms. Bias
is the mean error, on the link scale for an effect. A fit with no interval counts as a miss.
"""

import numpy as np
import pandas as pd

import imm
from benchmarks.hazards.rows import row
from benchmarks.synthetic import file_columns, random_displays, usual_values

MAX_DRAWS = 150  # a chain: enough for an interval's ends, in a share of many runs


def study(model, values, table, rng):
    """Trials with these conditions, read as a user's file would be."""
    displays = random_displays(table["set_size"].to_numpy(), rng)
    values = {name: np.broadcast_to(value, len(table)) for name, value in values.items()}
    responses = imm.MODELS[model].simulate(values, displays, rng)
    columns = file_columns(displays, responses)
    return imm.read(table.assign(**columns), unit="radians", period=360)


def _layout(people, trials):
    trial = np.arange(people * trials)
    return pd.DataFrame({"ID": trial // trials, "set_size": 2 + trial // 2 % 2 * 2})


def _varying(model, parameter, shift):
    """The model's usual values, with one log-link parameter moved."""
    values = usual_values(model)
    return values | {parameter: values[parameter] * np.exp(shift)}


def _rows(hazard, model, method, formulas, name, truth, studies):
    found = []
    for trials in studies:
        (fit,) = imm.fit(trials, model, formulas, method=method, max_draws=MAX_DRAWS).fits
        each = {**fit.estimates, **fit.effects}[name]
        found.append((each.estimate, each.lower, each.upper))
    estimate, lower, upper = np.transpose(found)
    coverage = np.mean((lower <= truth) & (truth <= upper))
    alarms = np.mean((lower > 0) | (upper < 0)) if truth == 0 else np.nan
    return [row(hazard, model, method, name, np.mean(estimate - truth), coverage, alarms)]


def two_groups(runs, seed, method="ml", model="mixture2p", parameter="kappa", sizes=(10, 10)):
    """Two groups from one population."""
    rng, table = np.random.default_rng(seed), _layout(sum(sizes), 100)
    table["group"] = np.where(table["ID"] < sizes[0], "a", "b")
    shifts = (rng.normal(0, 0.4, sum(sizes))[table["ID"]] for _ in range(runs))
    studies = (study(model, _varying(model, parameter, each), table, rng) for each in shifts)
    hazard = "groups of {} and {} people".format(*sizes)
    return _rows(hazard, model, method, f"{parameter} ~ group", f"b_{parameter}_groupb", 0, studies)


def differing_effects(runs, seed, method="ml", model="mixture2p", parameter="kappa", people=12):
    """A cue helps some people and hinders others, and does nothing on average."""
    rng, table = np.random.default_rng(seed), _layout(people, 160)
    side = table.index % 2 - 0.5
    table["cue"] = np.where(side < 0, "a", "b")
    drawn = (rng.normal(0, [[0.3], [0.6]], (2, people))[:, table["ID"]] for _ in range(runs))
    shifts = (level + effect * side.to_numpy() for level, effect in drawn)
    studies = (study(model, _varying(model, parameter, each), table, rng) for each in shifts)
    hazard = "an effect that differs between people"
    return _rows(hazard, model, method, f"{parameter} ~ cue", f"b_{parameter}_cueb", 0, studies)


def rare_swaps(runs, seed, mean=0.02):
    """People's shares of swaps are skewed, and near their bound. The truth is their mean."""
    rng, table = np.random.default_rng(seed), _layout(12, 150)
    shares = (rng.beta(1, 1 / mean - 1, 12)[table["ID"]] for _ in range(runs))
    values = ({"kappa": 8, "p_mem": 0.85 * (1 - p), "p_nt": p} for p in shares)
    studies = (study("mixture3p", each, table, rng) for each in values)
    return _rows(f"swaps of {mean:g} on average", "mixture3p", "ml", (), "p_nt", mean, studies)


def uncentred_age(runs, seed, method="bayes", model="mixture2p", parameter="kappa"):
    """A slope on age in years, whose 0 is far from everybody."""
    rng, table, slope = np.random.default_rng(seed), _layout(16, 60), -0.06
    table["age"] = np.linspace(60, 80, 16)[table["ID"]]
    trend = slope * (table["age"].to_numpy() - 70)
    shifts = (trend + rng.normal(0, 0.3, 16)[table["ID"]] for _ in range(runs))
    studies = (study(model, _varying(model, parameter, each), table, rng) for each in shifts)
    formula, name = f"{parameter} ~ age", f"b_{parameter}_age"
    return _rows("uncentred age", model, method, formula, name, slope, studies)
