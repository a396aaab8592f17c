"""Simulated experiments, for checks on data that nothing was tuned to."""

import numpy as np
import pandas as pd

from imm.data.trials import Trials
from imm.models.observations import Displays
from imm.models.registry import MODELS


def random_displays(set_size, rng):
    """Random colours, at random places on a circle."""
    shape = len(set_size), set_size.max() - 1
    absent = np.where(np.arange(1, set_size.max()) < set_size[:, None], 0, np.nan)
    colours, distances = rng.uniform(-np.pi, np.pi, shape), rng.uniform(0.3, np.pi, shape)
    return Displays(set_size, colours + absent, distances + absent)


def experiment(model, values, *, people=1, trials=200, set_sizes=(2, 4, 6), seed=0):
    """Trials with an ID column. Each value is a number, or one per person."""
    rng = np.random.default_rng(seed)
    displays = random_displays(np.tile(np.resize(np.array(set_sizes), trials), people), rng)
    person = np.arange(people).repeat(trials)
    per_trial = {name: np.broadcast_to(value, people)[person] for name, value in values.items()}
    responses = MODELS[model].simulate(per_trial, displays, rng)
    return Trials.of(displays, responses, pd.DataFrame({"ID": person}))


def truth(model):
    """One ordinary value for each parameter."""
    return {p.name: p.start if p.example is None else p.example for p in model.parameters}


def random_values(model, people, rng):
    """From poor to very good performance. A share takes its part of what earlier ones leave."""
    values, left = {}, 1
    for p in MODELS[model].parameters:
        if p.plausible and p.fixed is None:
            values[p.name] = np.exp(rng.uniform(*np.log(p.plausible), people))
            if p.link == "share":
                values[p.name] *= left
                left = left - values[p.name]
    return values


def file_columns(displays, responses):
    """The columns that a user's file would have, in radians."""
    columns = {"dev_rad": responses.error} | ({} if responses.rt is None else {"rt": responses.rt})
    for prefix, each in (("col_nt", displays.colours), ("dist_nt", displays.distances)):
        columns |= {f"{prefix}{i + 1}": column for i, column in enumerate(each.T)}
    return columns


def usual_values(model):
    return {p.name: p.start for p in MODELS[model].parameters if p.fixed is None}
