"""One table from all the files, in which every row remembers where it came from."""

import io
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imm.circular import Floats, Ints
from imm.data import cells
from imm.data.files import TextFile
from imm.data.layout import SEPARATORS, Layout, find_layout
from imm.data.limits import MAX_LINES, MAX_TABLE_CELLS, too_large
from imm.errors import InputError

Mask: TypeAlias = NDArray[np.bool_]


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

    def take(self, rows: Mask) -> "Sheet":
        if rows.all():
            return self
        return replace(
            self,
            values={name: values[rows] for name, values in self.values.items()},
            others=self.others[rows].reset_index(drop=True),
            part_of_row=self.part_of_row[rows],
            row_in_part=self.row_in_part[rows],
        )

    def block(self, names: Sequence[str]) -> Floats:
        """Columns side by side, as a new array."""
        return np.column_stack([np.empty((len(self), 0)), *(self.values[name] for name in names)])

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

    def describe(self, bad: Mask, names: Sequence[str]) -> str:
        """Names the first of some cells, given as a mask over a block of columns."""
        bad = bad.reshape(len(self), -1)
        row, column = divmod(int(bad.argmax()), bad.shape[1])
        text, others = self.text(row, names[column]), int(bad.any(axis=1).sum()) - 1
        content = f"holds {text!r}" if text else "has no value"
        more = f" (and {others:,} more row{'s' * (others > 1)})" if others else ""
        return f"On {self.where(row)}{more}, the column {names[column]} {content}"

    def refuse(self, bad: Mask, names: Sequence[str], problem_and_cure: str) -> None:
        if bad.any():
            raise InputError(f"{self.describe(bad, names)}, {problem_and_cure}")


def distinct(names: Sequence[str]) -> list[str]:
    """A name for every column: by position where it has none, and numbered where it is repeated."""
    result: dict[str, None] = {}
    for position, given in enumerate(names, 1):
        name = given or f"column_{position}"
        result[f"{name} ({position})" if name in result else name] = None
    return list(result) if len(result) == len(names) else distinct([""] * len(names))


class TextTables:
    """Files whose columns are known from their first lines, and can be parsed in full."""

    def __init__(self, files: list[TextFile], given: Mapping[str, Any]) -> None:
        self.files = files
        self.layouts = [find_layout(file, given) for file in files]
        self.names = [distinct(layout.names) for layout in self.layouts]
        self.columns = list(self.names[0])
        for names in self.names[1:]:
            # Files may differ in letter case. Within one file, `a` and `A` are two columns.
            spelling = {name.lower(): name for name in self.columns if name not in names}
            names[:] = [n if n in self.columns else spelling.pop(n.lower(), n) for n in names]
            self.columns += [name for name in names if name not in self.columns]
        lines = sum(file.text.count("\n") for file in files)
        if lines * len(self.columns) > MAX_TABLE_CELLS:
            raise too_large(f"The data have {lines:,} lines of {len(self.columns):,} columns")

    def described(self) -> list[dict[str, Any]]:
        """What another program needs to know to find the same tables."""
        return [
            {"sheet": file.sheet, "encoding": file.encoding, "columns": names}
            | {key: getattr(layout, key) for key in ("separator", "decimal", "skipped")}
            for file, layout, names in zip(self.files, self.layouts, self.names, strict=True)
        ]

    def first_rows(self, count: int) -> list[list[str]]:
        rows = [dict(zip(self.names[0], row, strict=False)) for row in self.layouts[0].sample]
        return [[row.get(name, "")[:80] for name in self.columns] for row in rows[:count]]

    def parse(self, measured: Collection[str], may_be_absent: Collection[str]) -> list[Part]:
        parts = []
        for file, layout, names in zip(self.files, self.layouts, self.names, strict=True):
            for name in measured:
                if name not in names and name not in may_be_absent:
                    raise InputError(
                        f"{file.name} has no column {name}, which another file has. "
                        "Give the files the same column names, or read them one at a time."
                    )
            parts.append(_parse(file, layout, names, measured, may_be_absent))
        return parts


def frame_part(frame: pd.DataFrame) -> Part:
    if len(frame) > MAX_LINES:
        raise too_large(f"The table has {len(frame):,} rows")
    named = [name for name in frame.index.names if name is not None and name not in frame]
    table = frame.reset_index(level=named) if named else frame
    table = table.set_axis(distinct([str(name) for name in table.columns]), axis="columns")
    return Part("the table", table.reset_index(drop=True), list(frame.index), "row")


