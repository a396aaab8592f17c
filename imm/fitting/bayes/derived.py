"""Derived probabilities at each draw, for the typical participant and for each person."""

import numpy as np

from imm.arrays import Floats, Stored
from imm.design.bayesian.regression import Regression
from imm.design.conditions import Cell, name_in
from imm.design.derived_lines import DerivedLines, corrected
from imm.progress import Ticks
from imm.results.posterior import PersonEstimate

# Where weights depend on distances, this many displays stand for all of a condition's.
_DISPLAYS = 8
_DRAWS_A_PERSON, _DRAWS_AT_ONCE = 1000, 100


def derived_places(regression: Regression) -> list[tuple[str, Cell]]:
    """The quantity and cell of each column of `derived_draws`."""
    lines = _lines(regression, effects=False)
    return _named(lines) if lines else []


def derived_draws(regression: Regression, draws: Stored) -> Ticks[Stored]:
    """(draw, place), with the chains pooled."""
    pooled = draws.reshape(-1, draws.shape[2])
    if not (lines := _lines(regression, effects=False)):
        return np.zeros((len(pooled), 0), np.float32)
    return (yield from _at(regression, lines, pooled, typical=True)).astype(np.float32)


def derived_persons(regression: Regression, draws: Stored) -> Ticks[list[PersonEstimate]]:
    column = regression.person_column
    lines = _lines(regression, effects=True) if column else None
    if not lines or column not in lines.cells[0]:
        return []
    pooled = draws.reshape(-1, draws.shape[2])
    thinned = pooled[:: max(len(pooled) // _DRAWS_A_PERSON, 1)]
    values = yield from _at(regression, lines, thinned, typical=False)
    found = []
    for (name, cell), (median, lower, upper) in zip(
        _named(lines), np.quantile(values, [0.5, 0.025, 0.975], axis=0).T.tolist(), strict=True
    ):
        rest = {key: level for key, level in cell.items() if key != column}
        person = str(cell[str(column)])
        found.append(PersonEstimate(person, name_in(name, rest), median, lower, upper, name, rest))
    return found


def _lines(regression: Regression, effects: bool) -> DerivedLines | None:
    design = regression.design
    if not design.model.derived:
        return None
    cell = design.of_trial
    lines = DerivedLines(design, design.displays, cell, np.zeros_like(cell), effects)
    return lines if lines.cells else None


def _named(lines: DerivedLines) -> list[tuple[str, Cell]]:
    return [(lines.quantities[row].name, lines.cells[place]) for row, place in lines.reported()]


def _at(regression: Regression, lines: DerivedLines, draws: Stored, typical: bool) -> Ticks[Floats]:
    cells, where = np.unique(lines.index, return_inverse=True)
    found: list[Floats] = []
    rows, places = np.transpose(lines.reported())
    step = _DRAWS_AT_ONCE * (10 if typical else 1)
    for first in range(0, len(draws), step):
        for values in regression.values(draws[first : first + step], cells, typical):
            if not found:
                middle = np.median(values, axis=0, keepdims=True)[..., where]
                rough, exact = lines(middle, _DISPLAYS)[0], lines(middle)[0]
            found.append(
                corrected(lines(values[..., where], _DISPLAYS), rough, exact)[:, rows, places]
            )
        yield
    return np.concatenate(found)
