"""Bayes factors, reliabilities and correlations as tidy tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from imm.design.conditions import Cell, name_in
from imm.models.model import Model
from imm.results.estimate import Fit
from imm.results.evidence import BayesFactor
from imm.results.frames import frame
from imm.results.individual import Individual
from imm.results.measurement import measured
from imm.results.posterior_frames import posterior_in
from imm.results.traits import Traits

_STRENGTHS = {100: "extreme", 30: "very strong", 10: "strong", 3: "moderate"}  # Jeffreys's steps
_IMPRECISE = 0.25  # an error of log BF10
_LARGEST_LOG = 700.0


def bayes_tests(fits: Sequence[Fit]) -> pd.DataFrame:
    rows = [(fit.group, _test(fit, x)) for fit in fits for x in posterior_in(fit).bayes_factors]
    return frame(rows) if rows else pd.DataFrame(columns=["parameter", "term", "bf10"])


def _test(fit: Fit, each: BayesFactor) -> dict[str, object]:
    bf10, half, double = np.exp(np.minimum([each.log, *each.at_widths], _LARGEST_LOG)).tolist()
    notes = {
        "did not converge": not fit.converged,
        "too few draws": np.isnan(bf10),
        "imprecise": each.error > _IMPRECISE,
        "depends on the first level": each.has_baseline,
    }
    return {
        "parameter": each.parameter,
        "term": each.term,
        "bf10": bf10,
        "is_bound": each.is_bound,
        "log_error": each.error,
        "bf10_half_width": half,
        "bf10_double_width": double,
        "evidence": evidence_in_words(bf10, each.is_bound),
        "contrasts": each.contrasts,
        "prior": each.prior,
        "note": ", ".join(note for note, applies in notes.items() if applies),
    }


def evidence_in_words(bf10: float, is_bound: bool) -> str:
    """A lower bound can speak for an effect, but never against one."""
    if np.isnan(bf10) or (is_bound and bf10 < min(_STRENGTHS)):
        return "not resolved"
    for step, strength in _STRENGTHS.items():
        if bf10 >= step:
            return "at least " * (is_bound and step < max(_STRENGTHS)) + f"{strength} for an effect"
        if bf10 <= 1 / step:
            return f"{strength} for no effect"
    return "inconclusive"


def individual_differences(
    fits: Sequence[Fit], model: Model, person: str | None, traits: Traits
) -> list[tuple[Cell, Individual]]:
    """Each with its fit's group, if the people were fitted together."""
    if fits[0].person_column or not person:
        return [(f.group, each) for f in fits if f.posterior for each in f.posterior.individual]
    return [({}, each) for each in measured(fits, model, person, traits)]


def reliabilities(found: Sequence[tuple[Cell, Individual]]) -> pd.DataFrame:
    return _frame([row for row in found if not row[1].score], "reliability", ())


def correlations(found: Sequence[tuple[Cell, Individual]]) -> pd.DataFrame:
    return _frame([row for row in found if row[1].score], "correlation", ("score", "observed"))


def _frame(
    found: Sequence[tuple[Cell, Individual]], what: str, more: Sequence[str]
) -> pd.DataFrame:
    keys = {"parameter": "parameter", **{key: key for key in more[:1]}, what: "estimate"}
    keys |= {key: key for key in ("lower", "upper", *more[1:], "people", "left_out")}
    rows = [
        (
            group,
            {"name": name_in(each.parameter, each.cell)}
            | {column: getattr(each, key) for column, key in keys.items()},
        )
        for group, each in found
    ]
    return frame(rows) if rows else pd.DataFrame(columns=["name", *keys])