def _parse(
    file: TextFile,
    layout: Layout,
    names: list[str],
    measured: Collection[str],
    may_be_absent: Collection[str],
) -> Part:
    body = (file.text + "\n" * (file.text[-1] != "\n")).split("\n", layout.skipped)[-1]
    table = _read_csv(file, body, layout, names, measured)
    lines = _line_numbers(file, body, table, layout)
    beyond = table.iloc[:, len(names) :].map(str.strip, na_action="ignore").fillna("") != ""
    if beyond.any(axis=None):
        raise _too_many_cells(file, lines[beyond.any(axis=1).argmax()])
    table = table.iloc[:, : len(names)].set_axis(names, axis="columns")
    if layout.separator == "space":
        needed = max(place for place, name in enumerate(names, 1) if name not in may_be_absent)
        _refuse_short_lines(file, body, layout, needed)
    return Part(file.name, table, lines, "line" if file.sheet is None else "row", layout.decimal)


def _read_csv(
    file: TextFile, body: str, layout: Layout, names: list[str], measured: Collection[str]
) -> pd.DataFrame:
    width = max([len(names), *map(len, layout.sample)]) + 1
    numeric = [place for place, name in enumerate(names) if name in measured]
    separator = SEPARATORS[layout.separator]
    # A full header of our own keeps pandas from taking surplus cells for an index.
    header = separator.join(map(str, range(width))) + "\n" + separator.join(['""'] * width) + "\n"
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                io.BytesIO((header + body).encode(errors="replace")),
                sep=r"\s+" if separator == " " else separator,
                decimal=layout.decimal,
                dtype={str(place): object for place in range(width) if place not in numeric},
                na_values={str(place): cells.BLANKS for place in numeric},
                keep_default_na=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        raise _parser_error(file, body, layout, str(error)) from error
    return table.iloc[1:].reset_index(drop=True)


def _parser_error(file: TextFile, body: str, layout: Layout, message: str) -> InputError:
    if found := re.search(r"fields in line (\d+)", message):
        return _too_many_cells(file, layout.skipped + int(found[1]) - 2)
    odd = (n for n, line in enumerate(body.split("\n"), 1) if line.count('"') % 2)
    return _open_quote(file, layout.skipped + next(odd, 1))


def _too_many_cells(file: TextFile, line: int) -> InputError:
    return InputError(
        f"Line {line} of {file.name} has more cells than there are columns. "
        "Name every column, and put quotes around any cell that holds the separator."
    )


def _open_quote(file: TextFile, line: int) -> InputError:
    return InputError(
        f'A quote (") on line {line} of {file.name} does not close within its cell. '
        "Remove it, or add its partner."
    )


def _line_numbers(file: TextFile, body: str, table: pd.DataFrame, layout: Layout) -> Ints:
    lines = layout.skipped + 1 + np.arange(len(table))
    if body.count("\n") == len(table):
        return lines
    # Some quoted cells run over several lines.
    breaks, swallowed = np.zeros(len(table), np.intp), np.zeros(len(table), bool)
    mark = re.escape(SEPARATORS[layout.separator])
    whole_row = rf"\n(?:[^\n{mark}]*{mark}){{{len(layout.names) - 1}}}[^\n{mark}]*(?:\n|$)"
    for _, column in table.select_dtypes(exclude="number").items():
        text = column.astype("str").fillna("")
        breaks += text.str.count("\n").to_numpy(np.intp)
        swallowed |= text.str.contains(whole_row).to_numpy(bool)
    lines += np.cumsum(breaks) - breaks
    if swallowed.any() and len(layout.names) > 2:
        raise _open_quote(file, lines[swallowed.argmax()])
    return lines


def _refuse_short_lines(file: TextFile, body: str, layout: Layout, needed: int) -> None:
    """With spaces between cells, an empty cell moves those after it into the wrong columns."""
    for line, text in enumerate(body.split("\n"), layout.skipped + 1):
        words = text.split()
        if len(words) < needed and any(map(cells.is_number, words)) and words[0][0] != "#":
            raise InputError(
                f"Line {line} of {file.name} has only {len(words)} of {len(layout.names)} cells, "
                "and spaces do not show which are empty. Write NA in each empty cell."
            )
