"""JEAM's side of collapse.py, which sends it trials, in an environment that has jeam==0.1.0.

As in JEAM's tutorials, the search is scipy's differential evolution at its default settings. A
whole one takes minutes, so its length is counted on the closed form of a fixed threshold,
which has a parameter fewer, and multiplied by the time of some evaluations with the collapse.
"""

import json
import sys
import time

import numpy as np
from jeam.Models.Circular import CircularDiffusionModel
from scipy.optimize import differential_evolution

# threshold, ndt, drift angle, drift, p_guess, collapse
BOUNDS = [(0.05, 5), (0, 1), (-np.pi, np.pi), (0, 8), (0, 1), (0, 3)]
TIMED = 10


def negative_loglik(values, model, rt, error):
    threshold, ndt, angle, drift, p_guess, *collapse = values
    memory, guess = (
        np.exp(model.joint_lpdf(rt, error, vector, ndt, threshold, *collapse))
        for vector in (drift * np.array([np.cos(angle), np.sin(angle)]), np.zeros(2))
    )
    return -np.log((1 - p_guess) * memory + p_guess * guess).sum()


def main():
    given = json.load(sys.stdin)
    trials = np.array(given["rt"]), np.array(given["error"])
    fixed, model = (CircularDiffusionModel(threshold_dynamic=f) for f in ("fixed", given["form"]))
    search = differential_evolution(negative_loglik, BOUNDS[:-1], (fixed, *trials), rng=1)
    points = np.random.default_rng(1).uniform(0.8, 1.2, (TIMED, 6)) * [2.5, 0.3, 0, 2, 0.2, 0.6]
    negative_loglik(points[0], model, *trials)  # numba compiles here
    start = time.process_time()
    for point in points:
        negative_loglik(point, model, *trials)
    each = (time.process_time() - start) / TIMED
    print(json.dumps({"evaluation": each, "count": search.nfev, "seconds": each * search.nfev}))


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main()
