"""Tables as files that a spreadsheet opens without running anything."""

import re

import pandas as pd

from imm.results.result import Result
from imm.results.tables.table import Table

# A spreadsheet set to semicolons or tabs starts a new cell at each, even inside quotes.
_STARTS_A_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@＝＋－＠])""")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def _as_text(cell: object) -> object:
    if not isinstance(cell, str) or _NUMBER.fullmatch(cell):
        return cell
    return _STARTS_A_FORMULA.sub("'", cell)


def safe_csv(table: pd.DataFrame) -> bytes:
    """A table as a CSV file that a spreadsheet opens without running anything.

    Parameters
    ----------
    table : DataFrame
        Such as `result.estimates`. The index is left out.

    Returns
    -------
    bytes
        UTF-8 with a byte-order mark. Text that could be a formula has an apostrophe in front.

    Examples
    --------
    >>> table = pd.DataFrame({"ID": ["=1+1"], "bias": [-0.5]})
    >>> imm.safe_csv(table).decode("utf-8-sig").splitlines()
    ['ID,bias', "'=1+1,-0.5"]
    """
    safe = table.rename(columns=_as_text)
    for place, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(place, safe.iloc[:, place].astype(object).map(_as_text).array)
    # The byte-order mark tells Excel that this is UTF-8.
    return safe.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig", errors="replace")


def table_csv(table: Table) -> bytes:
    return safe_csv(pd.DataFrame(table.data, dtype=object))


def result_tables(result: Result) -> dict[str, pd.DataFrame]:
    """Every table that a result has, by name."""
    tables = {name: pd.DataFrame(t.data, dtype=object) for name, t in result.tables.items()}
    return tables | ({"draws": result.draws} if result.sampled else {})
