"""Lists within a cell. The column `colours` stands for `colours[1]`, `colours[2]`..."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from imm.data import names
from imm.data.limits import MAX_SET_SIZE, MAX_TABLE_CELLS, too_large
from imm.data.options import LIST_ROLES, ROLES, as_list
from imm.data.sheet import Part

# As Python, numpy, JavaScript, MATLAB and R print them.
_LIST = re.compile(r"\s*(?:\[([^\[\]]*)\]|c?\(([^()]*)\))\s*")
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_LONGEST = 60 * MAX_SET_SIZE
_ITEM_COLUMN = re.compile(r"(.+)\[(\d{1,3})\]")
_SEVERAL = r"""[^\[\]\n]{0,80}?[\w.'")](?:[,;] ?| +)[-\w.'"]"""
_SIGNS = {"[": re.compile(rf"\[{_SEVERAL}"), "(": re.compile(r"\(-?[\d.]+, ?-?[\d.]")}


def may_hold_lists(text: str) -> bool:
    """A quick look, which spares most files the search for lists."""
    start = text.find("\n")
    return any(sign in text and form.search(text, start) for sign, form in _SIGNS.items())


def items_in(cell: str) -> list[str] | None:
    """None if the cell is not a list."""
    found = _LIST.fullmatch(cell)
    if found is None:
        return None
    inner = found[1] or found[2] or ""
    inner = _NUMPY_SCALAR.sub(r"\1", inner) if "np." in inner else inner
    mark = ";" if ";" in inner else "," if "," in inner else None
    return [item.strip(" '\"") for item in inner.rstrip(", ").split(mark)]


def _longest_list(column: "pd.Series[Any]") -> int:
    """0 unless the column holds lists that could be of a display's items."""
    longest = 0
    for cell in column.unique():
        if not (isinstance(cell, str) and cell.rstrip().endswith(("]", ")"))):
            continue
        # Counting commas is quicker than splitting, and is all that most cells need.
        if not 0 < cell.count(",") < longest:
            longest = max(longest, len(items_in(cell) or ()))
            if longest > MAX_SET_SIZE or len(cell) > _LONGEST:  # such as the path of the mouse
                return 0
    return longest


def item_columns(name: str, count: int) -> list[str]:
    return [f"{name}[{item}]" for item in range(1, count + 1)]


def list_of(name: str) -> tuple[str, int] | None:
    """The list column and the place in it, for a name such as `colours[2]`."""
    found = _ITEM_COLUMN.fullmatch(name)
    return (found[1], int(found[2])) if found else None


def items_of(name: str, columns: Iterable[str]) -> list[str]:
    return [other for other in columns if (found := list_of(other)) and found[0] == name]


def _spread(column: "pd.Series[Any]", count: int) -> pd.DataFrame:
    """A column for each place in the lists. A cell that is no list counts as a list of one."""
    codes, cells = pd.factorize(column)
    table = np.full((len(cells) + 1, count), "", dtype=object)
    for row, cell in zip(table, map(str, cells.to_numpy()), strict=False):
        items = items_in(cell)
        items = [cell] if items is None else items
        row[: len(items)] = items
    headings = item_columns(str(column.name), count)
    return pd.DataFrame(table[codes], column.index, headings, dtype=object)


def lists_as_text(part: Part) -> Part:
    """A DataFrame may hold real lists."""

    def text(cell: object) -> object:
        return str(np.array(cell, object).tolist()) if isinstance(cell, sequences) else cell

    sequences = (list, tuple, np.ndarray)
    changed = {
        name: column.map(text)
        for name, column in part.cells.items()
        if column.dtype == object and any(issubclass(t, sequences) for t in set(map(type, column)))
    }
    return replace(part, cells=part.cells.assign(**changed)) if changed else part  # type: ignore[arg-type]


class Lists:
    """The columns of lists in some tables."""

    def __init__(self, parts: list[Part], given: Mapping[str, Any]) -> None:
        self.lengths: dict[str, int] = {}
        columns = {name: None for part in parts for name in part.cells.columns}
        # PsychoPy's list of clicks is one response.
        single = [*names.matching("|".join(names.SINGLE.values()), columns), *map(given.get, ROLES)]
        for name in columns:
            texts = [p.cells[name] for p in parts if name in p.cells]
            longest = max(0 if text.dtype.kind in "iufb" else _longest_list(text) for text in texts)
            if longest > 1 and name not in single and not items_of(name, columns):
                self.lengths[name] = longest

    def columns(self, columns: list[str]) -> list[str]:
        """The first item stands in its list's place, so that no column changes position."""
        items = {name: item_columns(name, length) for name, length in self.lengths.items()}
        later = [name for some in items.values() for name in some[1:]]
        return [items.get(name, [name])[0] for name in columns] + later

    def row(self, cells: dict[str, str]) -> dict[str, str]:
        for name in self.lengths.keys() & cells.keys():
            items = items_in(cells[name]) or [cells[name]]
            cells = cells | dict(zip(item_columns(name, len(items)), items, strict=True))
        return cells

    def options(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Where several columns are wanted, a list's name means all its items."""

        def items(name: Any) -> list[Any]:
            return item_columns(name, self.lengths[name]) if name in self.lengths else [name]

        several = given.keys() & {*LIST_ROLES, "items"} if self.lengths else ()
        named = {key: [n for name in as_list(given[key]) for n in items(name)] for key in several}
        return {**given, **named}

    def spread(self, part: Part, wanted: Collection[str]) -> Part:
        used = {name: n for name, n in self.lengths.items() if items_of(name, wanted)}
        if len(part.cells) * sum(used.values()) > MAX_TABLE_CELLS:
            raise too_large(f"The lists in {part.name} have too many items")
        items = [_spread(part.cells[name], n) for name, n in used.items() if name in part.cells]
        return replace(part, cells=pd.concat([part.cells, *items], axis=1)) if items else part
