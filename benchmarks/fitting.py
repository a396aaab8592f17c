"""Maximum-likelihood fits with their intervals, natively and in Chromium.

    python -m benchmarks.fitting FOLDER

FOLDER holds bays_2009.csv and oberauer_lin_2017.csv. Times are the best of three warm runs.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import pandas as pd

import imm

BAYS, OBERAUER = "bays_2009.csv", "oberauer_lin_2017.csv"
JOBS = [
    ("mixture2p", BAYS, ["id", "set_size"]),
    ("mixture3p", BAYS, ["id", "set_size"]),
    ("slots", BAYS, ["id"]),
    ("slots_averaging", BAYS, ["id"]),
    ("imm", OBERAUER, ["ID"]),
]


def best_of_three(job):
    job()
    times = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def timed_fit(model, file, by):
    """Seconds, and each group's log-likelihood."""
    trials = imm.read(file)
    seconds = best_of_three(lambda: imm.fit(trials, model, by=by))
    return seconds, [fit.loglik for fit in imm.fit(trials, model, by=by).fits]


def read_and_fit(file, by):
    """Seconds and peak megabytes, reading included."""
    seconds = best_of_three(lambda: imm.fit(imm.read(file), "imm", by=by))
    tracemalloc.start()
    imm.fit(imm.read(file), "imm", by=by)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds, peak


def both_places(folder):
    from benchmarks.browser import chromium_worker

    native = [timed_fit(model, folder / file, by) for model, file, by in JOBS]
    print(f"{'model':16}{'native':>10}{'Chromium':>10}  log-likelihoods differ by")
    with chromium_worker(folder / BAYS, folder / OBERAUER) as worker:
        for (model, file, by), (seconds, logliks) in zip(JOBS, native, strict=True):
            browser, theirs = worker.call("benchmarks.fitting:timed_fit", model, file, by)
            gap = max(abs(a - b) for a, b in zip(logliks, theirs, strict=True))
            times = "".join(f"{t:8.3f} s" for t in (seconds, browser))
            print(f"{model:16}{times}  {gap:.0e}")


def scaling(folder):
    table = pd.read_csv(folder / OBERAUER)
    with tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch) / "large.csv"
        pd.concat(table.assign(ID=table.ID + 100 * i) for i in range(10)).to_csv(large, index=False)
        for title, by in (("per person", ["ID"]), ("one group", [])):
            (t1, m1), (t10, m10) = read_and_fit(folder / OBERAUER, by), read_and_fit(large, by)
            print(
                f"IMM, {title}, 15,200 to 152,000 trials: {t1:.2f} to {t10:.2f} s "
                f"({t10 / t1:.1f}x), {m1:.0f} to {m10:.0f} MB ({m10 / m1:.1f}x)"
            )


if __name__ == "__main__":
    both_places(Path(sys.argv[1]))
    scaling(Path(sys.argv[1]))
