"""Simulation-based calibration (Talts et al. 2018) of a flat and two hierarchical models.

    python -m benchmarks.calibration [--fits 150]

Parameters are drawn from the priors, here and not by the package; trials are simulated and then
fitted. If the sampler is right, the true value's rank among the draws is uniform.
"""

import argparse
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
import pandas as pd
from scipy import special, stats

import imm
from benchmarks.synthetic import random_displays
from imm.data.trials import Trials
from imm.models.observations import Displays
from imm.models.registry import MODELS

LEVEL = 0.01  # for all of a model's tests together


def flat(rng):
    """The IMM under its default priors, with 150 trials."""
    truth = {"c": rng.normal(), "a": rng.normal(), "s": rng.normal(), "kappa": rng.normal(2)}
    displays = random_displays(np.tile([2, 4, 6], 50), rng)
    values = {name: np.exp(value) for name, value in truth.items()}
    trials = Trials.of(displays, MODELS["imm"].simulate(values, displays, rng))
    return trials, {"model": "imm"}, {f"b_{name}_Intercept": x for name, x in truth.items()}


def hierarchical(rng):
    """mixture2p for 6 people of 60 trials, with correlated intercepts and slopes on kappa."""
    person, x = np.arange(6).repeat(60), np.tile([-1.0, 1.0], 180)
    b = rng.normal(2), rng.normal(), rng.logistic()
    sd, cor = np.abs(rng.normal(0, 0.5, 3)), rng.uniform(-1, 1)  # LKJ(1) of two is uniform
    correlations = [[1, cor, 0], [cor, 1, 0], [0, 0, 1]]
    effects = rng.multivariate_normal(np.zeros(3), correlations, 6) * sd
    own = (b + effects)[person].T
    values = {"kappa": np.exp(own[0] + own[1] * x), "p_mem": special.expit(own[2])}
    displays = Displays(np.full(len(x), 4), np.empty((len(x), 0)))
    responses = MODELS["mixture2p"].simulate(values, displays, rng)
    trials = Trials.of(displays, responses, pd.DataFrame({"ID": person, "x": x}))
    terms = ("kappa_Intercept", "kappa_x", "p_mem_Intercept")
    truth = {
        **{f"b_{term}": value for term, value in zip(terms, b, strict=True)},
        **{f"sd_ID__{term}": value for term, value in zip(terms, sd, strict=True)},
        "cor_ID__kappa_Intercept__kappa_x": cor,
        "r_ID__kappa[0,x]": effects[0, 1],
    }
    formulas = ["kappa ~ x + (1 + x | ID)", "p_mem ~ 1 + (1|ID)"]
    settings = {"model": "mixture2p", "formulas": formulas, "priors": {"sd": "normal(0, 0.5)"}}
    return trials, settings, truth


def correlated(rng):
    """mixture2p for two groups of 4 people. In each, kappa and p_mem have their own SDs and
    correlation. A factor with three levels has equal priors."""
    person, level = np.arange(8).repeat(45), np.tile([0, 1, 2], 120)
    b, cells = np.array([rng.normal(2), rng.logistic()]), rng.normal(0, 0.5**0.5, 3)
    cells -= cells.mean()  # any two differ by a standard normal
    sd, cor = np.abs(rng.normal(0, 0.7, (2, 2))), rng.uniform(-1, 1, 2)
    effects = np.vstack(
        [
            rng.multivariate_normal([0, 0], [[1, r], [r, 1]], 4) * s
            for r, s in zip(cor, sd, strict=True)
        ]
    )
    own = (b + effects)[person].T
    values = {"kappa": np.exp(own[0] + cells[level]), "p_mem": special.expit(own[1])}
    displays = Displays(np.full(len(level), 4), np.empty((len(level), 0)))
    responses = MODELS["mixture2p"].simulate(values, displays, rng)
    table = pd.DataFrame({"ID": person, "g": person // 4, "cue": np.array([*"abc"])[level]})
    truth = {
        "b_kappa_Intercept": b[0] + cells[0],
        "b_kappa_cuec": cells[2] - cells[0],
        "b_p_mem_Intercept": b[1],
        "r_ID__p_mem[7,Intercept]": effects[7, 1],
    }
    for group in range(2):
        kappa, p_mem = (f"{name}_Intercept:g{group}" for name in values)
        truth |= {f"sd_ID__{kappa}": sd[group, 0], f"sd_ID__{p_mem}": sd[group, 1]}
        truth[f"cor_ID__{kappa}__{p_mem}"] = cor[group]
    formulas = ["kappa ~ cue + (1|p|gr(ID, by = g))", "p_mem ~ 1 + (1|p|gr(ID, by = g))"]
    settings = {"model": "mixture2p", "formulas": formulas, "priors": {"sd": "normal(0, 0.7)"}}
    return Trials.of(displays, responses, table), settings, truth


def ranks(scenario, fits, max_draws=100, **changes):
    """A row per fit: the share of draws below each true value."""
    rng, rows = np.random.default_rng(1), []
    for seed in range(fits):
        trials, settings, truth = scenario(rng)
        options = settings | changes
        draws = imm.fit(trials, method="bayes", seed=seed, max_draws=max_draws, **options).draws
        below = {name: (draws[name] < value).sum() for name, value in truth.items()}
        rows.append({name: (n + rng.random()) / (len(draws) + 1) for name, n in below.items()})
    return pd.DataFrame(rows)


def tests(table):
    """p-values: uniform ranks show no bias, and uniform folded ranks the right width."""
    return pd.DataFrame(
        {
            "p_ranks": stats.kstest(table, "uniform").pvalue,
            "p_folded": stats.kstest(np.abs(2 * table - 1), "uniform").pvalue,
            "in_90%": ((table > 0.05) & (table < 0.95)).mean(),
        }
    )


def passes(table):
    p = tests(table)[["p_ranks", "p_folded"]].to_numpy()
    return p.min() > LEVEL / p.size


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fits", type=int, default=150)
    fits = parser.parse_args().fits
    for scenario in (flat, hierarchical, correlated):
        table = ranks(scenario, fits)
        print(f"{scenario.__name__}, {fits} fits: {'passes' if passes(table) else 'FAILS'}")
        print(tests(table).round(3), flush=True)


if __name__ == "__main__":
    main()
