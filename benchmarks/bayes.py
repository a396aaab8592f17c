"""Effective draws a second for the IMM on Oberauer & Lin's data, natively and in Chromium.

    python -m benchmarks.bayes oberauer_lin_2017.csv

A time is that of the whole default fit: warm-up, diagnostics and LOO, with the modules already
imported. ESS is the least bulk ESS of any coefficient, participants' effects included. Native times
are CPU seconds. The small job is the median of five seeds.
"""

import os
import sys
import time
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import imm

HIERARCHY = [f"{name} ~ 1 + (1|ID)" for name in ("c", "a", "s", "kappa")]
CLOCK = time.perf_counter if sys.platform == "emscripten" else time.process_time
JOBS = ("one participant", "hierarchical")


def measure(path, job):
    trials = imm.read(path)
    one = trials.take(trials.table["ID"].to_numpy() == 1)
    imm.fit(one, "imm", "c ~ 0 + set_size", method="bayes", max_draws=20)
    chosen = (trials, "imm", HIERARCHY) if job == "hierarchical" else (one, "imm")
    runs = []
    for seed in range(1, 2 if job == "hierarchical" else 6):
        start = CLOCK()
        result = imm.fit(*chosen, method="bayes", seed=seed)
        runs.append((CLOCK() - start, float(result.coefficients["ess"].min())))
        if result.warnings:
            raise RuntimeError(result.warnings)
    return sorted(runs, key=lambda run: run[1] / run[0])[len(runs) // 2]


def show(where, job, seconds, ess):
    rate = ess / seconds
    print(f"{job:16} {where:9} {seconds:8.2f} {ess:6.0f} {rate:8.1f}")


def main(path):
    from benchmarks.browser import chromium_worker

    print(f"{'Job':16} {'Where':9} {'Seconds':>8} {'ESS':>6} {'ESS/s':>8}")
    for job in JOBS:
        show("native", job, *measure(path, job))
    with chromium_worker(path) as worker:
        for job in JOBS:
            show("Chromium", job, *worker.call("benchmarks.bayes:measure", path.name, job))
        print(f"Peak size of Python's heap in Chromium: {worker.peak_megabytes():.0f} MB")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
