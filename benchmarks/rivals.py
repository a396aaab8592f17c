"""CPU time of the resource models' fits, intervals included, and their optima against references.

`python -m benchmarks.rivals [MODEL...]` reads the published data in ../shared.
`python -m benchmarks.rivals chromium` times the hardest of those jobs in the browser.
`python -m benchmarks.rivals coverage` counts how often simulated intervals hold the truth.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import imm
from benchmarks.synthetic import experiment
from imm.circular import wrap
from imm.models.observations import Displays, Responses

SHARED = Path(__file__).parent.parent.parent / "shared"
SWAP, MOTOR = "swap ~ 1", "kappa_r ~ 1"
JOBS = [
    ("imm", []),
    ("vp", []),
    ("vp", [SWAP]),
    ("vp", [SWAP, MOTOR]),
    ("vp", [SWAP, "K ~ 1"]),
    ("vp", [SWAP, "K_mean ~ 1"]),
    ("ep", [SWAP]),
    ("neural_resource", [SWAP]),
    ("tcc", [SWAP, "d ~ log(set_size)"]),
    ("sdm", [SWAP, "c ~ log(set_size)"]),
    ("slots", [SWAP]),
    ("slots_averaging", [SWAP]),
]


def benchmark_trials(pattern="E*.mat"):
    """The files of van den Berg, Awh & Ma (2014), with each file's name as the ID."""
    from scipy.io import loadmat

    people = {
        path.stem: loadmat(path, simplify_cells=True)["data"]
        for path in sorted((SHARED / "data/benchmark").glob(pattern))
    }
    error, size = (np.concatenate([p[key] for p in people.values()]) for key in ("error_vec", "N"))
    colours = np.full((len(error), int(size.max()) - 1), np.nan)
    for row, others in enumerate(each for p in people.values() for each in p["dist_error_vec"]):
        colours[row, : np.size(others)] = wrap(error[row] - np.ravel(others))
    table = pd.DataFrame({"ID": np.repeat(list(people), [len(p["N"]) for p in people.values()])})
    return imm.Trials.of(Displays(size.astype(np.intp), colours), Responses(error), table)


def timed(trials, model, formulas):
    start = time.process_time()
    result = imm.fit(trials, model, formulas, by="ID")
    seconds, fits = time.process_time() - start, result.fits
    print(
        f"{model:16} {', '.join(formulas):36} {seconds:5.2f} s, "
        f"log-likelihood {sum(fit.loglik for fit in fits):.2f}, "
        f"{sum(fit.converged for fit in fits)} of {len(fits)} converged"
    )
    return pd.Series({fit.group["ID"]: fit.loglik for fit in fits})


def against(found, reference):
    print(f"{'':16} least gain over the reference: {(found - reference).min():+.4f}")


def main(models):
    trials = imm.read(SHARED / "data/oberauer_lin_2017.csv")
    known = pd.read_csv(SHARED / "reference/ml_rivals_oberauer_lin.csv", index_col="ID")
    imm.fit(trials.take(np.arange(100)), "mixture2p")  # imports are not timed
    print("Oberauer & Lin (2017), 19 people")
    for model, formulas in JOBS:
        if model in models:
            found = timed(trials, model, formulas)
            if model == "vp" and formulas in ([], [SWAP]):
                against(found, known.query(f"model == 'vp' and swaps == {bool(formulas)}").loglik)
    if "tcc" in models:
        found = timed(trials, "tcc", ["d ~ log(set_size)"])
        against(found, known.query("model == 'tcc'").loglik)
    if "vp" in models:
        print("van den Berg, Awh & Ma (2014), 73 people")
        trials = benchmark_trials()
        known = pd.read_csv(SHARED / "reference/ml_vp_benchmark.csv", index_col="file")
        for formulas in ([], [SWAP]):
            against(timed(trials, "vp", formulas), known[known.swaps == bool(formulas)].loglik)
        timed(trials, "vp", [SWAP, MOTOR])


def motor_seconds(path):
    """The benchmark's hardest job, from trials in an .npz file."""
    with np.load(path) as saved:
        displays = Displays(saved["size"].astype(np.intp), saved["colours"])
        trials = imm.Trials.of(
            displays, Responses(saved["error"]), pd.DataFrame({"ID": saved["ID"]})
        )
    start = time.perf_counter()
    fits = imm.fit(trials, "vp", [SWAP, MOTOR], by="ID").fits
    return time.perf_counter() - start, sum(fit.loglik for fit in fits)


def in_chromium():
    from benchmarks.browser import chromium_worker

    trials = benchmark_trials()
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(
            path := Path(scratch) / "trials.npz",
            size=trials.displays.set_size,
            colours=trials.displays.colours,
            error=trials.responses.error,
            ID=trials.table["ID"].factorize()[0],
        )
        with chromium_worker(path) as worker:
            seconds, loglik = worker.call("benchmarks.rivals:motor_seconds", path.name)
    print(f"vp with swaps and motor noise: {seconds:.1f} s, log-likelihood {loglik:.2f}")


def coverage(people=200):
    """400 trials a person, at set sizes 1, 2, 4 and 6."""
    vp, swap = {"J1": 40, "alpha": 1.1, "tau": 15}, {"swap": 0.04}
    for model, truth in [
        ("vp", vp | swap),
        ("vp", vp | {"kappa_r": 50}),
        ("ep", {"J1": 25, "alpha": 0.8, "K": 2.6}),
        ("ep", {"J1": 25, "alpha": 0.8, "K_mean": 3.5}),
        ("tcc", {"d": 2, "kappa": 1.1} | swap),
        ("neural_resource", {"gain": 10, "kappa": 2.5} | swap),
        ("sdm", {"c": 4, "kappa": 4} | swap),
        ("slots_averaging", {"K": 2.6, "kappa": 8} | swap),
    ]:
        trials = experiment(model, truth, people=people, trials=400, set_sizes=(1, 2, 4, 6))
        fits = imm.fit(trials, model, [f"{name} ~ 1" for name in truth], by="ID").fits
        told = []
        for name, true in truth.items():
            found = [fit.estimates[name] for fit in fits]
            covered = np.mean([each.lower <= true <= each.upper for each in found])
            ratio = np.median([each.estimate for each in found]) / true
            told.append(f"{name} {covered:.1%} (median {ratio:.2f} of the truth)")
        print(f"{model:16}", ", ".join(told))


if __name__ == "__main__":
    if sys.argv[1:] == ["coverage"]:
        coverage()
    elif sys.argv[1:] == ["chromium"]:
        in_chromium()
    else:
        main(sys.argv[1:] or imm.MODELS)
