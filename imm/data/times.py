"""Response times, in seconds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Floats, Ints
from imm.data.deadline import has_time
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.rows import leave_out, require_trials
from imm.data.sheet import Sheet
from imm.errors import InputError

# No task has a typical time above 20 s, or below 100 ms.
_MOST_SECONDS, _FEWEST_MILLISECONDS = 20, 100


def keep_timed(sheet: Sheet, column: str, given: Mapping[str, Any], report: Report) -> Sheet:
    """Trials without a time stay, for the models that need none, unless the user says otherwise."""
    timed = has_time(sheet.values[column])
    if not timed.any() and not given.keys() & {"drop_bad_times", "deadline"}:
        return sheet
    require_trials(sheet.take(timed), column)
    if given.get("drop_bad_times"):
        return leave_out(sheet, ~timed, "no response time above zero", report)
    if not timed.all() and "deadline" not in given:
        report.warnings.append(
            f"{sheet.describe(~timed, [column])}, so there is no response time. Models of errors "
            "alone use such trials, and a diffusion model asks whether they timed out."
        )
    return sheet


def read_times(
    sheet: Sheet, column: str, people: Ints, given: Mapping[str, Any], report: Report
) -> Floats:
    """NaN where a trial has none."""
    timed = has_time(sheet.values[column])
    sheet = sheet.take(timed)
    times = sheet.values[column]
    if not len(times) or (len(times) > 4 and np.ptp(times) == 0):
        what = f"the same, {times[0]:g}" if len(times) else "0 or less"
        raise InputError(
            f"Every time in {column} is {what}, so these are not response times. "
            "Name the right column in the option `rt`."
        )
    _refuse_mixed_units(sheet, column, people[timed])
    unit = given.get("rt_unit") or _likely_unit(column, float(np.median(times)))
    seconds = times / 1000 if unit == "milliseconds" else times
    converted = ", converted to seconds" * (unit == "milliseconds")
    report.settle(
        f"Response time: {column}, in {unit}{converted} "
        f"({seconds.min():.3g} to {seconds.max():.4g} s).",
        rt_unit=unit,
    )
    if seconds.max() > 30 * np.median(seconds):
        longest = sheet.describe(times == times.max(), [column])
        report.warnings.append(f"{longest}, far above the rest. Is it a break, or a code?")
    every = np.full(len(timed), np.nan)
    every[timed] = seconds
    return every


def _likely_unit(column: str, median: float) -> str:
    if _MOST_SECONDS < median < _FEWEST_MILLISECONDS:
        raise Question(
            f"The median of {column} is {median:.3g}, which is slow for seconds and fast for "
            "milliseconds.",
            [Choice(f"it is in {unit}", {"rt_unit": unit}) for unit in ("seconds", "milliseconds")],
        )
    return "seconds" if median <= _MOST_SECONDS else "milliseconds"


def _refuse_mixed_units(sheet: Sheet, column: str, people: Ints) -> None:
    times = sheet.values[column]
    small, large = times < _MOST_SECONDS, times >= _FEWEST_MILLISECONDS
    typical = pd.Series(times).groupby(people).transform("median").to_numpy()
    by_person = typical.max() > 100 * typical.min() and small.any() and large.any()
    # 1,234 ms among whole milliseconds reads as 1.234 if the comma is taken for a decimal mark.
    grouped = large.mean() > 0.02 and (times[large] % 1 == 0).all() and (times[small] % 1).any()
    if by_person or grouped or min(small.mean(), large.mean()) > 0.1:
        sheet.refuse(
            small,
            [column],
            f"while other times reach {times.max():g}. Write all times in one unit, "
            "with no thousands separator.",
        )
