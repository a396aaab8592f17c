"""Model matrices with R's treatment contrasts and brms's column names."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats, Ints
from imm.design import transforms
from imm.design.conditions import Cell, Level, combinations, levels_of
from imm.design.formula import FACTORS, Terms, Variable
from imm.errors import InputError

MOST_COEFFICIENTS = 200
_MOST_BASELINES = 24  # that are tried


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    matrix: Floats  # a row per cell, a column per coefficient
    names: tuple[str, ...]
    intercepts: tuple[bool, ...]  # an intercept or a cell under `0 +`, as against an effect
    baselines: tuple[Cell, ...]  # the levels that each is a difference from, or a slope at

    def take(self, columns: Ints) -> "ModelMatrix":
        names = tuple(self.names[i] for i in columns)
        intercepts = tuple(self.intercepts[i] for i in columns)
        baselines = tuple(self.baselines[i] for i in columns)
        return ModelMatrix(self.matrix[:, columns], names, intercepts, baselines)


def is_categorical(variable: Variable, table: pd.DataFrame, set_size_column: str) -> bool:
    numeric = table[variable.column].dtype.kind in "iuf"
    if variable.coding in ("", *FACTORS):
        return bool(variable.coding) or variable.column == set_size_column or not numeric
    if not numeric:
        raise InputError(
            f"The column {variable.column!r} holds text. Leave out {variable.coding}()."
        )
    return False


def model_matrix(
    terms: Terms, table: pd.DataFrame, set_size_column: str, baseline: Cell | None = None
) -> ModelMatrix:
    """The columns of these terms, for each row of the table. R's baseline is each first level."""
    factors = {v for v in terms.variables if is_categorical(v, table, set_size_column)}
    base = baseline or {v.column: levels_of(table, v.column)[1][0] for v in factors}
    columns: list[tuple[str, Floats, bool, Cell]] = []
    if terms.intercept:
        columns.append(("Intercept", np.ones(len(table)), True, {}))
    contrasted, has_baseline = contrasted_factors(terms, factors), terms.intercept
    for variables, own in zip(terms.products, contrasted, strict=True):
        parts = [
            _columns(v, table, v in factors, base[v.column] if v in own else None)
            for v in variables
        ]
        check_size(len(columns) + math.prod(map(len, parts)))
        cell_means = not has_baseline and factors.issuperset(variables)
        # Beside an interaction, an effect is the one at the other factor's baseline.
        wider = [c for t, c in zip(terms.products, contrasted, strict=True) if {*t} > {*variables}]
        against = own.union(*(each - set(variables) for each in wider))
        redundant = None
        if baseline and has_baseline and not own and factors.issuperset(variables):
            # `1 + a:b` has a column for every cell, which is one too many.
            against |= set(variables)
            at = (as_in_brms(f"{v.coding}{v.column}{base[v.column]}") for v in variables)
            redundant = ":".join(at)
        has_baseline |= cell_means
        levels = {v.column: base[v.column] for v in terms.variables if v in against}
        # As in R, the first variable's levels change fastest.
        for chosen in product(*reversed(parts)):
            names, values = zip(*reversed(chosen), strict=True)
            if (name := ":".join(names)) != redundant:
                columns.append((name, reduce(np.multiply, values), cell_means, levels))
    return ModelMatrix(
        np.array([column[1] for column in columns]).reshape(-1, len(table)).T,
        _distinct([column[0] for column in columns]),
        tuple(column[2] for column in columns),
        tuple(column[3] for column in columns),
    )


def estimable_matrix(
    terms: Terms, table: pd.DataFrame, set_size_column: str, estimated: Flags
) -> tuple[ModelMatrix, list[str]]:
    """The columns that the `estimated` rows inform, and the names of those that they confound.

    The baseline is each factor's first level among those rows. If an interaction lacks that
    combination, it is the first one that leaves every coefficient its usual meaning.
    """
    factors = [v.column for v in terms.variables if is_categorical(v, table, set_size_column)]
    baselines: list[Cell] = [{}]
    if factors and estimated.any():
        present = table[estimated]
        baselines = [{column: levels_of(present, column)[1][0] for column in factors}]
        baselines += combinations(present, factors)[1][:_MOST_BASELINES]
    tried = []
    for baseline in baselines:
        full = model_matrix(terms, table, set_size_column, baseline)
        kept = independent_columns(full.matrix[estimated])
        dropped = np.setdiff1d(np.flatnonzero(full.matrix[estimated].any(axis=0)), kept)
        tried.append((full.take(kept), list(full.take(dropped).names)))
        if not dropped.size:
            return tried[-1]
    return tried[0]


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


def contrasted_factors(terms: Terms, factors: set[Variable]) -> list[set[Variable]]:
    """For each term, the factors that leave out a level since earlier terms stand for it."""
    found: list[set[Variable]] = []
    for index, variables in enumerate(terms.products):
        earlier = [set(term) for term in terms.products[:index]]
        if terms.intercept or any(map(factors.issuperset, earlier)):
            earlier.append(set())
        if len(variables) == 1:
            found.append(factors & {*variables} if set() in earlier else set())
        else:
            own = factors & {*variables}
            found.append({v for v in own if any({*variables} - {v} <= t for t in earlier)})
    return found


def _columns(
    variable: Variable, table: pd.DataFrame, categorical: bool, left_out: Level | None
) -> list[tuple[str, Floats]]:
    name = variable.coding + variable.column
    if not categorical:
        names = map(as_in_brms, transforms.names_of(variable))
        values = np.transpose(transforms.columns_of(variable, table)) - (variable.origin or 0)
        return list(zip(names, values.T, strict=True))
    codes, levels = levels_of(table, variable.column)
    check_size(len(levels))
    kept = [(i, level) for i, level in enumerate(levels) if level != left_out]
    return [(as_in_brms(f"{name}{level}"), 1.0 * (codes == i)) for i, level in kept]


def as_in_brms(name: str) -> str:
    signs = {"+": "P", "-": "M", "*": "MU", "/": "D", "^": "E", "=": "EQ"}
    return re.sub(r"""[ ()[\],"'?]""", "", name).translate(str.maketrans(signs))


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """Levels such as `a b` and `ab` must not share a name."""
    return tuple(f"{n}#{i + 1}" if n in names[:i] else n for i, n in enumerate(names))
