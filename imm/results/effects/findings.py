"""Tests, marginal means and contrasts as tidy tables."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Floats
from imm.circular import wrap
from imm.design.conditions import Cell, label, name_in
from imm.results.effects import sizes
from imm.results.effects.gather import Analysed
from imm.results.effects.layout import Pair, Term, cells_of, families, term_name
from imm.results.effects.linear import Combination, Linear
from imm.results.effects.scales import is_logged, is_probability
from imm.results.frames import Row, frame

ALPHA = 0.05
_ENDS, _D = ("estimate", "lower", "upper"), ("d", "d_lower", "d_upper")
_RATIO, _ETA = ("ratio", "ratio_lower", "ratio_upper"), ("eta_squared", "eta_lower", "eta_upper")
TESTS = (
    *("parameter", "term", "F", "df1", "df2", "p", "t", "contrast", *_ENDS, *_D, *_ETA),
    *("people", "flagged", "left_out", "scale", "exploratory", "note"),
)
MEANS = ("parameter", "term", "level", *_ENDS, "scale", "exploratory")
CONTRASTS = (
    *("name", "parameter", "term", "first", "second", "at", *_ENDS, *_RATIO),
    *("t", "df", "p", "p_uncorrected", *_D, "scale", "exploratory"),
)


class Findings:
    """Tests of effects over participants, as `Result.test` gives them.

    Attributes
    ----------
    analyses : sequence
        The linear model of each parameter.
    tests, means, contrasts : DataFrame
        As those of a `Result`.
    """

    def __init__(self, analyses: Iterable[Analysed]) -> None:
        self.analyses = list(analyses)

    def __repr__(self) -> str:
        return repr(self.tests)

    def _testable(self) -> Iterator[tuple[Analysed, Linear, Term]]:
        for each in self.analyses:
            if linear := each.linear:
                yield from ((each, linear, term) for term in each.terms if term in linear.terms)

    @cached_property
    def tests(self) -> pd.DataFrame:
        rows = [
            _about(each, term)
            | {"people": each.people, "flagged": each.flagged, "left_out": each.left_out}
            | _test(each, term)
            for each in self.analyses
            for term in each.terms
        ]
        return pd.DataFrame(rows, columns=list(TESTS))

    @cached_property
    def means(self) -> pd.DataFrame:
        rows: list[Row] = []
        for each, linear, term in self._testable():
            for cell in cells_of(term):
                row = _about(each, term) | {"level": label(cell)} | _mean(each, linear, cell)
                rows.append((cell, {key: row[key] for key in MEANS}))
        return frame(rows) if rows else pd.DataFrame(columns=list(MEANS))

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        rows = []
        for each, linear, term in self._testable():
            for family in families(term):
                found = [_contrast(each, linear, pair, len(family)) for pair in family]
                corrected = holm(np.array([row["p_uncorrected"] for row in found]))
                rows += [
                    _about(each, term) | row | {"p": p}
                    for row, p in zip(found, corrected, strict=True)
                ]
        return pd.DataFrame(rows, columns=list(CONTRASTS))


def holm(p: Floats) -> Floats:
    order = np.argsort(p)
    stepped = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.asarray(np.minimum(stepped, 1)[np.argsort(order)])


def pair_names(parameter: str, pair: Pair) -> dict[str, str]:
    first, second = (name_in(parameter, {**each, **pair.at}) for each in (pair.first, pair.second))
    column = pair.predictor.written
    return {
        "name": f"{second} - {first}" if pair.first else f"{first} per unit of {column}",
        "first": label(pair.first),
        "second": label(pair.second),
        "at": label(pair.at),
    }


def _about(each: Analysed, term: Term) -> dict[str, Any]:
    return {
        "parameter": each.quantity.name,
        "term": term_name(term),
        "scale": "log" if is_logged(each.quantity) else "natural",
        "exploratory": each.exploratory,
    }


def _test(each: Analysed, term: Term) -> dict[str, Any]:
    linear = each.linear
    if linear is None or term not in linear.terms:
        return {"contrast": "", "note": each.obstacle}
    test, places = linear.test(term), linear.terms[term]
    odds = test.df1 / test.df2
    if linear.unscaled is not None:
        odds = len(places) / linear.dimensions(term) / sum(part.df for part in linear.parts)
    row = test._asdict() | {"p": test.p, "contrast": "", "note": ""}
    row |= dict(zip(_ETA, sizes.eta_squared(test, odds), strict=True))
    if len(places) == 1:
        row["t"] = math.copysign(test.F**0.5, linear.coefficients[places[0]])
        if len(term) == 1:
            ((pair,),) = families(term)
            contrast = _contrast(each, linear, pair, 1)
            levels = [*pair.second.values(), *pair.first.values()]
            row |= {key: contrast.get(key, math.nan) for key in (*_ENDS, *_D)}
            row["contrast"] = " - ".join(map(str, levels)) or f"slope in {pair.predictor.written}"
    return row


def _ends(found: Combination, family: int = 1) -> Floats:
    """The value and its interval, which by Bonferroni's rule holds for a whole family at once."""
    from scipy.special import stdtrit

    half = float(stdtrit(found.df, 1 - ALPHA / 2 / family)) * found.se
    return np.array([found.value, found.value - half, found.value + half])


@np.errstate(over="ignore")
def _mean(each: Analysed, linear: Linear, cell: Cell) -> dict[str, Any]:
    ends = _ends(linear.combine(linear.row(cell)))
    if each.quantity.is_angle:
        ends += wrap(ends[0]) - ends[0]
    ends = np.exp(ends) if is_logged(each.quantity) else ends.clip(*each.quantity.valid)
    return dict(zip(_ENDS, ends.tolist(), strict=True))


@np.errstate(over="ignore", invalid="ignore")
def _contrast(each: Analysed, linear: Linear, pair: Pair, family: int) -> dict[str, Any]:
    from scipy.special import stdtr

    first, second = ({**levels, **pair.at} for levels in (pair.first, pair.second))
    low, high = linear.row(first), linear.row(second)
    found = linear.combine(high - low if pair.first else linear.row(first, pair.predictor))
    ends = _ends(found, family)
    row: dict[str, Any] = pair_names(each.quantity.name, pair)
    row |= {"t": found.t, "df": found.df, "p_uncorrected": 2 * stdtr(found.df, -abs(found.t))}
    if is_logged(each.quantity):
        row |= dict(zip(_RATIO, np.exp(ends).tolist(), strict=True))
        change = 2 * np.sinh(ends / 2) if pair.first else ends
        ends = _product(change, np.exp(_ends(linear.combine((low + high) / 2), family)))
    elif is_probability(each.quantity) and pair.first:
        ends = ends.clip(-1, 1)
    if pair.first and linear.unscaled is not None:
        people = linear.between.row(second)
        if pair.predictor in linear.between.predictors:
            people = people - linear.between.row(first)
        per_t = float(people @ linear.unscaled @ people) ** 0.5
        row |= dict(zip(_D, sizes.cohens_d(found, per_t), strict=True))
    return row | dict(zip(_ENDS, ends.tolist(), strict=True))


def _product(change: Floats, level: Floats) -> Floats:
    """A relative change times the level at which it happens, each with its interval.

    The two errors add in squares, so the result excludes 0 about when the change does.
    """
    value = change[0] * level[0]
    ends = [value]
    for side, end in ((-1, change[1]), (1, change[2])):
        moved = level[2 if side * end > 0 else 1] - level[0]
        ends.append(value + side * np.hypot(end * level[0] - value, end * moved))
    return np.array(ends)
