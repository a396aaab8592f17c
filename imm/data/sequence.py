"""Each trial's target on the wheel, and what came in the trial just before it."""

import numpy as np
import pandas as pd

from imm.arrays import Floats, Ints
from imm.circular import wrap
from imm.data import names

_BLOCK = "(?:block|session|run|day)s?(?:number|num|nr|no|n|id|index|thisn|thisrepn)?"
_TRIAL = "trials?(?:number|num|nr|no|n|id|index|count|thisn|inblock)?"


def context_of(
    target: Floats, error: Floats, table: pd.DataFrame, separate: list[str], row: Ints
) -> Floats:
    """The columns of `Displays.context`, with NaN where the trial before is not among these.

    Parameters
    ----------
    target, error : array
        In radians.
    table : DataFrame
        The trials' columns. A sequence ends with each block or session that they name.
    separate : list of str
        Other columns whose levels have sequences of their own, such as the participant.
    row : array
        Each trial's row in its file. It orders the trials unless a column numbers them.
    """
    texts = [name for name in table.columns if isinstance(name, str)]
    run = np.zeros(len(table), np.int64)
    for name in dict.fromkeys([*separate, *names.matching(_BLOCK, texts)]):
        codes, levels = pd.factorize(table[name], use_na_sentinel=False)
        run = pd.factorize(run * len(levels) + codes)[0].astype(np.int64)
    order, place = np.argsort(run, kind="stable"), row.astype(np.float64)
    for name in names.matching(_TRIAL, texts):
        if table[name].dtype.kind in "iuf" and table[name].nunique() > 2:
            place = table[name].to_numpy(np.float64, na_value=np.nan)
            numbered = np.lexsort((place, run))
            # Numbers that start again, in blocks that no column names, leave the file's order.
            if not ((np.diff(place[numbered]) == 0) & (np.diff(run[numbered]) == 0)).any():
                order = numbered
            break
    gaps = np.where(np.diff(run[order]) == 0, np.diff(place[order]), np.nan)
    # A log may have several rows a trial. A wider gap than the usual one is a trial left out.
    usual = pd.Series(gaps[gaps > 0]).mode().min()
    now, before = order[1:][gaps == usual], order[:-1][gaps == usual]
    context = np.full((len(target), 3), np.nan)
    context[:, 0] = target
    context[now, 1] = wrap(target[before] - target[now])
    context[now, 2] = wrap(context[now, 1] + error[before])
    return context
