"""Person-level columns, such as a group or an age: those that are constant within each person."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from imm.data.trials import Trials
from imm.design.conditions import Cell, combinations

# By the column that names the people, and then by person.
Traits: TypeAlias = Mapping[str, Mapping[str, Cell]]


def traits_in(trials: Trials, person: str | None) -> Traits:
    """A column with gaps, or with one value for everybody, is left out."""
    if person is None:
        return {}
    table = trials.table.replace([np.inf, -np.inf], np.nan).dropna(axis=1)
    firsts = table.groupby(table[person].to_numpy()).transform("first")
    same = (table == firsts).all() & (table != table.iloc[0]).any()
    columns = [name for name in table.columns[same] if isinstance(name, str) and name != person]
    cells = combinations(table, [person, *columns])[1]
    return {person: {str(cell[person]): {c: cell[c] for c in columns} for cell in cells}}


def with_traits(cell: Cell, traits: Traits) -> Cell:
    """The cell, followed by the person-level columns of the person in it."""
    found = [people.get(str(cell[name]), {}) for name, people in traits.items() if name in cell]
    return {**cell, **(found[0] if found else {}), **cell}
