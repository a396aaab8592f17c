"""Text files parsed in full, with the line that each row stands on."""

import io
import re
import warnings
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Ints
from imm.data import cells
from imm.data.damage import cut_row
from imm.data.files import TextFile
from imm.data.layout import SEPARATORS, TextLayout, find_layout
from imm.data.limits import MAX_TABLE_CELLS, too_large
from imm.data.lists import Lists, list_of, may_hold_lists
from imm.data.sheet import Part, distinct
from imm.errors import InputError


class TextTables:
    """Files whose columns are known from their first lines, and can be parsed in full."""

    def __init__(self, files: list[TextFile], given: Mapping[str, Any]) -> None:
        self.files = list(files)
        self.layouts = [find_layout(file, given) for file in files]
        self.cut: dict[str, int] = {}  # by file, its last line if that was cut short
        for place, (file, layout) in enumerate(zip(files, self.layouts, strict=True)):
            separator = SEPARATORS[layout.separator]
            if file.kind == "text" and (end := cut_row(file.text, separator, file.crashed)):
                self.files[place] = replace(file, text=file.text[:end])
                self.cut[file.name] = file.text.count("\n", 0, end) + 1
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
        # How long the lists are shows only in the whole file.
        self._as_text = self._parsed((), ()) if self._has_lists() else []
        self.lists = Lists(self._as_text, given)
        self.columns = self.lists.columns(self.columns)

    def _has_lists(self) -> bool:
        pairs = zip(self.files, self.layouts, strict=True)
        return any(layout.separator != "space" and may_hold_lists(f.text) for f, layout in pairs)

    def described(self) -> list[dict[str, Any]]:
        """What another program needs to know to find the same tables."""
        return [
            {key: getattr(file, key) for key in ("kind", "nested", "sheet", "encoding")}
            | {"columns": names}
            | ({"cut": True} if file.name in self.cut else {})
            | {key: getattr(layout, key) for key in ("separator", "decimal", "skipped")}
            for file, layout, names in zip(self.files, self.layouts, self.names, strict=True)
        ]

    def first_rows(self, count: int) -> list[list[str]]:
        sample = self.layouts[0].sample[:count]
        rows = [self.lists.row(dict(zip(self.names[0], row, strict=False))) for row in sample]
        return [[row.get(name, "")[:80] for name in self.columns] for row in rows]

    def parse(self, measured: Collection[str], may_be_absent: Collection[str]) -> list[Part]:
        for file, names in zip(self.files, self.names, strict=True):
            for name in measured:
                if name not in names and name not in may_be_absent and not list_of(name):
                    raise InputError(
                        f"{file.name} has no column {name}, which another file has. "
                        "Give the files the same column names, or read them one at a time."
                    )
        parts = self._as_text or self._parsed(measured, may_be_absent)
        return [self.lists.spread(part, measured) for part in parts]

    def _parsed(self, measured: Collection[str], may_be_absent: Collection[str]) -> list[Part]:
        each = zip(self.files, self.layouts, self.names, strict=True)
        return [_parse(*one, measured, may_be_absent) for one in each]


def _parse(
    file: TextFile,
    layout: TextLayout,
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
    lines -= file.kind not in ("text", "xlsx")  # such a file has no row for the header
    return Part(file.name, table, lines, "line" if file.sheet is None else "row", layout.decimal)


def _read_csv(
    file: TextFile, body: str, layout: TextLayout, names: list[str], measured: Collection[str]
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


def _parser_error(file: TextFile, body: str, layout: TextLayout, message: str) -> InputError:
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


def _line_numbers(file: TextFile, body: str, table: pd.DataFrame, layout: TextLayout) -> Ints:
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


def _refuse_short_lines(file: TextFile, body: str, layout: TextLayout, needed: int) -> None:
    """With spaces between cells, an empty cell moves those after it into the wrong columns."""
    for line, text in enumerate(body.split("\n"), layout.skipped + 1):
        words = text.split()
        if len(words) < needed and any(map(cells.is_number, words)) and words[0][0] != "#":
            raise InputError(
                f"Line {line} of {file.name} has only {len(words)} of {len(layout.names)} cells, "
                "and spaces do not show which are empty. Write NA in each empty cell."
            )
