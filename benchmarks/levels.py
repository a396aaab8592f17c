"""Maximum likelihood with many levels of one condition, on 4,000 trials, intervals included.

Run as `python -m benchmarks.levels`. It uses only what 0.1.0 has, so it can time that too.
"""

import sys
import time

import numpy as np
import pandas as pd

import imm

TRIALS = 4000
JOBS = {
    "one": ("mixture2p", ["kappa ~ 0 + level"], (20, 100, 197)),
    "imm": ("imm", ["kappa ~ 0 + level"], (20, 100, 197)),
    "separate": ("mixture2p", ["kappa ~ 0 + level", "p_mem ~ 0 + level"], (20, 50, 100)),
    "contrasts": ("mixture2p", ["p_mem ~ level"], (20, 100, 197)),
}


def trials_of(levels, model):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"level": [f"L{i % levels:03}" for i in range(TRIALS)]})
    if model != "imm":
        return imm.read(table.assign(error=imm.rmixture2p(TRIALS, kappa=8, p_mem=0.8, rng=1)))
    mu, dist = rng.uniform([[[-np.pi]], [[0.3]]], np.pi, (2, TRIALS, 4)) * [0, 1, 1, 1]
    table["error"] = imm.rimm(TRIALS, mu=mu, dist=dist, c=5, a=0.4, s=2, kappa=8, rng=1)
    for i in (1, 2, 3):
        table[f"col_nt{i}"], table[f"dist_nt{i}"] = mu[:, i], dist[:, i]
    return imm.read(table)


def main():
    for job in sys.argv[1:] or JOBS:
        model, formulas, counts = JOBS[job]
        imm.fit(trials_of(2, model), model, formulas)
        for levels in counts:
            trials, start = trials_of(levels, model), time.process_time()
            fit = imm.fit(trials, model, formulas).fits[0]
            seconds = time.process_time() - start
            print(f"{job:10} {levels:4} levels {seconds:7.2f} s, log-likelihood {fit.loglik:.3f}")


if __name__ == "__main__":
    main()
