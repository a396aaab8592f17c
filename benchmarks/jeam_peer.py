"""JEAM's side of diffusion.py, which runs this file in an environment that has jeam==0.1.0.

It follows JEAM's mixture tutorial: a likelihood built from two calls of `joint_lpdf`, searched by
scipy's differential evolution at its default settings. The figures are printed as JSON.
"""

import json
import time

import numpy as np
from jeam.Models.Circular import CircularDiffusionModel
from jeam.utility.datasets import load_fennell2023
from scipy.optimize import differential_evolution

MODEL = CircularDiffusionModel()
# threshold, ndt, drift angle, drift at set sizes 2 and 4, p_guess at set size 4
BOUNDS = [(0.05, 5), (0, 1), (-np.pi, np.pi), (0, 8), (0, 8), (0, 1)]


def negative_loglik(values, rt, error, four):
    threshold, ndt, angle, drift_2, drift_4, p_guess_4 = values
    drift = np.outer(np.where(four, drift_4, drift_2), [np.cos(angle), np.sin(angle)])
    memory = np.exp(MODEL.joint_lpdf(rt, error, drift, ndt, threshold))
    guess = np.exp(MODEL.joint_lpdf(rt, error, np.zeros(2), ndt, threshold))
    p_guess = four * p_guess_4
    return -np.log((1 - p_guess) * memory + p_guess * guess).sum()


def fit_everyone():
    start = time.perf_counter()
    fits = [
        differential_evolution(
            negative_loglik,
            BOUNDS,
            args=(one.rt.to_numpy(), one.responseError.to_numpy(), one.setSize.to_numpy() == 4),
            rng=1,
        )
        for _, one in load_fennell2023().groupby("subjectNumber")
    ]
    return {
        "fit_seconds": time.perf_counter() - start,
        "nll": [fit.fun for fit in fits],
        "evaluations": [fit.nfev for fit in fits],
    }


def seconds_per_simulated_trial(n=20_000):
    settings = {"drift_vec": np.array([2.5, 0.0]), "ndt": 0.3, "threshold": 1.5}
    MODEL.simulate(**settings)  # numba compiles here
    start = time.perf_counter()
    MODEL.simulate(**settings, n_sample=n)
    return (time.perf_counter() - start) / n


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        print(json.dumps(fit_everyone() | {"trial_seconds": seconds_per_simulated_trial()}))
