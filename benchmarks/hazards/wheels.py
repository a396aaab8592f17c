"""Responses on a wheel with few options, read and fitted by the default path.

Bias is the median error as a share of the truth.
"""

import numpy as np

import imm
from benchmarks.hazards.rows import row
from benchmarks.synthetic import experiment, file_columns, usual_values
from imm.circular import TAU, wrap

TRUTH = {"kappa": 8.0, "p_mem": 0.7, "p_nt": 0.15, "c": 4.0, "a": 0.6, "s": 1.5, "K": 2.6}


def on_a_wheel(trials, options):
    """The same trials as a file would hold them, with each error at its nearest option."""
    step, columns = TAU / options, file_columns(trials.displays, trials.responses)
    columns["dev_rad"] = wrap(np.round(trials.responses.error / step) * step).round(3)
    return imm.read(trials.table.assign(**columns), unit="radians", period=360, frame="target")


def coarse_wheel(runs, seed, method="ml", model="mixture2p", options=12, trials=400):
    """Set size 1 is among the trials. With 360 options this is an ordinary experiment."""
    usual = usual_values(model)
    truth = usual | {name: value for name, value in TRUTH.items() if name in usual}
    data = experiment(model, truth, people=runs, trials=trials, set_sizes=(1, 2, 4, 6), seed=seed)
    data = on_a_wheel(data, options)
    table = imm.fit(data, model, by="ID", method=method, seed=seed).estimates
    rows = []
    for name, found in table.groupby("parameter", sort=False):
        if value := truth.get(name):
            bias = found.estimate.median() / value - 1
            coverage = ((found.lower <= value) & (value <= found.upper)).mean()
            rows.append(row(f"wheel of {options}", model, method, name, bias, coverage))
    return rows
