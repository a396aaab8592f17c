"""From the text of cells to numbers and labels."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Floats

# How R, MATLAB, Python, JavaScript, SPSS and spreadsheets write "no value".
BLANKS = ["", "NA", "NaN", "nan", "None", "null", "N/A", "#N/A", "<NA>", "undefined", "[]"]
BLANKS += [".", "-", "--", "–", "—", "#NULL!"]
_BLANKS = {word.lower() for word in BLANKS}

# Text that is not a number is kept as infinity, and refused only where a trial needs the cell.
UNREADABLE = np.inf

_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([, ']\d{3})+(\.\d*)?", re.ASCII)
_SWAP_MARKS = str.maketrans(",.", ".,")


def number(cell: str, decimal: str = ".") -> float:
    """The cell's value: NaN if it is blank, UNREADABLE if it is other text."""
    text = unicodedata.normalize("NFKC", cell).strip()
    if text.lower() in _BLANKS:
        return np.nan
    if text.startswith("[") and text.endswith("]"):  # PsychoPy's list of one click
        text = text[1:-1]
    text = text.replace("−", "-").removesuffix("°")
    # The file's decimal mark comes first, as it decides what 1,234 means.
    spellings = [text, text.translate(_SWAP_MARKS)]
    for spelling in reversed(spellings) if decimal == "," else spellings:
        if _PLAIN.fullmatch(spelling) or _GROUPED.fullmatch(spelling):
            return float(re.sub(r"[, ']", "", spelling))
    return UNREADABLE


def is_number(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return bool(_PLAIN.fullmatch(cell.strip().replace("−", "-").replace(",", ".")))


def numbers(column: "pd.Series[Any]", decimal: str, missing: Sequence[str]) -> Floats:
    """A column of measurements. Words in `missing` count as blank."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan, copy=True)
    words = {code.lower() for code in missing if not is_number(code)}

    def value(cell: object) -> float:
        if isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e300:
            return float(cell)
        return np.nan if str(cell).strip().lower() in words else number(str(cell), decimal)

    if pd.api.types.infer_dtype(column) != "string":
        column = column.map(lambda cell: str(cell) if isinstance(cell, list) else cell)
    codes, levels = pd.factorize(column)
    texts = np.asarray(levels, object)
    values = np.full(len(texts) + 1, np.nan)
    if decimal == "." and pd.api.types.infer_dtype(texts) == "string":
        values[:-1] = pd.to_numeric(texts, errors="coerce")
    rest = np.flatnonzero(~np.isfinite(values[:-1]))
    values[rest] = list(map(value, texts[rest]))
    return values[codes]


def labels(column: "pd.Series[Any]", decimal: str) -> "pd.Series[Any]":
    """A column of conditions or ids: numbers if that keeps all its levels apart, else text."""
    codes, found = pd.factorize(column)
    levels = pd.Series(found, dtype="str").str.strip().str.normalize("NFC")
    spellings = levels[~levels.str.lower().isin(_BLANKS)]
    values = pd.to_numeric(spellings.str.replace(decimal, ".", regex=False), errors="coerce")
    numeric = (
        len(values) > 0
        and (values.astype(float).abs() < 1e15).all()
        and values.nunique() == spellings.nunique()
        and not spellings.str.match(r"0\d").any()
    )
    by_level = values.reindex(levels.index) if numeric else levels.where(levels != "")
    result = by_level.reindex(codes).reset_index(drop=True)
    return result.astype(np.int64) if numeric and (result % 1 == 0).all() else result
