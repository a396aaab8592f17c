"""Where the table lies in a text file: its separator, decimal mark and header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from imm.data.cells import is_number
from imm.data.files import SAVE_AS, TextFile
from imm.data.limits import MAX_COLUMNS
from imm.data.names import names_a_response
from imm.errors import InputError

SEPARATORS = {",": ",", ";": ";", "tab": "\t", "|": "|", "space": " "}
_SAMPLE_ROWS = 120
_SAMPLE_CHARACTERS = 500_000


@dataclass(frozen=True)
class TextRow:
    first_line: int
    last_line: int
    cells: list[str]

    @property
    def numbers(self) -> int:
        return sum(map(is_number, self.cells))

    @property
    def width(self) -> int:
        """The cells up to the last one that is filled."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell), default=0)


@dataclass(frozen=True)
class TextLayout:
    separator: str
    decimal: str
    names: list[str]  # "" where a column has none
    has_header: bool
    skipped: int  # the lines above the first row of data
    title_lines: list[int]
    sample: list[list[str]]


def find_layout(file: TextFile, given: Mapping[str, Any]) -> TextLayout:
    top = file.text[:_SAMPLE_CHARACTERS]
    if re.match(r"\s*<[?!a-zA-Z]", top):
        raise InputError(f"{file.name} holds markup, not a table. {SAVE_AS}")
    if file.kind not in ("text", "xlsx"):
        given = {"header_line": 1, "decimal": "."}
    stated = "," if file.sheet is not None else given.get("separator")
    splits = {name: _split(top, name) for name in ([stated] if stated else SEPARATORS)}
    separator = max(splits, key=lambda name: _tidiness(splits[name]))
    rows = splits[separator]
    if not rows or max(len(row.cells) for row in rows) > MAX_COLUMNS:
        raise InputError(
            f"{file.name} is not a table of up to {MAX_COLUMNS:,} columns. "
            "Give it a row for each trial and a column for each variable."
        )
    header = _header(file.name, rows, given.get("header_line"))
    skipped = header.last_line if header else _first_data_row(rows).first_line - 1
    data = [row for row in rows if row.first_line > skipped]
    return TextLayout(
        separator,
        given.get("decimal") or _decimal_mark(data),
        _names(header, data) if header else [""] * max(row.width for row in data),
        header is not None,
        skipped,
        [row.first_line for row in rows if row.last_line <= skipped and row is not header],
        [row.cells for row in data],
    )


def _split(text: str, separator: str) -> list[TextRow]:
    """The first rows that hold anything."""
    lines = io.StringIO(text)
    source = (line.replace("\t", " ").strip() for line in lines) if separator == "space" else lines
    reader = csv.reader(source, delimiter=SEPARATORS[separator], skipinitialspace=True)
    rows, line = [], 0
    try:
        for cells in islice(reader, _SAMPLE_ROWS):
            rows.append(TextRow(line + 1, reader.line_num, [cell.strip() for cell in cells]))
            line = reader.line_num
    except csv.Error:  # a quote that never closes under this separator
        pass
    return [row for row in rows if any(row.cells)]


def _tidiness(rows: list[TextRow]) -> tuple[bool, bool, int, int]:
    """The right separator frees the header's names, and the most numbers in rows of one length."""
    named = any(names_a_response(row.cells) for row in _wide(rows) if _could_be_header(row))
    lengths = Counter(len(row.cells) for row in rows)
    usual, count = lengths.most_common(1)[0] if rows else (0, 0)
    cut = sum(any(c.count("[") != c.count("]") for c in row.cells) for row in rows)  # lists
    return named, 4 * cut <= len(rows), sum(row.numbers for row in rows), count if usual > 1 else 0


def _wide(rows: list[TextRow]) -> list[TextRow]:
    """Without titles and other rows that are half as wide as most, or less."""
    widths = sorted(row.width for row in rows)
    return [row for row in rows if 2 * row.width > widths[len(rows) // 2]]


def _could_be_header(row: TextRow) -> bool:
    return 2 * row.numbers < sum(map(bool, row.cells))


def _first_data_row(rows: list[TextRow]) -> TextRow:
    return next((row for row in rows if row.numbers and not row.cells[0].startswith("#")), rows[0])


def _header(name: str, rows: list[TextRow], line: int | None) -> TextRow | None:
    if line == 0:
        return None
    if line is not None:
        for row in rows:
            if row.first_line == line:
                return row
        raise InputError(f"Line {line} of {name} is not a header. Correct header_line.")
    wide = _wide(rows)
    numeric = sorted(row.numbers for row in rows)[len(rows) // 2]
    start = next((row.first_line for row in wide if row.numbers >= max(numeric, 1)), None)
    above = [row for row in wide if start is None or row.first_line < start]
    candidates = [row for row in above if _could_be_header(row)]
    named = [row for row in candidates if names_a_response(row.cells)]
    wordy = [row for row in candidates if not row.numbers]
    # Of equals, the first: a later one is a repeated header or a row of instructions.
    return max(named or wordy, key=lambda row: sum(map(bool, row.cells)), default=None)


def _names(header: TextRow, data: list[TextRow]) -> list[str]:
    names = [" ".join(cell.split()) for cell in header.cells]
    if names[0] == "#" and names[1:] and all(len(row.cells) < len(names) for row in data):
        del names[0]  # numpy.savetxt writes the header as a comment
    names[0] = names[0].removeprefix("# ")
    one_more = all(len(row.cells) == len(names) + 1 for row in data)
    if data and one_more and any(row.cells[-1] for row in data):
        first = [row.cells[0] for row in data]
        if len(set(first)) == len(first) and all(map(str.isdecimal, first)):
            return ["", *names]  # R's write.table gives its row names no heading
    return names


def _decimal_mark(rows: list[TextRow]) -> str:
    cells = [cell for row in rows for cell in row.cells if is_number(cell)]
    # 1,234 and 1.234 could be either, so they only break a tie.
    clear = [cell for cell in cells if not re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", cell)]
    return max(".,", key=lambda mark: [sum(mark in c for c in some) for some in (clear, cells)])
