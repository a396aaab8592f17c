"""In the worker: the two data sets that the page offers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imm.app.fit.records import Example, Files
from imm.circular import wrap
from imm.design.analysis import Analysis
from imm.export.spreadsheets import safe_csv
from imm.models.mixtures.interference import rimm
from imm.tutorial import CREDIT, FILE, SETTINGS, WORDS

TRUE_VALUES = {"c": 6.0, "a": 0.3, "s": 1.5, "kappa": 10.0}
_SPREAD = 0.2  # between participants, in log units
_PEOPLE, _SET_SIZES, _TRIALS_A_CELL, _PLACES = 8, (2, 4, 6), 200, 12

FOLDER = Path("/examples")
_ARGUMENTS: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in SETTINGS.items()}
TUTORIAL = Analysis(**_ARGUMENTS)


def simulated() -> tuple[Example, Files]:
    values = ", ".join(f"{name} = {value:g}" for name, value in TRUE_VALUES.items())
    credit = f"rimm drew them from the IMM, for participants who vary around {values}."
    content = safe_csv(_simulated_trials(np.random.default_rng(1)))
    return Example("These trials are simulated.", credit), (("simulated_trials.csv", content),)


def _simulated_trials(rng: np.random.Generator) -> pd.DataFrame:
    person = np.repeat(np.arange(_PEOPLE), len(_SET_SIZES) * _TRIALS_A_CELL)
    set_size = np.resize(_SET_SIZES, len(person))
    count, most = len(person), max(_SET_SIZES)
    absent = np.arange(most) >= set_size[:, None]
    colours = np.where(absent, np.nan, rng.uniform(-np.pi, np.pi, (count, most)))
    places = rng.permuted(np.tile(np.arange(_PLACES), (count, 1)), axis=1)[:, :most]
    apart = np.abs(wrap((places - places[:, :1]) * 2 * np.pi / _PLACES))
    colours[:, 0], distances = 0, np.where(absent, np.nan, apart)
    c, a, s, kappa = (
        value * rng.lognormal(0, _SPREAD, _PEOPLE)[person] for value in TRUE_VALUES.values()
    )
    error = rimm(count, colours, distances, c=c, a=a, s=s, kappa=kappa, rng=rng)
    columns = {"participant": person + 1, "set_size": set_size, "error": error}
    columns |= {f"non_target_{item}": colours[:, item] for item in range(1, most)}
    columns |= {f"distance_{item}": distances[:, item] for item in range(1, most)}
    return pd.DataFrame(columns).round(4)


def tutorial() -> tuple[Example, Files]:
    example = Example("Errors and response times.", CREDIT, WORDS, TUTORIAL)
    return example, ((FILE, (FOLDER / FILE).read_bytes()),)
