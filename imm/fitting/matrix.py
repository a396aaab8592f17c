"""Model matrices with R's treatment contrasts and brms's column names."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd

from imm.circular import Floats, Ints
from imm.errors import InputError
from imm.fitting.conditions import levels_of
from imm.fitting.formula import Terms, Variable

MOST_COEFFICIENTS = 200


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    matrix: Floats  # a row per cell, a column per coefficient
    names: tuple[str, ...]
    intercepts: tuple[bool, ...]  # an intercept or a cell under `0 +`, as against an effect

    def take(self, columns: Ints) -> "ModelMatrix":
        names = tuple(self.names[i] for i in columns)
        intercepts = tuple(self.intercepts[i] for i in columns)
        return ModelMatrix(self.matrix[:, columns], names, intercepts)


def is_categorical(variable: Variable, table: pd.DataFrame, set_size_column: str) -> bool:
    numeric = table[variable.column].dtype.kind in "iuf"
    if variable.coding != "as.numeric":
        return bool(variable.coding) or variable.column == set_size_column or not numeric
    if not numeric:
        raise InputError(f"The column {variable.column!r} holds text. Leave out as.numeric().")
    return False


def model_matrix(terms: Terms, table: pd.DataFrame, set_size_column: str) -> ModelMatrix:
    """The columns of these terms, for each row of the table."""
    factors = {v for v in terms.variables if is_categorical(v, table, set_size_column)}
    columns = [("Intercept", np.ones(len(table)), True)] if terms.intercept else []
    earlier: list[set[Variable]] = []
    has_baseline = terms.intercept
    for variables in terms.products:
        parts = []
        for variable in variables:
            rest = set(variables) - {variable}
            contrasts = any(rest <= term for term in earlier) if rest else has_baseline
            parts.append(_columns(variable, table, variable in factors, contrasts))
        check_size(len(columns) + math.prod(map(len, parts)))
        cell_means = not has_baseline and factors.issuperset(variables)
        has_baseline |= cell_means
        earlier.append(set(variables))
        # As in R, the first variable's levels change fastest.
        for chosen in product(*reversed(parts)):
            names, values = zip(*reversed(chosen), strict=True)
            columns.append((":".join(names), reduce(np.multiply, values), cell_means))
    matrix = np.array([column[1] for column in columns]).reshape(-1, len(table)).T
    return ModelMatrix(matrix, _distinct([c[0] for c in columns]), tuple(c[2] for c in columns))


def check_size(coefficients: int) -> None:
    if coefficients > MOST_COEFFICIENTS:
        raise InputError(
            f"The formulas need {coefficients:,} coefficients or more, and the limit is "
            f"{MOST_COEFFICIENTS}. Use fewer terms, or fit the groups separately with by."
        )


def independent_columns(matrix: Floats) -> Ints:
    """The columns that are no combination of earlier ones."""
    kept: list[int] = []
    basis = np.zeros((0, len(matrix)))
    for index, column in enumerate(matrix.T):
        rest = column - basis.T @ (basis @ column)
        rest -= basis.T @ (basis @ rest)
        if np.linalg.norm(rest) > 1e-10 * np.linalg.norm(column):
            kept.append(index)
            basis = np.vstack([basis, rest / np.linalg.norm(rest)])
    return np.array(kept, dtype=np.intp)


def _columns(
    variable: Variable, table: pd.DataFrame, categorical: bool, contrasts: bool
) -> list[tuple[str, Floats]]:
    name = variable.coding + variable.column
    if not categorical:
        return [(as_in_brms(name), table[variable.column].to_numpy(np.float64))]
    codes, levels = levels_of(table, variable.column)
    check_size(len(levels))
    dummies = [(as_in_brms(f"{name}{x}"), 1.0 * (codes == i)) for i, x in enumerate(levels)]
    return dummies[contrasts:]


def as_in_brms(name: str) -> str:
    signs = {"+": "P", "-": "M", "*": "MU", "/": "D", "^": "E", "=": "EQ"}
    return re.sub(r"""[ ()[\],"'?]""", "", name).translate(str.maketrans(signs))


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Levels such as `a b` and `ab` must not share a name."""
    return tuple(f"{n}#{i + 1}" if n in names[:i] else n for i, n in enumerate(names))
