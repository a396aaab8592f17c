"""The diffusion tutorial's six fits, and simulation, beside JEAM.

Run as `python -m benchmarks.diffusion [PYTHON]`. PYTHON is an interpreter that has jeam==0.1.0,
whose side takes over two minutes. Without it only this package is timed.
"""

import json
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np

import imm
from imm import tutorial
from imm.planning.experiment import Experiment
from imm.planning.simulation import simulate

SIMULATED = 20_000
JOBS = {
    "fit_seconds": "Six tutorial fits, with intervals",
    "trial_seconds": "One simulated trial",
    "imm_cdm": "imm_cdm, 15,200 trials, one fit",
    "imm_cdm_by": "imm_cdm, 19 fits of 800 trials",
}


def best(job, repeats=3):
    return min(timeit.repeat(job, number=1, repeat=repeats))


def ours(path):
    trials = imm.read(path)
    design = Experiment(model="imm_cdm", truth={"c": 10, "a": 0.3, "s": 3}, set_sizes=range(1, 9))
    people = {name: np.full((19, 1), value) for name, value in design.typical.items()}
    simulated = simulate(design, design.true_model, people, 800, design.rng())
    return {
        "nll": [-fit.loglik for fit in imm.fit(trials, **tutorial.SETTINGS).fits],
        "fit_seconds": best(lambda: imm.fit(trials, **tutorial.SETTINGS), 5),
        "trial_seconds": best(lambda: imm.rcdm(SIMULATED, 1.5, 0.3, 2.5), 10) / SIMULATED,
        "imm_cdm": best(lambda: imm.fit(simulated, "imm_cdm")),
        "imm_cdm_by": best(lambda: imm.fit(simulated, "imm_cdm", by="person")),
    }


def main():
    from benchmarks.browser import chromium_worker

    found = {"native": ours(imm.fennell_2023())}
    with chromium_worker(imm.fennell_2023()) as worker:
        found["Chromium"] = worker.call("benchmarks.diffusion:ours", tutorial.FILE)
    peer = {}
    if len(sys.argv) > 1:
        script = Path(__file__).with_name("jeam_peer.py")
        peer = found["JEAM"] = json.loads(subprocess.check_output([sys.argv[1], script]))
    for key, job in JOBS.items():
        print(job)
        for place, figures in found.items():
            if key in figures:
                ratio = f"{peer[key] / figures[key]:8.0f} times JEAM" if key in peer else ""
                print(f"  {place:9} {figures[key]:9.3g} s {ratio}")
    print("Negative log-likelihoods (JEAM's are by its own floored density)")
    for place, figures in found.items():
        print(f"  {place:9}", *(f"{value:9.3f}" for value in figures["nll"]))


if __name__ == "__main__":
    main()
