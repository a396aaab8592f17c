"""JEAM's side of collapse.py, which sends it trials, in an environment that has jeam==0.1.0.

As in JEAM's tutorials, the search is scipy's differential evolution at its default settings.
"""

import json
import sys
import time

import numpy as np
from jeam.Models.Circular import CircularDiffusionModel
from scipy.optimize import differential_evolution

# threshold, ndt, drift angle, drift, p_guess, collapse
BOUNDS = [(0.05, 5), (0, 1), (-np.pi, np.pi), (0, 8), (0, 1), (0, 3)]


def negative_loglik(values, model, rt, error):
    threshold, ndt, angle, drift, p_guess, collapse = values
    memory, guess = (
        np.exp(model.joint_lpdf(rt, error, vector, ndt, threshold, collapse))
        for vector in (drift * np.array([np.cos(angle), np.sin(angle)]), np.zeros(2))
    )
    return -np.log((1 - p_guess) * memory + p_guess * guess).sum()


def main():
    given = json.load(sys.stdin)
    trials = np.array(given["rt"]), np.array(given["error"])
    model = CircularDiffusionModel(threshold_dynamic=given["form"])
    negative_loglik(np.mean(BOUNDS, axis=1), model, *trials)  # numba compiles here
    start = time.process_time()
    search = differential_evolution(negative_loglik, BOUNDS, (model, *trials), rng=1)
    seconds = time.process_time() - start
    print(json.dumps({"seconds": seconds, "evaluations": search.nfev, "loglik": -search.fun}))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
