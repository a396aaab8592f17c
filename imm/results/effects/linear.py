"""The linear model behind every test, and its F statistic.

A term's coefficients c have a covariance V, which is a sum of parts V_s, one for each group of
people, estimated with v_s degrees of freedom. The statistic is

    F = c'c / trace(V)    (Brunner, Dette & Munk 1997).

With equal groups this is the F of the usual analysis of variance, and for two groups it is the
square of Welch's t. It assumes neither equal variances nor sphericity: its degrees of freedom are

    df1 = h(V, v),    df2 = trace(V)^2 / sum of trace(V_s)^2 / (v_s h(V_s, v_s)),

where h is Huynh and Feldt's estimate of trace(V)^2 / trace(V^2), and v is Satterthwaite's number.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imm.arrays import Floats, Ints
from imm.design.conditions import Cell
from imm.results.effects.layout import Layout, Predictor, Term

_ROUNDING = 1e-13
_LEAST_DF = 0.5  # of a group that has a variance of its own


class Part(NamedTuple):
    covariance: Floats
    df: float


class FTest(NamedTuple):
    F: float
    df1: float
    df2: float

    @property
    def p(self) -> float:
        # Slow to load in the browser, and fits without conditions need none of scipy.
        from scipy.special import fdtrc

        return float(fdtrc(self.df1, self.df2, self.F))


class Combination(NamedTuple):
    """A weighted sum of the coefficients."""

    value: float
    se: float
    df: float

    @property
    def t(self) -> float:
        return self.value / self.se


@dataclass(frozen=True)
class Linear:
    """There is a coefficient for each column of `between` and, within that, of `within`."""

    between: Layout
    within: Layout
    coefficients: Floats
    parts: Sequence[Part]
    unscaled: Floats | None = None  # the inverse of X'X, if people are the rows of X

    @classmethod
    def over_people(
        cls, between: Layout, people: Sequence[Cell], within: Layout, own: Floats
    ) -> "Linear":
        """`own` has each person's coefficients of `within`, and `people` their groups."""
        matrix = between.matrix(people)
        weights = np.linalg.pinv(matrix)
        coefficients = weights @ own
        residuals, room = own - matrix @ coefficients, 1 - np.einsum("ij,ji->i", matrix, weights)
        factors = [each.column for each in between.predictors if each.levels]
        keys = [tuple(person[column] for column in factors) for person in people]
        group = np.array([*map(list(dict.fromkeys(keys)).index, keys)])
        if np.bincount(group, room).min() < _LEAST_DF:
            group[:] = 0
        parts = []
        for rows in (group == each for each in np.unique(group)):
            df = room[rows].sum()
            spread = residuals[rows].T @ residuals[rows] / df
            parts.append(Part(np.kron(weights[:, rows] @ weights[:, rows].T, spread), df))
        return cls(between, within, coefficients.ravel(), parts, weights @ weights.T)

    @classmethod
    def by_jackknife(
        cls, layout: Layout, cells: Sequence[Cell], values: Floats, changes: Floats, group: Ints
    ) -> "Linear":
        """`changes` has a row for each refit without some people, who belong to `group`."""
        weights = np.linalg.pinv(layout.matrix(cells))
        moved = [changes[group == each] @ weights.T for each in np.unique(group)]
        parts = [Part(each.T @ each * (1 - 1 / len(each)), len(each) - 1) for each in moved]
        return cls(Layout(), layout, weights @ values, parts)

    @cached_property
    def terms(self) -> dict[Term, Ints]:
        """The coefficients of each main effect and interaction, the simplest first."""
        found = {
            outer + inner: (rows[:, None] * self.within.size + columns).ravel()
            for outer, rows in self.between.columns.items()
            for inner, columns in self.within.columns.items()
        }
        return {term: found[term] for term in sorted(found, key=len) if term}

    def row(self, cell: Cell, slope: Predictor | None = None) -> Floats:
        return np.outer(self.between.row(cell, slope), self.within.row(cell, slope)).ravel()

    def dimensions(self, term: Term) -> int:
        """How many contrasts of a person's own values the term has."""
        return len(self.within.columns[tuple(p for p in term if p in self.within.predictors)])

    def test(self, term: Term) -> FTest:
        places, own = self.terms[term], self.dimensions(term)
        parts = [Part(each[np.ix_(places, places)], df) for each, df in self.parts]
        parts = [each for each in parts if np.trace(each.covariance) > 0] or parts
        traces = np.array([np.trace(each.covariance) for each in parts]).clip(1e-100)
        dfs, shares = np.array([each.df for each in parts]), traces / traces.sum()
        whole = Part(np.sum([each.covariance for each in parts], 0), 1 / (shares**2 / dfs).sum())
        df2 = 1 / (shares**2 / dfs / [_huynh_feldt(each, own) for each in parts]).sum()
        size = float(np.square(self.coefficients[places]).sum())
        is_nil = max(size, traces.sum()) < _ROUNDING**2
        return FTest(0 if is_nil else size / traces.sum(), _huynh_feldt(whole, len(places)), df2)

    def combine(self, weights: Floats) -> Combination:
        variances = np.array([weights @ each @ weights for each, _ in self.parts]).clip(1e-100)
        shares = variances / variances.sum()
        df = 1 / (shares**2 / [each.df for each in self.parts]).sum()
        value = float(weights @ self.coefficients)
        return Combination(value * (abs(value) > _ROUNDING), float(variances.sum() ** 0.5), df)


def _huynh_feldt(part: Part, most: int) -> float:
    """The number of equal, independent variances that would behave like these."""
    size = np.trace(part.covariance)
    if size <= 0:
        return most
    seen = 1 / np.square(part.covariance / size).sum()
    unbiased = ((part.df + 1) * seen - 2) / max(part.df - seen, 1e-9)
    return float(np.clip(unbiased, 1, most))
