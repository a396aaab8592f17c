"""Other formats as CSV text, so that one reader checks them all."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePath
from typing import Any

from imm.data.formats import json_records, matlab, r
from imm.data.formats.nested import ELEMENT, Found, plain, tables_in
from imm.data.limits import MAX_SET_SIZE, too_deep, too_large
from imm.data.options import Choice, Question
from imm.errors import InputError

_LONGEST_TEXT = 5000  # beyond it lie pictures and recordings, as text
_ROWS_AT_ONCE = 20
_TOP = "(top level)"
_HOW_TO_EXPORT = {
    ".xls .xlsb .ods .numbers": "In your spreadsheet program, save it as .xlsx or CSV.",
    ".sav .zsav": "In SPSS, choose File > Save As, and the type CSV.",
    ".dta": "In Stata, use export delimited.",
    ".sas7bdat": "In SAS, use PROC EXPORT with DBMS=CSV.",
    ".jasp .omv": "In JASP or jamovi, export the data as CSV.",
    ".psydat": "Read the .csv file that PsychoPy wrote beside it.",
    ".edat .edat2 .edat3 .emrg2 .emrg3": "In E-DataAid, choose File > Export, and Excel.",
    ".pkl .pickle .parquet .feather .h5 .hdf5": "In Python, load it and use DataFrame.to_csv.",
    ".npy .npz": "In Python, load it and use numpy.savetxt.",
    ".mat": "In MATLAB or Octave, save it again with '-v7'.",
    ".zip .jrzip .7z .rar .tar": "Unpack it, and read its files.",
}


@dataclass(frozen=True)
class Converted:
    text: str
    kind: str  # "mat", "rda", "rds" or "json"
    path: str  # of the table within the file
    warnings: tuple[str, ...]
    nested: bool  # it is not simply the file's object, or one of them


def how_to_export(name: str) -> str | None:
    suffix = PurePath(name).suffix.lower()
    return next((how for kinds, how in _HOW_TO_EXPORT.items() if suffix in kinds.split()), None)


def from_binary(name: str, content: bytes, wanted: str | None, room: int) -> Converted | None:
    """None if the file is neither MATLAB's nor R's."""
    if content.startswith(b"MATLAB ") and content[126:128] in (b"IM", b"MI"):
        kind, value = "mat", matlab.read_matlab(name, content, room)
    elif content.startswith(r.SIGNATURES):
        kind, value = r.read_r(name, content, room)
    else:
        return None
    try:
        return _converted(name, kind, plain(value), wanted, room)
    except RecursionError:
        raise too_deep(name) from None


def from_json(name: str, text: str, wanted: str | None, room: int) -> Converted | None:
    """None if the text is not JSON."""
    if not json_records.START.match(text):
        return None
    return _converted(name, "json", json_records.read_json(name, text), wanted, room)


def _converted(name: str, kind: str, value: Any, wanted: str | None, room: int) -> Converted:
    tables = {path or _TOP: table for path, table in tables_in(value)}
    path = _choose(name, tables, wanted)
    table, warnings = tables[path], []
    if table.unused:
        warnings.append(f"Not read, for lack of a value per trial: {', '.join(table.unused[:12])}.")
    if table.stacked > 1:
        warnings.append(
            f"{table.stacked} sets of trials were read together, and the column {ELEMENT} numbers "
            "them. If they are people, name it as the participant."
        )
    own = value.get(path) if kind == "rda" else value
    nested = not (isinstance(own, dict) and own.keys() == table.columns.keys())
    text = _as_csv(name, table, room)
    return Converted(text, kind, "" if path == _TOP else path, (*warnings,), nested)


def _choose(name: str, tables: dict[str, Found], wanted: str | None) -> str:
    if wanted is not None and wanted in tables:
        return wanted
    if not tables:
        raise InputError(
            f"{name} holds no table, and no vectors with a value for each trial. "
            "Save the trials as CSV, with a row for each."
        )
    longest_first = sorted(tables, key=lambda path: -len(tables[path]))
    likely = [path for path in longest_first if tables[path].has_responses] or longest_first
    if wanted is None and len(likely) == 1:
        return likely[0]
    problem = "several tables" if wanted is None else f"no table {wanted!r}"
    paths = list(dict.fromkeys(likely + longest_first))[:40]
    choices = [
        Choice(f"{path}, with {len(tables[path]):,} rows", {"sheet": path}) for path in paths
    ]
    raise Question(f"{name} has {problem}. Which holds the trials?", choices)


def _as_csv(name: str, table: Found, room: int) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, table.columns))
    rows = zip(*map(_cells, table.columns.values()), strict=True)
    for _ in range(0, len(table), _ROWS_AT_ONCE):
        writer.writerows(islice(rows, _ROWS_AT_ONCE))
        if text.tell() > room:
            raise too_large(f"{name} holds too large a table")
    return text.getvalue()


def _cells(column: list[Any]) -> Iterable[Any]:
    kinds = set(map(type, column))
    if kinds <= {int, type(None)}:
        return column
    if kinds <= {int, float, type(None)}:  # a call for each cell would double the time
        return ("" if x is None or x != x else repr(x).removesuffix(".0") for x in column)
    # MATLAB and R do not tell a list of one from its item, nor an empty list from no value.
    if list in kinds and any(type(cell) is list and cell for cell in column):
        return (_cell([cell] if type(cell) in (int, float) else cell) for cell in column)
    return map(_cell, column)


def _cell(value: Any) -> str:
    if type(value) is float:
        return "" if value != value else repr(value).removesuffix(".0")
    if type(value) is not list:
        text = "" if value is None else str(value)[:_LONGEST_TEXT]
        return " ".join(text.replace("\0", "").splitlines())
    if len(value) > MAX_SET_SIZE:
        return f"a list of {len(value)}"
    return f"[{', '.join(_cell(item) or 'NA' for item in value)}]"[:_LONGEST_TEXT] if value else ""
