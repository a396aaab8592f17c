"""Which of the trials that were read `Trials.take` has kept."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Flags, Ints
from imm.data.report import LeftOut, Report, count_cells

_REASON = "not selected with take"


@dataclass(frozen=True, eq=False)
class Selection:
    rows: Ints  # among the trials that were read
    answered: Flags  # which of the trials that were read have a response

    def described(self) -> dict[str, Any]:
        """For a saved fit. bmm never sees a trial without a response, so R counts without them."""
        among_answered = (self.answered.cumsum() - 1)[self.rows[self.answered[self.rows]]]
        return {"taken": _as_ranges(self.rows), "taken_responses": _as_ranges(among_answered)}

    def reported(self, report: Report, table: pd.DataFrame, set_size_column: str) -> Report:
        """The report, with the counts of the selected trials in `table`."""
        dropped = np.flatnonzero(np.bincount(self.rows, minlength=len(self.answered)) == 0)
        left_out = [rows for rows in report.left_out if rows.reason != _REASON]
        if len(dropped):
            where = [f"trial {row + 1}" for row in dropped[:5]]
            left_out.append(LeftOut(_REASON, len(dropped), where))
        columns = [name for name in (report.participant, set_size_column) if name in table]
        cells = count_cells(table, list(filter(None, columns))) if report.cells else []
        return replace(report, trials=len(table), left_out=left_out, cells=cells)


def _as_ranges(rows: Ints) -> str:
    """Such as "0:20 25:26", as Python writes slices."""
    starts, ends = np.diff(rows, prepend=-2) != 1, np.diff(rows, append=-2) != 1
    return " ".join(f"{a}:{b + 1}" for a, b in zip(rows[starts], rows[ends], strict=True))


def ranges_in(text: str) -> list[tuple[int, int]]:
    """Raises ValueError for anything but numbers, so that none of the text reaches a script."""
    return [(int(start), int(stop)) for start, stop in (each.split(":") for each in text.split())]
