"""The numeric columns that `log()`, `scale()` and `poly()` make of a column."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.polynomial import polynomial

from imm.arrays import Floats
from imm.design.formula import Variable
from imm.errors import InputError

# The column's mean and SD, then each polynomial's coefficients in the standardised column.
Basis: TypeAlias = Sequence[Sequence[float]]

_DEGREES = ("linear", "quadratic", "cubic", "quartic")


def basis_of(variable: Variable, table: pd.DataFrame) -> list[list[float]]:
    """Polynomials that over these trials have mean 0 and SD 1, and are uncorrelated."""
    values, degree = table[variable.column].to_numpy(np.float64), variable.degree or 1
    if len(np.unique(values)) <= degree:
        raise InputError(
            f"{variable} needs {degree + 1} or more different values of {variable.column}. "
            "Use a lower degree, or leave the term out."
        )
    mean, sd = values.mean(), values.std(ddof=1)
    triangle = np.linalg.qr(polynomial.polyvander((values - mean) / sd, degree)).R
    rows = np.linalg.inv(triangle * np.sign(triangle.diagonal())[:, None]).T[1:]
    # Rounded, so that the order of the trials changes nothing that is saved.
    found = [[mean, sd], *(rows * np.sqrt(len(values) - 1)).round(12)]
    return [[float(f"{number:.12g}") for number in row] for row in found]


def names_of(variable: Variable) -> list[str]:
    """Such as log_set_size, scaled_age, or delay_linear and delay_quadratic."""
    if variable.coding == "poly":
        return [f"{variable.column}_{word}" for word in _DEGREES[: variable.degree]]
    prefix = {"log": "log_", "scale": "scaled_"}.get(variable.coding, variable.coding)
    return [prefix + variable.column]


def columns_of(variable: Variable, table: pd.DataFrame) -> list[Floats]:
    values = table[variable.column].to_numpy(np.float64)
    if variable.coding == "log":
        if (values <= 0).any():
            raise InputError(f"{variable} needs values above 0, and the least is {values.min():g}.")
        return [np.log(values)]
    if not variable.needs_basis:
        return [values]
    (mean, sd), *rows = variable.basis or basis_of(variable, table)
    return [np.asarray(polynomial.polyval((values - mean) / sd, row)) for row in rows]
