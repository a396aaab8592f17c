"""CPU time of the resource models' fits, intervals included, and their optima against references.

Run `python -m benchmarks.rivals`. It reads the published data in ../shared.
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

import imm
from imm.circular import wrap
from imm.models.observations import Displays, Responses

SHARED = Path(__file__).parents[2] / "shared"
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


if __name__ == "__main__":
    main(sys.argv[1:] or imm.MODELS)
