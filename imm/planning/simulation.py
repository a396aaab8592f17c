"""Simulated participants, the displays that they see, and their responses."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import combinations
from random import Random
from typing import TypeAlias

import numpy as np
import pandas as pd

from imm.arrays import Floats, Ints
from imm.circular import wrap
from imm.data.trials import Trials
from imm.display import equidistant, widest_spacing
from imm.models.model import Model
from imm.models.observations import Displays
from imm.planning.experiment import CONDITIONS, Experiment

People: TypeAlias = dict[str, Floats]  # true values, by participant and condition

_PLACES = 13  # of the random layout: its closest items are 0.48 radians apart
_SQUARE_DISPLAYS = 500


def draw_people(
    design: Experiment, model: Model, typical: list[Mapping[str, float]], rng: np.random.Generator
) -> People:
    """Participants who vary normally on the link scale around each condition's typical values."""
    spreads = [_spread(design, model, name) for name in model.names]
    noise = rng.standard_normal((design.people, len(model.names) + 1))
    shifts = {
        name: np.repeat(noise[:, [column]] * spreads[column], len(typical), axis=1)
        for column, name in enumerate(model.names)
    }
    if len(typical) > 1 and design.between:
        for name, spread in zip(model.names, spreads, strict=True):
            shifts[name][:, 1] = rng.standard_normal(design.people) * spread
    elif len(typical) > 1:
        # Half goes to each condition, so that both vary alike.
        shifts[next(iter(design.condition_b))] += noise[:, -1:] * design.effect_spread * [-0.5, 0.5]
    centres = {name: np.array([values[name] for values in typical]) for name in model.names}
    people = {
        p.name: centres[p.name] + shifts[p.name]
        if p.link == "identity"
        else centres[p.name] * np.exp(shifts[p.name])
        for p in model.parameters
    }
    for name in (p.name for p in model.parameters if p.link == "logit"):
        people[name] /= 1 - centres[name] + people[name]
    shares = [p.name for p in model.parameters if p.link == "share"]
    rest = np.maximum(1 - sum(centres[name] for name in shares), 0)
    whole = rest + sum(people[name] for name in shares)
    return people | {name: people[name] / whole for name in shares}


def _spread(design: Experiment, model: Model, name: str) -> float:
    if isinstance(design.spread, Mapping):
        return design.spread.get(name, 0.0)
    # One number is a proportion, which says nothing about an angle.
    parameter = model.parameter(name)
    varies = parameter.link != "identity" and name not in design.held
    return design.spread if varies else 0.0


def simulate(
    design: Experiment, model: Model, people: People, trials: int, rng: np.random.Generator
) -> Trials:
    """`trials` in each condition for each of the people, whom the column `person` numbers."""
    count, conditions = next(iter(people.values())).shape
    set_size = np.tile(np.resize(np.array(design.set_sizes, np.intp), trials), count * conditions)
    displays = draw_displays(set_size, rng, str(design.layout), design.spacing)
    values = {name: value.ravel().repeat(trials) for name, value in people.items()}
    table = pd.DataFrame({"person": np.arange(count).repeat(conditions * trials)})
    if conditions > 1:
        table["condition"] = np.tile(np.repeat(CONDITIONS, trials), count)
    return Trials.of(displays, model.simulate(values, displays, rng), table)


def draw_displays(
    set_size: Ints, rng: np.random.Generator, layout: str = "random", spacing: float | None = None
) -> Displays:
    """Colours anywhere on the wheel. Any item is as likely as another to be cued."""
    colours, distances = np.full((2, len(set_size), set_size.max() - 1), np.nan)
    for size in pd.unique(set_size):
        rows = np.flatnonzero(set_size == size)
        colours[rows, : size - 1] = rng.uniform(-np.pi, np.pi, (len(rows), size - 1))
        pool = _distances(layout, spacing, int(size))
        distances[rows, : size - 1] = pool[rng.integers(len(pool), size=len(rows))]
    return Displays(set_size, colours, distances)


@lru_cache(maxsize=32)
def _distances(layout: str, spacing: float | None, size: int) -> Floats:
    """The layout's displays, as a row of non-target distances for each."""
    if layout == "square":
        display, scatter = equidistant(size), Random(0)
        return np.array(
            [display.scattered(scatter).distances()[1:] for _ in range(_SQUARE_DISPLAYS)]
        )
    if layout == "random":
        steps = np.array([*combinations(range(1, _PLACES), size - 1)])
        return np.abs(wrap(steps * widest_spacing(_PLACES)))
    steps = np.array([np.delete(np.arange(size), cued) - cued for cued in range(size)])
    return np.abs(wrap(steps * (spacing or widest_spacing(size))))
