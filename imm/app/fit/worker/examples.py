"""In the worker: the two data sets that the page offers."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from imm.app.fit.records import Example, Files
from imm.design.analysis import Analysis
from imm.export.spreadsheets import safe_csv
from imm.models.mixtures.interference import Imm
from imm.planning.simulation import draw_displays
from imm.tutorial import CREDIT, FILE, SETTINGS, WORDS

TRUE_VALUES = {"c": 6.0, "a": 0.3, "s": 1.5, "kappa": 10.0}
_SPREAD = 0.2  # between participants, in log units
_PEOPLE, _SET_SIZES, _TRIALS_A_CELL = 8, (2, 4, 6), 200

FOLDER = Path("/examples")
_ARGUMENTS: dict[str, Any] = {k: tuple(v) if type(v) is list else v for k, v in SETTINGS.items()}
TUTORIAL = Analysis(**_ARGUMENTS)


def simulated() -> tuple[Example, Files]:
    values = ", ".join(f"{name} = {value:g}" for name, value in TRUE_VALUES.items())
    credit = f"They come from the IMM, for participants who vary around {values}."
    content = safe_csv(_simulated_trials(np.random.default_rng(2)))
    return Example("These trials are simulated.", credit), (("simulated_trials.csv", content),)


def _simulated_trials(rng: np.random.Generator) -> pd.DataFrame:
    person = np.repeat(np.arange(_PEOPLE), len(_SET_SIZES) * _TRIALS_A_CELL)
    set_size = np.resize(_SET_SIZES, len(person))
    displays = draw_displays(set_size, rng)
    values = {
        name: x * rng.lognormal(0, _SPREAD, _PEOPLE)[person] for name, x in TRUE_VALUES.items()
    }
    error = Imm().simulate(values, displays, rng).error
    columns = {"participant": person + 1, "set_size": set_size, "error": error}
    for name, items in (("non_target", displays.colours), ("distance", displays.distances)):
        columns |= {f"{name}_{item}": each for item, each in enumerate(np.asarray(items).T, 1)}
    return pd.DataFrame(columns).round(4)


def tutorial() -> tuple[Example, Files]:
    example = Example("Errors and response times.", CREDIT, WORDS, TUTORIAL)
    return example, ((FILE, (FOLDER / FILE).read_bytes()),)
