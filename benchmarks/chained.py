"""Today's speed against release 0.1.0 in one run, and through it against mixtur and bmm.

python -m benchmarks.chained RELEASE DATA [JOB...] [chromium]

RELEASE is a checkout of commit e62413c, which was timed beside each peer on one machine. Times are
CPU seconds. A posterior's rate is the least ESS of the population's coefficients, per second.
With `chromium` both run in their own site's worker, and times are those of the clock.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BAYS, OBERAUER = "bays_2009.csv", "oberauer_lin_2017.csv"
SIMULATED = "simulated.csv"  # 152,000 trials
IMM = ("c", "a", "s", "kappa")
SIZES = "~ 0 + set_size + (0 + set_size ||"


def _bayes(*formulas):
    return {"method": "bayes", "formulas": list(formulas)}


# Each job's file, model and options, and release 0.1.0's ratio against the peer.
JOBS = {
    "mixture2p": (BAYS, "mixture2p", {"by": ["id", "set_size"]}, 11),
    "mixture3p": (BAYS, "mixture3p", {"by": ["id", "set_size"]}, 49),
    "slots": (BAYS, "slots", {"by": "id"}, 530),
    "slots_averaging": (BAYS, "slots_averaging", {"by": "id"}, 410),
    "one": (OBERAUER, "imm", _bayes(), 330),
    "bays": (BAYS, "mixture2p", _bayes(f"kappa {SIZES} id)", f"p_mem {SIZES} id)"), 430),
    "hierarchy": (OBERAUER, "imm", _bayes(*(f"{p} ~ 1 + (1|ID)" for p in IMM)), None),
    "tutorial": (OBERAUER, "imm", _bayes(*(f"{p} {SIZES} ID)" for p in IMM)), None),
    "diffusion": (SIMULATED, "imm_cdm", _bayes(), None),
}


def measure(path, job):
    import imm

    _, model, options, _ = JOBS[job]
    trials = imm.read(path)
    first = trials.take(trials.table[trials.report.participant].to_numpy() == 1)
    sampled = "method" in options
    imm.fit(first, model, **({"method": "bayes", "max_draws": 120} if sampled else {}))
    runs = []
    for _ in range(1 if sampled and job != "one" else 3):
        start = time.process_time()
        result = imm.fit(first if job == "one" else trials, model, **options)
        runs.append(time.process_time() - start)
    table = result.coefficients if sampled else None
    return min(runs), float(table.ess[table.prior.notna()].min()) if sampled else 1.0


def measure_in_chromium(path, job):
    from benchmarks.browser import chromium_worker

    with chromium_worker(__file__, path) as worker:
        return worker.call("chained:measure", Path(path).name, job)


def compare(release, path, job, how):
    found = []
    for tree in (release, Path(__file__).parents[1]):
        own = os.environ | {"PYTHONPATH": str(tree), "OPENBLAS_NUM_THREADS": "1"}
        command = [sys.executable, __file__, how, path, job]
        found.append(json.loads(subprocess.check_output(command, env=own).splitlines()[-1]))
    (before, ess_before), (now, ess) = found
    gain, peer = ess / now / (ess_before / before), JOBS[job][3]
    chained = f", {gain * peer:.0f} times the peer" if peer and how == "measure" else ""
    print(f"{job:16} {before:7.3f} s, now {now:7.3f} s; rate {gain:.2f} times{chained}", flush=True)


def main(release, data, *asked):
    from benchmarks.overview import as_csv, simulate

    how = "measure_in_chromium" if "chromium" in asked else "measure"
    with tempfile.TemporaryDirectory() as scratch:
        for job in [job for job in asked if job != "chromium"] or JOBS:
            path = Path(scratch if JOBS[job][0] == SIMULATED else data) / JOBS[job][0]
            if path.name == SIMULATED:
                path.write_bytes(as_csv(*simulate(JOBS[job][1], 152_000)))
            compare(release, path, job, how)


if __name__ == "__main__":
    if sys.argv[1] in ("measure", "measure_in_chromium"):
        print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
    else:
        main(*sys.argv[1:])
