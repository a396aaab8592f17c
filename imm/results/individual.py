"""How reliably people differ in a parameter, and how that goes with an outside score.

Both are of log values for a parameter with a log link. A probability is taken as log-odds in a
hierarchical fit, and as it is in fits by person, whose estimates can be 0 or 1.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from imm.arrays import Floats
from imm.design.conditions import Cell
from imm.results.evidence import saved_number

FEWEST_PEOPLE = 5


@dataclass(frozen=True)
class Individual:
    """A correlation with a `score`, or without one a reliability, with its 95% interval."""

    parameter: str
    cell: Cell
    score: str
    people: int
    estimate: float = math.nan
    lower: float = math.nan
    upper: float = math.nan
    observed: float = math.nan  # the plain correlation of the people's estimates
    left_out: int = 0  # people whose estimate has no limit

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Individual":
        cell = {c: x if isinstance(x, int | float) else str(x) for c, x in saved["cell"].items()}
        estimate, lower, upper, observed = (
            saved_number(saved[key]) for key in ("estimate", "lower", "upper", "observed")
        )
        named = str(saved["parameter"]), cell, str(saved["score"]), int(saved["people"])
        return cls(*named, estimate, lower, upper, observed)


def median_and_interval(draws: Floats) -> tuple[float, float, float]:
    median, lower, upper = np.quantile(draws, [0.5, 0.025, 0.975]).tolist()
    return median, lower, upper


def pearson(values: Floats, score: Floats) -> Floats:
    """The correlation of each row of `values` with the score."""
    values, score = values - values.mean(-1, keepdims=True), score - score.mean()
    lengths = np.linalg.norm(values, axis=-1) * np.linalg.norm(score)
    return np.asarray(values @ score / np.maximum(lengths, 1e-300))
