"""One table from all the files, in which every row remembers where it came from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats, Ints
from imm.data import cells
from imm.data.limits import MAX_LINES, too_large
from imm.errors import InputError


@dataclass(frozen=True)
class Part:
    """One file's rows, or a DataFrame's."""

    name: str
    cells: pd.DataFrame
    places: Sequence[Any] | Ints  # each row's line in the file, or its index label
    place_word: str = "line"
    decimal: str = "."


@dataclass(frozen=True)
class Sheet:
    parts: list[Part]
    values: dict[str, Floats]  # the columns that have a role
    others: pd.DataFrame
    part_of_row: Ints
    row_in_part: Ints
    trial_of_row: Ints | None = None  # where rows were joined

    @classmethod
    def join(cls, parts: list[Part], measured: Collection[str], missing: list[str]) -> "Sheet":
        def column(part: Part, name: str) -> Floats:
            if name not in part.cells:
                return np.full(len(part.cells), np.nan)
            return cells.numbers(part.cells[name], part.decimal, missing)

        lengths = [len(part.cells) for part in parts]
        others = [part.cells.drop(columns=list(measured), errors="ignore") for part in parts]
        return cls(
            parts,
            {name: np.concatenate([column(part, name) for part in parts]) for name in measured},
            pd.concat(others, ignore_index=True),
            np.repeat(np.arange(len(parts)), lengths),
            np.concatenate([np.arange(length) for length in lengths]),
        )

    def __len__(self) -> int:
        return len(self.part_of_row)

    def take(self, rows: Flags) -> "Sheet":
        if rows.all():
            return self
        return replace(
            self,
            values={name: values[rows] for name, values in self.values.items()},
            others=self.others[rows].reset_index(drop=True),
            part_of_row=self.part_of_row[rows],
            row_in_part=self.row_in_part[rows],
            trial_of_row=None if self.trial_of_row is None else self.trial_of_row[rows],
        )

    def block(self, names: Sequence[str]) -> Floats:
        """Columns side by side, as a new array."""
        return np.column_stack([np.empty((len(self), 0)), *(self.values[name] for name in names)])

    def written(self, name: str) -> "pd.Series[Any]":
        """A column as the files have it."""
        columns = [part.cells.reindex(columns=[name])[name] for part in self.parts]
        starts = np.cumsum([0, *map(len, columns)])
        rows = starts[self.part_of_row] + self.row_in_part
        whole: pd.Series[Any] = pd.concat(columns).iloc[rows]
        return whole.reset_index(drop=True)

    def where(self, row: int) -> str:
        part = self.parts[self.part_of_row[row]]
        place = f"{part.place_word} {part.places[self.row_in_part[row]]}"
        return f"{place} of {part.name}" if len(self.parts) > 1 else place

    def text(self, row: int, name: str) -> str:
        table = self.parts[self.part_of_row[row]].cells
        cell = table[name].iloc[self.row_in_part[row]] if name in table else np.nan
        if isinstance(cell, float):
            return "" if np.isnan(cell) else f"{cell:.10g}"
        return str(cell).strip()[:40]

    def describe(self, bad: Flags, names: Sequence[str]) -> str:
        """Names the first of some cells, given as a mask over a block of columns."""
        bad = bad.reshape(len(self), -1)
        row, column = divmod(int(bad.argmax()), bad.shape[1])
        text, others = self.text(row, names[column]), int(bad.any(axis=1).sum()) - 1
        content = f"holds {text!r}" if text else "has no value"
        more = f" (and {others:,} more row{'s' * (others > 1)})" if others else ""
        return f"On {self.where(row)}{more}, the column {names[column]} {content}"

    def refuse(self, bad: Flags, names: Sequence[str], problem_and_cure: str) -> None:
        if bad.any():
            raise InputError(f"{self.describe(bad, names)}, {problem_and_cure}")


def distinct(names: Sequence[str]) -> list[str]:
    """A name for every column: by position where it has none, and numbered where it is repeated."""
    result: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = given or f"column_{position}"
        result[f"{name} ({position})" if name in result else name] = None
    return list(result) if len(result) == len(names) else distinct([""] * len(names))


def frame_part(frame: pd.DataFrame) -> Part:
    if len(frame) > MAX_LINES:
        raise too_large(f"The table has {len(frame):,} rows")
    named = [name for name in frame.index.names if name is not None and name not in frame]
    table = frame.reset_index(level=named) if named else frame
    table = table.set_axis(distinct([str(name) for name in table.columns]), axis="columns")
    return Part("the table", table.reset_index(drop=True), list(frame.index), "row")
