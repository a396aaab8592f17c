"""Bias that follows the stimulus, in people of 600 trials who are fitted one by one.

Bias is the median error, in radians for a pull. Without a pull its width has no true value.
"""

import numpy as np
import pandas as pd

import imm
from benchmarks.hazards.rows import row
from imm.circular import wrap

TRIALS, WIDTH = 600, 1.1


def _rows(hazard, runs, seed, method, formula, truth, pull=0.0, cardinal=0.0):
    rng = np.random.default_rng(seed)
    target = rng.uniform(-np.pi, np.pi, (runs, TRIALS))
    gap = WIDTH * wrap(-np.diff(target, prepend=target[:, :1]))
    turn = pull * np.sqrt(2 * np.e) * gap * np.exp(-(gap**2)) + cardinal * np.sin(2 * target)
    response = imm.rmixture2p(target.size, mu=(target + turn).ravel(), kappa=15, p_mem=0.9, rng=rng)
    person = np.arange(runs).repeat(TRIALS)
    table = pd.DataFrame({"ID": person, "target": target.ravel(), "response": response})
    fits = imm.fit(imm.read(table), "mixture2p", formula, "ID", method=method, seed=seed).fits
    rows = []
    for name, value in truth.items():
        found = [fit.estimates[name] for fit in fits]
        covered = np.mean([each.lower <= value <= each.upper for each in found])
        bias = np.median([each.estimate for each in found]) - value
        alarms = 1 - covered if value == 0 else np.nan
        rows.append(row(hazard, "mixture2p", method, name, bias, covered, alarms))
    return rows


def serial_pull(runs, seed, method="ml"):
    truth = {"serial_target": 0.06, "serial_target_w": WIDTH}
    return _rows("a serial pull", runs, seed, method, "bias ~ 0 + serial(target)", truth, 0.06)


def no_serial_pull(runs, seed, method="ml"):
    formula = "bias ~ 0 + serial(target)"
    return _rows("no serial pull", runs, seed, method, formula, {"serial_target": 0})


def cardinal_bias(runs, seed, method="ml"):
    formula, truth = "bias ~ 0 + harmonics(target, 2)", {"bias_sin2": 0.15, "bias_cos2": 0}
    return _rows("cardinal bias", runs, seed, method, formula, truth, cardinal=0.15)


def cardinal_bias_without_a_pull(runs, seed, method="ml"):
    """Responses that shun some angles seem to be pulled by the previous response."""
    formula, truth = "bias ~ 0 + serial(response)", {"serial_response": 0}
    return _rows("cardinal bias, no serial pull", runs, seed, method, formula, truth, cardinal=0.25)


HAZARDS = (serial_pull, no_serial_pull, cardinal_bias, cardinal_bias_without_a_pull)
