"""What crashes and slips do to files. Each is named, or left out and counted."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import pandas as pd

from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.sheet import Sheet
from imm.errors import InputError

_LINES_COMPARED = 30
_MOST_LEVELS, _FEW_EMPTY = 24, 0.1


def without_final_zeros(content: bytes) -> tuple[bytes, int]:
    """A crash can leave a file padded with zero bytes. Gives the rest, and how many there were."""
    kept = len(content.rstrip(b"\0"))
    if content[1:2] == b"\0" or content.startswith(b"\xff\xfe"):
        kept += kept % 2  # in UTF-16 the last character ends in a zero
    return (content[:kept], len(content) - kept) if 0 < kept < len(content) else (content, 0)


def cut_row(text: str, separator: str, crashed: bool) -> int | None:
    """Where the last line starts, if the file was cut within it.

    Such a line has fewer cells than those above it, or stops dead where they go on.
    """
    *above, last = text[-200_000:].rstrip("\n").split("\n")[-_LINES_COMPARED:]
    above, unended = above[1:], not text.endswith("\n")
    if len(above) < 2 or last.startswith("#") or not re.search(r"\d", last):
        return None

    def cells(line: str) -> list[str]:
        return line.split() if separator == " " else next(csv.reader([line], delimiter=separator))

    try:
        rows, own = list(map(cells, above)), cells(last)
    except csv.Error:
        return None
    if len(widths := set(map(len, rows))) > 1 or any(line.count('"') % 2 for line in above):
        cut = crashed and unended
    else:
        stops_dead = last.count('"') % 2 or (not own[-1] and all(row[-1] for row in rows))
        cut = len(own) < max(widths) or (unended and bool(crashed or stops_dead))
    return len(text.rstrip("\n")) - len(last) if cut else None


class Misspelling(NamedTuple):
    file: str
    usual: str
    own: str
    alike: bool  # else the two only stand in the same place


def misspellings(files: Sequence[str], headers: Sequence[Sequence[str]]) -> list[Misspelling]:
    """Where a file lacks a column that most have, and has one in its place that most lack."""
    counts = Counter(name for header in headers for name in header)
    usual = max(headers, key=lambda header: sum(2 * counts[n] - len(headers) for n in header))
    found = []
    for file, header in zip(files, headers, strict=True):
        lacking = [name for name in usual if name not in header][:20]
        for own in [name for name in header if name not in usual][:20]:
            for name in lacking:
                same_item = re.findall(r"\d+", name) == re.findall(r"\d+", own)
                alike = same_item and SequenceMatcher(None, name.lower(), own.lower()).ratio() > 0.6
                if alike or usual.index(name) == header.index(own):
                    found.append(Misspelling(file, name, own, alike))
    return found


def report_misspellings(found: Collection[Misspelling], roles: Roles, report: Report) -> None:
    for file, usual, own, alike in found:
        text = f"{file} has a column {own} where the other files have {usual}."
        needed = usual in roles.columns and (alike or usual not in roles.per_item)
        if needed or (own in roles.columns and alike):
            raise InputError(f"{text} Give the files the same column names.")
        if alike:
            report.warnings.append(f"{text} They are read as two columns.")


def report_gaps(sheet: Sheet, table: pd.DataFrame, report: Report) -> None:
    """Files without trials, and the first empty cell of each column that has no role."""
    counts = np.bincount(sheet.part_of_row, minlength=len(sheet.parts))
    if empty := [part.name for part, count in zip(sheet.parts, counts, strict=True) if not count]:
        report.warnings.append(f"No trials are left from {', '.join(empty)}.")
    for name in sheet.others.columns.intersection(table.columns):
        if (gaps := table[name].isna().to_numpy()).any():
            report.gaps[name] = sheet.describe(gaps, [name])
            if is_condition_with_gaps(table[name]):
                report.warnings.append(f"{report.gaps[name]}. A fit cannot use it as it is.")


def is_condition_with_gaps(column: "pd.Series[str]") -> bool:
    return bool(0 < column.isna().mean() <= _FEW_EMPTY and 1 < column.nunique() <= _MOST_LEVELS)
