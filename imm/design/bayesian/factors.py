"""Factors coded so that no level is special (Rouder et al. 2012).

A factor's columns are orthonormal contrasts over √2. Under independent normal priors on them, the
difference between any two levels has that same prior, and so has any difference of differences in
an interaction. A main effect is the mean over the other factors' levels, at the numeric
predictors' means.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import helmert

from imm.arrays import Floats, Ints
from imm.design.bayesian.centring import cell_weights
from imm.design.cell_design import Design
from imm.design.conditions import levels_of
from imm.design.formula import Terms, Variable
from imm.design.model_matrix import contrasted_factors, is_categorical

_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """A main effect or interaction is absent where `contrasts @ coefficients` is zero."""

    parameter: str
    variables: tuple[Variable, ...]
    contrasts: Floats


class FactorCoding:
    """One parameter's formula, over the cells in which it is estimated."""

    def __init__(self, design: Design, parameter: str, set_size_column: str) -> None:
        self._design, self._parameter = design, parameter
        self._terms = design.settings.free[parameter].terms
        weights = cell_weights(design, parameter)
        self._estimated, self._weights = weights > 0, weights[weights > 0]
        self._matrix = design.matrices[parameter].matrix[self._estimated]
        self._factors = {
            v for v in self._terms.variables if is_categorical(v, design.table, set_size_column)
        }

    def equal_priors(self, centring: Floats) -> tuple[Floats, list[Ints]] | None:
        """The change from such contrasts to the user's coefficients, and each term's columns.

        None if the formula has no baseline level to begin with.
        """
        terms = self._terms
        contrasted = contrasted_factors(terms, self._factors)
        basis = _Basis(self._matrix @ centring)
        blocks = [basis.add(np.ones((len(self._matrix), 1)))] if terms.intercept else []
        has_baseline = any(contrasted)
        for product, own in zip(terms.products, contrasted, strict=True):
            columns = self._columns(product, own, basis)
            if columns is None:
                return None
            if not own and basis.new_directions(columns).shape[1] < columns.shape[1]:
                # `1 + a:b` has a cell too many. What is left of its cells are contrasts.
                columns, has_baseline = columns / np.sqrt(2), True
            blocks.append(basis.add(columns))
        if not (has_baseline and basis.is_complete):
            return None
        return centring @ basis.in_given_columns(), blocks

    def hypotheses(self, change: Floats) -> list[Hypothesis]:
        """Every main effect and interaction in the formula, as in `0 + a:b` those of a and b too.

        The contrasts are of the coefficients of the columns `matrix @ change`.
        """
        order = self._terms.variables
        products = [sorted(product, key=order.index) for product in self._terms.products]
        parts = (c for p in products for size in range(len(p) + 1) for c in combinations(p, size))
        basis, places = _Basis(self._matrix @ change), {}
        for part in sorted(dict.fromkeys(parts), key=len):
            if (columns := self._columns(part, self._factors, basis)) is not None:
                places[part] = basis.add(columns)
        if not basis.is_complete:
            return []
        contrasts = np.asarray(np.linalg.inv(basis.in_given_columns()), np.float64)
        return [
            Hypothesis(self._parameter, part, contrasts[rows])
            for part, rows in places.items()
            if part and rows.size
        ]

    def _columns(
        self, product: Sequence[Variable], contrasted: Collection[Variable], basis: "_Basis"
    ) -> Floats | None:
        """Numeric predictors are centred, unless that would make another model."""
        for centred in (True, False):
            columns = np.ones((len(self._matrix), 1))
            for variable in product:
                own = self._coded(variable, variable in contrasted, centred)
                columns = (columns[:, None] * own[..., None]).reshape(len(own), -1)
            if basis.can_hold(columns):
                return columns
        return None

    def _coded(self, variable: Variable, contrasted: bool, centred: bool) -> Floats:
        if variable not in self._factors:
            values = self._design.matrix(Terms(False, ((variable,),))).matrix[self._estimated]
            return np.asarray(values - centred * (self._weights @ values))
        codes, levels = levels_of(self._design.table[self._estimated], variable.column)
        coding = -helmert(len(levels)).T / np.sqrt(2) if contrasted else np.eye(len(levels))
        return np.asarray(coding[codes])


class _Basis:
    """Another basis for the span of some given columns, built term by term."""

    def __init__(self, given: Floats) -> None:
        self._span, self._triangle = np.linalg.qr(given)
        self._columns = np.empty((len(given), 0))

    @property
    def is_complete(self) -> bool:
        return self._columns.shape == self._span.shape

    def can_hold(self, columns: Floats) -> bool:
        outside = columns - self._span @ (self._span.T @ columns)
        return bool(np.linalg.norm(outside) <= _ROUNDING * np.linalg.norm(columns))

    def new_directions(self, columns: Floats) -> Floats:
        """Orthonormal combinations of the columns: all but those that earlier terms stand for."""
        earlier = np.linalg.qr(self._columns)[0]
        rest = columns - earlier @ (earlier.T @ columns)
        _, sizes, directions = np.linalg.svd(rest, full_matrices=False)
        new = sizes > _ROUNDING * np.linalg.norm(columns)
        return np.eye(new.sum()) if new.sum() == columns.shape[1] else directions[new].T

    def add(self, columns: Floats) -> Ints:
        first = self._columns.shape[1]
        self._columns = np.hstack([self._columns, columns @ self.new_directions(columns)])
        return np.arange(first, self._columns.shape[1])

    def in_given_columns(self) -> Floats:
        return np.asarray(np.linalg.solve(self._triangle, self._span.T @ self._columns), float)
