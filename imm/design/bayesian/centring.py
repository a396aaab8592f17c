"""Priors hold at the predictors' means, so that where a predictor has its zero changes no slope.

The sampler works with the centred columns `matrix @ change`. Its coefficients b, which have the
priors, are reported as `change @ b`: those of the user's own columns.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imm.arrays import Floats
from imm.design.cell_design import Design
from imm.design.formula import Terms
from imm.design.model_matrix import is_categorical
from imm.design.transforms import columns_of


def centring(
    design: Design,
    parameter: str,
    terms: Sequence[Terms],
    columns: Floats,
    names: Sequence[str],
    set_size_column: str,
) -> Floats:
    """The change that centres numeric predictors, before they enter any product.

    `columns` (cell, column) are those of the `terms` that are estimated. One stays as it is if
    centring would make it another model, as with a line through 0.
    """
    weights, change = cell_weights(design, parameter), np.eye(len(names))
    numeric = {
        v: replace(v, origin=tuple(np.array(columns_of(v, design.table)) @ weights))
        for each in terms
        for v in each.variables
        if not is_categorical(v, design.table, set_size_column)
    }
    if not (numeric and names):
        return change
    shifted = (
        replace(each, products=tuple(tuple(numeric.get(v, v) for v in p) for p in each.products))
        for each in terms
    )
    matrices = [design.estimable(parameter, each)[0] for each in shifted]
    centred = {name: x for m in matrices for name, x in zip(m.names, m.matrix.T, strict=True)}
    free = weights > 0
    lengths = np.linalg.norm(columns[free], axis=0)
    for index, name in enumerate(names):
        shift = (centred.get(name, columns[:, index]) - columns[:, index])[free]
        others = np.arange(len(names)) != index
        basis = (columns[free] / lengths)[:, others]
        solved = np.linalg.lstsq(basis, shift)[0]
        if np.linalg.norm(basis @ solved - shift) <= 1e-8 * np.linalg.norm(shift):
            solved[abs(solved) < 1e-9 * np.linalg.norm(shift)] = 0
            change[others, index] = solved / lengths[others]
    return change


def about_intercept(design: Design, parameter: str, change: Floats) -> Floats:
    """The change with every other column centred too, if there is an intercept, as brms does."""
    matrix = design.matrices[parameter]
    if matrix.names[0] != "Intercept":
        return change
    further = np.eye(len(change))
    further[0, 1:] = -(cell_weights(design, parameter) @ matrix.matrix @ change)[1:]
    return change @ further


def cell_weights(design: Design, parameter: str) -> Floats:
    """Each cell's share of the trials in which the parameter is estimated."""
    free = np.isnan(design.held[design.model.names.index(parameter)])
    counts = np.bincount(design.of_trial) * free
    return np.asarray(counts / counts.sum())
