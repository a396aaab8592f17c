"""Person-level columns, such as a group or an age: those that are constant within each person."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from imm.arrays import Ints
from imm.data.trials import Trials
from imm.design.conditions import Cell, combinations, levels_of

# By the column that names the people, and then by person.
Traits: TypeAlias = Mapping[str, Mapping[str, Cell]]


def traits_in(trials: Trials, person: str | None) -> Traits:
    """A column with gaps, or with one value for everybody, is left out."""
    if person is None:
        return {}
    table, (who, people) = trials.table, levels_of(trials.table, person)
    own = np.empty(len(people), np.intp)
    own[who] = np.arange(len(who))
    named = (name for name in table.columns if isinstance(name, str) and name != person)
    columns = [name for name in named if _is_trait(table[name], own, who)]
    cells = combinations(table.iloc[own], [person, *columns])[1]
    return {person: {str(cell[person]): {c: cell[c] for c in columns} for cell in cells}}


def _is_trait(column: "pd.Series[Any]", own: Ints, who: Ints) -> bool:
    """`own` is a row of each person, and `who` each row's person."""
    values = column.to_numpy()
    if pd.isna(values).any() or not (values == values[own][who]).all():
        return False
    return len(distinct := set(values[own])) > 1 and not distinct & {np.inf, -np.inf}


def with_traits(cell: Cell, traits: Traits) -> Cell:
    """The cell, followed by the person-level columns of the person in it."""
    found = [people.get(str(cell[name]), {}) for name, people in traits.items() if name in cell]
    return {**cell, **(found[0] if found else {}), **cell}
