"""The levels of the trials' columns, and the names of their combinations."""

import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from imm.arrays import Ints
from imm.design.formula import in_backticks
from imm.errors import InputError

Level: TypeAlias = str | int | float
Cell: TypeAlias = Mapping[str, Level]


def levels_of(table: pd.DataFrame, column: str) -> tuple[Ints, list[Level]]:
    """Each row's index into the column's sorted levels, and those levels as plain values."""
    if column not in table.columns:
        known = ", ".join(map(str, table.columns[:30]))
        raise InputError(f"The trials have no column {column!r}. Their columns are {known}.")
    codes, found = pd.factorize(table[column], sort=True)
    levels = [_plain(level) for level in found.tolist()]
    if (codes < 0).any() or any(level in (np.inf, -np.inf) for level in levels):
        raise InputError(
            f"The column {column!r} is empty or infinite in some trials. "
            "Fill it in, or leave those trials out."
        )
    return codes, levels


def combinations(table: pd.DataFrame, columns: Sequence[str]) -> tuple[Ints, list[Cell]]:
    """Each row's index into the sorted combinations of levels that occur, and those."""
    index, cells = np.zeros(len(table), np.intp), list[Cell]([{}])
    for column in columns:
        codes, levels = levels_of(table, column)
        index, pairs = pd.factorize(index.astype(np.int64) * len(levels) + codes, sort=True)
        cells = [
            {**cells[i // len(levels)], column: levels[i % len(levels)]} for i in pairs.tolist()
        ]
    return index, cells


def split(table: pd.DataFrame, by: Sequence[str]) -> list[tuple[Cell, Ints]]:
    """Each group's levels and rows."""
    index, groups = combinations(table, by)
    rows = np.split(np.argsort(index, kind="stable"), np.bincount(index).cumsum()[:-1])
    return list(zip(groups, rows, strict=True))


def label(cell: Cell) -> str:
    """Such as `set_size=4,cue=valid`."""
    return ",".join(f"{_word(column)}={_word(str(level))}" for column, level in cell.items())


def name_in(parameter: str, cell: Cell) -> str:
    """Such as `kappa[set_size=4]`."""
    return f"{parameter}[{label(cell)}]" if cell else parameter


def _word(text: str) -> str:
    return in_backticks(text) if re.search(r"[][,=`]|^\s|\s$", text) else text


def _plain(level: object) -> Level:
    if isinstance(level, float):
        return int(level) if level.is_integer() else level
    return level if type(level) is int else str(level)
