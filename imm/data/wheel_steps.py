"""How many options the response wheel had, from the values that the responses take."""

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats, Ints
from imm.circular import TAU, wrap
from imm.data.report import Report
from imm.models.wheel import COARSE

_OPTIONS = np.arange(3, 721)
_ROUNDING = 0.036  # radians: whole degrees of orientation, doubled, in both response and target
_SCREENED = 32  # values tried against every wheel, before all are tried against a few
_CHANCE = 1e-3  # that a finer wheel's values would fall on a coarser one
_LOOKED_AT = 5_000  # trials; where none of these share a value, the wheel is continuous
_MOST_LEVELS = 8  # of a condition in which the wheel may differ
_PILE = 0.06  # a fine wheel seldom puts this share of the trials on one value


def wheel_steps(
    error: Floats, response: Floats | None, table: pd.DataFrame, report: Report
) -> Floats | None:
    """Each trial's step in radians, 0 where it has none, or None if all wheels are continuous.

    The errors show the step unless the targets lie between the options. Then the responses do.
    """
    steps = np.zeros(len(error))
    for angles in (error, response):
        if angles is not None and not (steps > COARSE).all():
            steps = np.maximum(steps, _steps_of(angles.round(6), table, report.participant))
    if coarse := np.unique(np.rint(TAU / steps[steps > COARSE])).tolist():
        share = "" if (steps > COARSE).all() else f" in {(steps > COARSE).sum():,} trials"
        report.understood.append(
            f"The wheel has {' or '.join(f'{count:.0f}' for count in coarse)} options{share}, "
            "so fits use each option's probability."
        )
    elif (options := TAU / max(steps.min(), 1e-9)) < _OPTIONS[-1] + 1 and np.ptp(steps) == 0:
        report.understood.append(f"The responses come in {options:.0f} steps around the wheel.")
    return steps if steps.any() else None


def _steps_of(angles: Floats, table: pd.DataFrame, participant: str | None) -> Floats:
    some = pd.Series(angles[:: len(angles) // _LOOKED_AT + 1]).dropna()
    repeats = some.value_counts()
    if len(repeats) > 0.97 * len(some) or len(repeats) < 2:
        return np.zeros(len(angles))
    steps = np.full(len(angles), _step(angles))
    if steps[0] > COARSE:
        return steps
    # Some people, or one condition, may have had a coarser wheel than the rest.
    columns = [participant] if participant else []
    if repeats.iloc[0] > _PILE * len(some):
        columns += list(table.columns[table.nunique().between(2, _MOST_LEVELS)])
    for column in dict.fromkeys(columns):
        for rows in _repetitive(angles, pd.factorize(table[column])[0]):
            if (own := _step(angles[rows])) > COARSE:
                steps[rows] = np.maximum(steps[rows], own)
    return steps


def _repetitive(angles: Floats, level: Ints) -> list[Ints]:
    """The rows of each level whose responses take few values, each several times."""
    groups = pd.Series(angles).groupby(level)
    distinct = groups.nunique()
    few = distinct.index[(distinct >= 4) & (distinct <= np.minimum(groups.size() / 2, 100))]
    return [np.asarray(groups.indices[each], np.intp) for each in few]


def _step(angles: Floats) -> float:
    """The widest step that the angles keep to, or else the least gap between two of them."""
    values = np.sort(pd.unique(angles[~np.isnan(angles)]))
    screened = values[:: len(values) // _SCREENED + 1]
    for options in _OPTIONS[_on_grid(screened, _OPTIONS)]:
        taken = len(np.unique(np.rint((values - values[0]) * options / TAU) % options))
        # On a finer wheel each value would hit this grid only now and then, and seldom twice.
        surely = 0.3 ** (taken - 1) < _CHANCE or len(angles) >= 10 * taken
        if taken > 1 and surely and _on_grid(values, np.array([options]))[0]:
            return TAU / int(options)
    return min(float(np.diff(values).min()), TAU / 180)


def _on_grid(values: Floats, options: Ints) -> Flags:
    phases = np.outer(options, values)
    shift = np.angle(np.exp(1j * phases).sum(axis=1, keepdims=True))
    off = np.abs(wrap(phases - shift)).max(axis=1) / options
    return np.asarray(off <= np.minimum(_ROUNDING, 0.12 * TAU / options))
