"""The one rule for which column tells participants apart."""

import numpy as np
import pandas as pd

from imm.arrays import Ints
from imm.data import names


def participant_column(table: pd.DataFrame, file_of_row: Ints | None = None) -> str | None:
    """The column with a participant's name: one that varies, and is not called just `id`."""
    files = np.zeros(len(table), np.intp) if file_of_row is None else file_of_row
    largest_file = np.bincount(files).max(initial=0)
    found = {}
    for name in names.matching(names.PARTICIPANT, (c for c in table if isinstance(c, str))):
        people, filled = table[name].nunique(), table[name].count()
        # An `id` that differs on every row of a file numbers the trials.
        if people >= min(largest_file, filled) and not _repeats(table[name], files):
            continue
        found[name] = (people > 1, not names.matching("id", [name]))
    return max(found, key=found.__getitem__, default=None)


def _repeats(column: "pd.Series[str]", files: Ints) -> bool:
    rows = pd.DataFrame({"value": column.to_numpy(), "file": files}).dropna()
    return bool(rows.duplicated().any())
