"""Whose trial each row is."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from imm.data.options import Choice, Question
from imm.data.people import participant_column
from imm.data.report import Report
from imm.data.roles import look_up
from imm.data.rows import leave_out, require_trials
from imm.data.sheet import Sheet

_FEW_EMPTY = 0.1


def settle_participant(
    sheet: Sheet, table: pd.DataFrame, columns: list[str], given: Mapping[str, Any], report: Report
) -> tuple[Sheet, pd.DataFrame]:
    """Names the column in the report, and leaves out the rows in which it is empty."""
    if "participant" in given:
        known = list(dict.fromkeys([*columns, *table.columns]))
        column = look_up("participant", given["participant"], known)
        column = column if column in table else ""
    else:
        column = participant_column(table, sheet.part_of_row) or report.file_column or ""
    report.participant = column or None
    if not column:
        return sheet, table
    report.settle(f"Participant: {column}.", participant=column)
    empty = table[column].isna().to_numpy()
    if "participant" not in given:
        _check(sheet, table[column], report)
    if not empty.any():
        return sheet, table
    sheet = leave_out(sheet, empty, f"no participant in {column}", report)
    require_trials(sheet, column)
    table = table[~empty].reset_index(drop=True)
    if table[column].dtype.kind == "f" and (table[column] % 1 == 0).all():
        table[column] = table[column].astype(np.int64)
    return sheet, table


def _check(sheet: Sheet, people: "pd.Series[Any]", report: Report) -> None:
    column, empty, files = str(people.name), people.isna(), report.file_column
    if empty.any() and empty.groupby(sheet.part_of_row).mean().max() > _FEW_EMPTY:
        raise Question(
            f"{sheet.describe(empty.to_numpy(), [column])}. Who are the participants?",
            [
                Choice("each file is one participant", {"participant": files})
                if files
                else Choice("all trials are one participant's", {"participant": ""}),
                Choice(f"{column}: leave out the rows without one", {"participant": column}),
            ],
            int(not files and people.nunique() > 1),
        )
    if files and people.nunique() == 1 < len(set(sheet.part_of_row[:: max(len(sheet) - 1, 1)])):
        report.warnings.append(
            f"All {len(sheet.parts)} files have the same {column}, so they count as one person's. "
            f"If each is another person's, give {files} in the option `participant`."
        )
