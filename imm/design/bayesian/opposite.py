"""The priors of an angle whose responses gather opposite the target.

The usual prior holds the angle near 0. People near ±π are then more probable as a huge spread
around 0 than as the tight cluster that they are, and their coefficients mean nothing.
"""

from dataclasses import replace

import numpy as np

from imm.data.trials import Trials
from imm.design.conditions import combinations
from imm.design.settings import Settings

WHOLE_CIRCLE = "normal(0, 3)"
_CLEARLY = 4.0  # SDs of a sum of cosines, were the responses uniform


def with_room_for_angles(trials: Trials, settings: Settings) -> Settings:
    """Widen such an angle's priors if it has participant effects. The user's own prevail."""
    wider = {}
    for name, formula in settings.free.items():
        if formula.effects and settings.definition.parameter(name).is_angle:
            splits = (), settings.by, (*settings.by, *formula.terms.columns)
            if any(_some_opposite(trials, list(columns)) for columns in splits):
                wider[name] = WHOLE_CIRCLE
                terms = formula.terms
                if terms.intercept + len(terms.products) > 1:
                    wider[f"effects_{name}"] = WHOLE_CIRCLE
    return replace(settings, priors={**wider, **settings.priors}) if wider else settings


def _some_opposite(trials: Trials, columns: list[str]) -> bool:
    cell = combinations(trials.table, columns)[0]
    towards = np.bincount(cell, np.nan_to_num(np.cos(trials.responses.error)))
    return bool((towards < -_CLEARLY * np.sqrt(np.bincount(cell) / 2)).any())
