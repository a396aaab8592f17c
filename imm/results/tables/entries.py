"""Estimates as the entries of a table."""

import math
from collections.abc import Iterable

from imm.design.conditions import Cell
from imm.results.estimate import WITH_VALUE, WORDS, Estimate
from imm.results.tables.table import Column, Entry, Record, interval, number

GROUP, INTERVAL = Column("group", "Group", is_label=True), Column("interval", "95% interval")
FLAGGED = Column("flagged", "Flagged")


def estimate_entry(each: Estimate) -> Entry:
    """Only an ordinary or a fixed estimate is a bare number."""
    if each.status == "ok":
        return Entry(number(each.estimate), interval(each.lower, each.upper))
    if each.status == "fixed":
        return Entry(number(each.estimate), WORDS["fixed"])
    has_value = each.status in (*WITH_VALUE, "not_converged") and math.isfinite(each.estimate)
    value = f": {number(each.estimate)}" * has_value
    return Entry(WORDS[each.status] + value, interval(each.lower, each.upper), flagged=True)


def apart(entry: Entry) -> dict[str, Entry | str]:
    """For a table that gives the interval a column of its own."""
    return {"estimate": entry._replace(detail=""), "interval": entry.detail}


def words(cell: Cell) -> str:
    """Such as `ID 3, set_size 4`."""
    return ", ".join(f"{column} {level}" for column, level in cell.items())


def levels(cell: Cell) -> dict[str, str]:
    """For the columns of `level_columns`. The brackets keep users' names apart from our keys."""
    return {f"[{column}]": str(level) for column, level in cell.items()}


def level_columns(names: Iterable[str]) -> list[Column]:
    return [Column(f"[{name}]", name, is_label=True) for name in names]


def keys_of(records: Iterable[Record]) -> list[str]:
    """All but those of `levels`."""
    return [key for key in dict.fromkeys(k for each in records for k in each) if key[0] != "["]
