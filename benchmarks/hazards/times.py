"""Diffusion fits of trials with contaminants or a deadline, through the default path.

Each hazard returns a row per parameter. `bias` is the mean estimate's relative error, or its
absolute error where the truth is 0. `false_alarms` is the share of fits of uncontaminated trials
that warn of contaminants. `warned` is that share whatever the trials, and `silent_misses` the share
whose interval misses the truth with no such warning.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import imm
from benchmarks.hazards.rows import row
from imm.models.observations import Displays
from imm.results.contamination import WARNINGS

Rows = list[dict[str, Any]]
Spoil = Callable[[pd.DataFrame, np.random.Generator], None]

PROCESS = {"threshold": 1.5, "ndt": 0.3, "drift": 2.5, "drift_angle": 0.0}
WEIGHTS = {"cdm": {}, "cdm_mixture": {"p_guess": 0.2}, "imm_cdm": {"c": 5.0, "a": 0.6, "s": 2.0}}
TRIALS = 400


def experiment(model: str, truth: dict[str, float], rng: np.random.Generator) -> pd.DataFrame:
    """One person's trials, at set size 4."""
    colours, distances = rng.uniform(-np.pi, np.pi, (TRIALS, 3)), rng.uniform(0.2, 3, (TRIALS, 3))
    displays = Displays(np.full(TRIALS, 4), colours, distances)
    responses = imm.MODELS[model].simulate(truth, displays, rng)
    table = pd.DataFrame({"error": responses.error, "rt": responses.rt, "set_size": 4})
    table[["nt1", "nt2", "nt3"]], table[["d1", "d2", "d3"]] = colours, distances
    return table


def _contaminate(
    share: float, times: tuple[float, float] | None, table: pd.DataFrame, rng: np.random.Generator
) -> None:
    count = round(share * len(table))
    low, high = times or (table.rt.min(), table.rt.max())
    table.loc[: count - 1, "rt"] = rng.uniform(low, high, count)
    table.loc[: count - 1, "error"] = rng.uniform(-np.pi, np.pi, count)


def _rows(
    hazard: str,
    runs: int,
    seed: int,
    model: str,
    method: str,
    spoil: Spoil | None = None,
    limit: float | None = None,
    formulas: str | None = None,
    **changes: float,
) -> Rows:
    rng, truth = np.random.default_rng(seed), PROCESS | WEIGHTS[model] | changes
    tables = [experiment(model, truth, rng).assign(run=run) for run in range(runs)]
    for table in tables:
        if spoil:
            spoil(table, rng)
        if limit:
            table.loc[table.rt > limit, ["rt", "error"]] = np.nan
    trials = imm.read(
        pd.concat(tables),
        non_targets=["nt1", "nt2", "nt3"],
        distances=["d1", "d2", "d3"],
        unit="radians",
        period=360,
        frame="target",
        **({"deadline": limit} if limit else {}),
    )
    fits = imm.fit(trials, model, formulas, by="run", method=method, seed=seed).fits
    warned = np.array([any(text in WARNINGS for text in fit.warnings[:1]) for fit in fits])
    rows = []
    for name, value in truth.items():
        found = [fit.estimates[name] for fit in fits]
        covered = np.array([each.lower <= value <= each.upper for each in found])
        bias = (np.mean([each.estimate for each in found]) - value) / (value or 1)
        alarms = np.nan if spoil else warned.mean()
        more = {"warned": warned.mean(), "silent_misses": (~covered & ~warned).mean()}
        rows.append(row(hazard, model, method, name, bias, covered.mean(), alarms, **more))
    return rows


def clean_times(runs: int, seed: int, model: str = "cdm_mixture", method: str = "ml") -> Rows:
    """No contaminants, and few guesses for the contaminants' share to take."""
    few = {"p_guess": 0.05} if model == "cdm_mixture" else {}
    return _rows("clean times", runs, seed, model, method, None, None, None, **few)


def fast_guesses(
    runs: int,
    seed: int,
    model: str = "cdm_mixture",
    method: str = "ml",
    share: float = 0.05,
    times: tuple[float, float] = (0.1, 0.3),
) -> Rows:
    """Random responses at times that are uniform between two limits."""
    spoil = partial(_contaminate, share, times)
    return _rows(f"{share:.0%} fast guesses", runs, seed, model, method, spoil)


def uniform_contaminants(
    runs: int,
    seed: int,
    model: str = "cdm_mixture",
    method: str = "ml",
    times: tuple[float, float] | None = None,
    formulas: str | None = None,
) -> Rows:
    """One response in ten is random, at any time between two limits or in the observed range."""
    spoil = partial(_contaminate, 0.1, times)
    return _rows("10% uniform contaminants", runs, seed, model, method, spoil, None, formulas)


def deadline(
    runs: int, seed: int, model: str = "cdm_mixture", method: str = "ml", limit: float = 3.0
) -> Rows:
    """Trials that are slower than the limit have neither a response nor a time."""
    return _rows(f"deadline of {limit:g} s", runs, seed, model, method, None, limit)


HAZARDS = (clean_times, fast_guesses, uniform_contaminants, deadline)
