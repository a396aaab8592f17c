"""The peer for the Bayesian fits: the same posteriors from a vectorised Stan model.

    micromamba create -y -p ~/stan -c conda-forge cmdstan && pip install cmdstanpy
    micromamba run -p ~/stan python benchmarks/bayes_stan.py oberauer_lin_2017.csv [--full]

Chains run one after another on one core. Rates count warm-up and leave out compilation. Without
--full the hierarchical run is too short to converge, and only shows the time of an iteration.
"""

import argparse
import logging
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from cmdstanpy import CmdStanModel


def stan_data(table, hierarchical):
    person = pd.factorize(table["ID"])[0] + 1
    shown = np.arange(8) < table["set_size"].to_numpy()[:, None]
    colours, distances = (
        np.column_stack([np.zeros(len(table)), table.filter(like=prefix)])
        for prefix in ("col_nt", "dist_nt")
    )
    return {
        "trials": len(table),
        "items": shown.sum(),
        "people": person.max(),
        "hierarchical": int(hierarchical),
        "person_of_trial": person,
        "person_of_item": person[np.nonzero(shown)[0]],
        "first_item": np.r_[0, shown.sum(1).cumsum()] + 1,
        "cosine_less_one": (np.cos(table["dev_rad"].to_numpy()[:, None] - colours) - 1)[shown],
        "item_distance": distances[shown],
    }


def run(model, name, data, **options):
    start = time.perf_counter()
    fit = model.sample(data, parallel_chains=1, seed=1, show_progress=False, **options)
    seconds = time.perf_counter() - start
    columns = [i for i, c in enumerate(fit.column_names) if c.startswith(("b[", "spread["))]
    draws = fit.draws()[..., columns].T
    ess = array_stats.ess(draws).min()
    print(f"{name:28} {seconds:8.1f} s {ess:8.0f} ESS {ess / seconds:8.2f} ESS/s")
    print("  means of kappa, a, c, s and their SDs:", draws.mean((1, 2)).round(2))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    logging.getLogger("cmdstanpy").disabled = True
    table = pd.read_csv(arguments.data)
    whole = {"chains": 4, "iter_warmup": 500, "iter_sampling": 500}
    short = {"chains": 1, "iter_warmup": 20, "iter_sampling": 10, "max_treedepth": 6}
    with tempfile.TemporaryDirectory() as folder:
        source = shutil.copy(Path(__file__).with_name("imm.stan"), folder)
        model = CmdStanModel(stan_file=source, stanc_options={"O1": True})
        run(model, "One participant", stan_data(table[table["ID"] == 1], False), **whole)
        if arguments.full:
            run(model, "Hierarchical", stan_data(table, True), **whole)
        else:
            run(model, "Hierarchical, 30 iterations", stan_data(table, True), **short)


if __name__ == "__main__":
    main()
