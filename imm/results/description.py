"""The trials described without a model."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from imm.circular import TAU, sd_from_resultant, unwrapped, wrap
from imm.data.reader import read
from imm.data.trials import Trials
from imm.design.conditions import Cell, combinations
from imm.errors import InputError
from imm.results.frames import Row, frame
from imm.results.tables.entries import level_columns, levels
from imm.results.tables.table import Column, Entry, Table, interval, number

MOST_ROWS = 100_000
_MEASURES = (
    Column("mean_absolute_error", "Mean absolute error", unit="°"),
    Column("circular_sd", "Circular SD", unit="°"),
    Column("bias", "Bias", unit="°"),
    Column("mean_rt", "Mean time", unit="s"),
)
_COUNTS = Column("trials", "Trials"), Column("timeouts", "Timeouts")


def describe(trials: Trials | pd.DataFrame, by: str | Iterable[str] | None = None) -> pd.DataFrame:
    """Errors and times by person and condition, or over people, without a model.

    Parameters
    ----------
    trials : Trials or DataFrame
        A DataFrame goes through `imm.read`, with no options.
    by : str or list of str, optional
        The columns that tell rows apart; by default the participant and the set size. Without the
        participant's column, each row is the mean over people of their own values.

    Returns
    -------
    DataFrame
        `trials`, and in the task's degrees `mean_absolute_error`, `circular_sd` and `bias` (the
        errors' circular mean), with `mean_rt` in seconds if there are times. Over people it counts
        them as `people`, and gives 95% intervals such as `bias_lower` to `bias_upper`.

    Examples
    --------
    >>> table = pd.DataFrame({"ID": [1, 1, 2, 2], "error": [-10, 30, 20, 60]})
    >>> trials = imm.read(table, unit="degrees", period=360)
    >>> imm.describe(trials, by="ID")["mean_absolute_error"].round().tolist()
    [20.0, 40.0]
    >>> imm.describe(trials, by=[])[["people", "bias"]].round().to_numpy().tolist()
    [[2.0, 25.0]]
    """
    trials = trials if isinstance(trials, Trials) else read(trials)
    person = trials.participant
    if by is None:
        by = [*filter(None, [person]), *usual_conditions(trials)]
    columns = list(dict.fromkeys([by] if isinstance(by, str) else by))
    if person is None or person in columns:
        return frame(_each(trials, columns))
    return frame(_over_people(trials, columns))


def usual_conditions(trials: Trials) -> list[str]:
    return [trials.set_size_column] * bool(len(trials) and np.ptp(trials.displays.set_size))


def description_tables(trials: Trials, by: Sequence[str]) -> list[Table]:
    """Over people, if there are several, and then for each."""
    person = trials.participant
    conditions = [column for column in dict.fromkeys(by) if column != person]
    note = "Bias is the circular mean of response minus target."
    note += " Degrees are degrees of orientation." * (trials.period == 180)
    own = [*filter(None, [person]), *conditions]
    caption = f"The data for each {' × '.join(own)}" if own else "The data"
    tables = [_table("description", caption, own, _each(trials, own), note)]
    if person and trials.table[person].nunique() > 1:
        note = f"Means of the participants' own values, with 95% intervals. {note}"
        rows = _over_people(trials, conditions)
        tables.insert(
            0, _table("description-means", f"The data over {person}", conditions, rows, note)
        )
    return tables


def _table(name: str, caption: str, by: Sequence[str], rows: list[Row], note: str) -> Table:
    def entry(row: Any, key: str) -> Entry:
        ends = (row.get(f"{key}_{end}", np.nan) for end in ("lower", "upper"))
        return Entry(number(row.get(key)), interval(*ends))

    records = (
        {**levels(cell), **row, **{each.key: entry(row, each.key) for each in _MEASURES}}
        for cell, row in rows
    )
    columns = *level_columns(by), Column("people", "n"), *_COUNTS, *_MEASURES
    return Table.of(name, caption, columns, records, note, frame(rows))


@np.errstate(invalid="ignore")
def _each(trials: Trials, by: Sequence[str]) -> list[Row]:
    if not len(trials):
        raise InputError("There are no trials to describe.")
    index, cells = combinations(trials.table, by)
    if len(cells) > MOST_ROWS:
        raise InputError(
            f"by makes {len(cells):,} rows, and the limit is {MOST_ROWS:,}. "
            "Describe participants or conditions, not trials."
        )
    error, rt, degrees = trials.responses.error, trials.responses.rt, trials.period / TAU

    def mean(values: Any) -> Any:
        """A trial that timed out has no time, and may have no response."""
        known = ~np.isnan(values)
        return np.bincount(index, np.nan_to_num(values)) / np.bincount(index, known)

    cosine, sine = mean(np.cos(error)), mean(np.sin(error))
    columns = {
        "trials": np.bincount(index),
        "mean_absolute_error": mean(abs(wrap(error))) * degrees,
        "circular_sd": sd_from_resultant(np.hypot(cosine, sine)) * degrees,
        "bias": np.arctan2(sine, cosine) * degrees,
    }
    if rt is not None:
        columns["mean_rt"] = mean(rt)
        if trials.responses.deadline is not None:
            columns["timeouts"] = np.bincount(index, np.isnan(rt)).astype(int)
    records: Any = pd.DataFrame(columns).to_dict("records")
    return list(zip(cells, records, strict=True))


def _over_people(trials: Trials, by: Sequence[str]) -> list[Row]:
    from scipy.special import stdtrit  # slow to load in the browser

    pools: dict[tuple[object, ...], tuple[Cell, list[Any]]] = {}
    for cell, row in _each(trials, [*by, str(trials.participant)]):
        condition: Cell = {column: cell[column] for column in by}
        pools.setdefault(tuple(condition.values()), (condition, []))[1].append(row)
    found: list[Row] = []
    for condition, rows in pools.values():
        summary: dict[str, Any] = {"people": len(rows)}
        summary |= {c.key: sum(row[c.key] for row in rows) for c in _COUNTS if c.key in rows[0]}
        for key in (each.key for each in _MEASURES if each.key in rows[0]):
            values: Any = pd.Series([row[key] for row in rows]).dropna()
            if key == "bias" and len(values):
                per_radian = trials.period / TAU
                angles = unwrapped(values.to_numpy() / per_radian)
                values = pd.Series((angles + wrap(angles.mean()) - angles.mean()) * per_radian)
            middle, half = values.mean(), stdtrit(len(values) - 1, 0.975) * values.sem()
            lower = middle - half if key == "bias" else np.maximum(middle - half, 0)
            summary |= {key: middle, f"{key}_lower": lower, f"{key}_upper": middle + half}
        found.append((condition, summary))
    return found
