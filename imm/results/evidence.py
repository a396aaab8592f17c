"""The Bayes factors and the marginal likelihood that a posterior keeps. Logs are natural ones."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

WIDTHS = (0.5, 2.0)  # of the term's prior, against that in force


@dataclass(frozen=True)
class BayesFactor:
    """For a term against its absence. NaN if there are too few draws."""

    parameter: str
    term: str
    contrasts: int
    prior: str
    has_baseline: bool  # the user's priors or participant effects single out a level
    log: float = math.nan
    error: float = math.nan  # the Monte Carlo SE of `log`
    is_bound: bool = False  # it is at least this
    at_widths: tuple[float, ...] = (math.nan,) * len(WIDTHS)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "BayesFactor":
        narrow, wide = map(saved_number, saved["at_widths"])
        return cls(
            str(saved["parameter"]),
            str(saved["term"]),
            int(saved["contrasts"]),
            str(saved["prior"]),
            bool(saved["has_baseline"]),
            saved_number(saved["log"]),
            saved_number(saved["error"]),
            bool(saved["is_bound"]),
            (narrow, wide),
        )


@dataclass(frozen=True)
class MarginalLikelihood:
    log: float
    error: float  # its Monte Carlo SE

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "MarginalLikelihood":
        return cls(saved_number(saved["log"]), saved_number(saved["error"]))


def saved_number(saved: float | None) -> float:
    return math.nan if saved is None else float(saved)
