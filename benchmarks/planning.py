"""Simulating and refitting, natively and in Chromium, and on two cores against one.

Run as `python -m benchmarks.planning`. With `--cores` it runs the job of a minute, twice.
"""

import sys
import time

import imm
from imm.planning.experiment import Experiment
from imm.planning.running import plan_steps
from imm.progress import finish

TRUTH = {"kappa": 8, "p_mem": 0.7, "p_nt": 0.15}


def timed(job):
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def seconds_per_data_set():
    design = Experiment(model="mixture3p", truth=TRUTH, set_sizes=[4], trials=[200], experiments=10)
    best = min(timed(lambda: finish(plan_steps(design)).recovery()) for _ in range(5))
    return best / design.people


def both_places():
    from benchmarks.browser import chromium_worker

    found = {"native": seconds_per_data_set()}
    with chromium_worker() as worker:
        found["Chromium"] = worker.call("benchmarks.planning:seconds_per_data_set")
    print("200 mixture3p data sets of 200 trials, simulated and refitted with intervals")
    for place, seconds in found.items():
        print(f"{place:9} {seconds * 1e3:6.2f} ms each")


def two_cores():
    job = {"model": "imm", "truth": {"c": 10, "a": 0.3, "s": 3}, "trials": [400]}
    pilot = timed(lambda: finish(plan_steps(Experiment(**job, experiments=15))))
    job["experiments"] = round(15 * 60 / pilot)
    one = timed(lambda: finish(plan_steps(Experiment(**job))))
    two = timed(lambda: imm.plan(**job))
    print(f"{Experiment(**job).fits:,} IMM fits: {one:.1f} s on one core, {two:.1f} s by default")
    print(f"{one / two:.2f} times faster, starting the pool included (target 1.7)")


if __name__ == "__main__":
    two_cores() if "--cores" in sys.argv else both_places()
