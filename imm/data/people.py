"""The one rule for which column tells participants apart."""

import pandas as pd

from imm.data import names


def participant_column(table: pd.DataFrame, files: int = 1) -> str | None:
    """The first column with a participant's name that is filled in, with a value for each file."""
    for name in names.matching(names.PARTICIPANT, (c for c in table if isinstance(c, str))):
        # An `id` that differs on every row numbers the trials.
        if table[name].notna().all() and files <= table[name].nunique() < len(table):
            return name
    return None
