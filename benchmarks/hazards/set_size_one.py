"""Experiments that include set size 1, where there are no non-targets, fitted by the default path.

Bias is the mean error as a share of the truth; for an effect that is 0, on the link scale.
"""

import numpy as np

import imm
from benchmarks.hazards.rows import row
from benchmarks.synthetic import experiment

SET_SIZES = (1, 2, 4, 6)
IMM = {"c": 4.4, "a": 0.8, "s": 1.5, "kappa": 8.0}
MIXTURE = {"kappa": 8.0, "p_mem": 0.6, "p_nt": 0.2}
# At set size 1, p_mem and guessing share what the swaps would have had.
MIXTURE_LINES = {"p_mem[set_size=1]": 0.75, "p_mem[set_size=4]": 0.6, "p_nt[set_size=4]": 0.2}
NO_LOAD_EFFECT = {"b_p_nt_set_size4": 0.0, "b_p_nt_set_size6": 0.0}


def activation_by_set_size(runs, seed, method="ml"):
    """c is known from the larger set sizes, so a can be estimated at set size 1."""
    expected = {"c": IMM["c"], "a[set_size=4]": IMM["a"]}
    return _rows("a ~ 0 + set_size", "imm_abc", IMM, expected, runs, seed, method)


def one_mixture_for_all_set_sizes(runs, seed, method="ml"):
    return _rows("p_nt ~ 1", "mixture3p", MIXTURE, MIXTURE, runs, seed, method)


def memory_by_set_size(runs, seed, method="ml"):
    return _rows("p_mem ~ 0 + set_size", "mixture3p", MIXTURE, MIXTURE_LINES, runs, seed, method)


def swaps_against_a_baseline(runs, seed, method="ml"):
    """Load changes nothing, so an effect whose interval excludes 0 is a false alarm."""
    return _rows("p_nt ~ set_size", "mixture3p", MIXTURE, NO_LOAD_EFFECT, runs, seed, method)


HAZARDS = (
    activation_by_set_size,
    one_mixture_for_all_set_sizes,
    memory_by_set_size,
    swaps_against_a_baseline,
)


def _rows(formula, model, truth, expected, runs, seed, method):
    truth = {name: value for name, value in truth.items() if name in imm.MODELS[model].names}
    trials = experiment(model, truth, people=runs, trials=800, set_sizes=SET_SIZES, seed=seed)
    result = imm.fit(trials, model, formula, by="ID", method=method, seed=seed)
    rows = []
    for name, value in expected.items():
        found = [{**fit.estimates, **fit.effects}[name] for fit in result.fits]
        coverage = float(np.mean([each.lower <= value <= each.upper for each in found]))
        bias = np.mean([each.estimate - value for each in found]) / (value or 1)
        alarms = np.nan if value else 1 - coverage
        rows.append(row(f"set size 1, {formula}", model, method, name, bias, coverage, alarms))
    return rows
