"""A trial that is spread over several rows, as when each screen writes its own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats, Ints
from imm.data.options import Choice, Question
from imm.data.report import LeftOut, Report
from imm.data.roles import Roles
from imm.data.sheet import Sheet
from imm.errors import InputError


def join_rows(sheet: Sheet, roles: Roles, given: Mapping[str, Any], report: Report) -> Sheet:
    """The row of each response gains what the earlier rows of its trial state."""
    answer = roles.response or roles.error
    shown = [name for name in roles.columns if name not in (answer, roles.error, roles.rt)]
    shown = [name for name in shown if name != roles.set_size] or shown
    answered = np.isfinite(sheet.values[answer])
    if not given.get("join_rows"):
        if "join_rows" not in given:
            _offer(sheet, shown, answered, answer)
        return sheet
    display = sheet.block(shown)
    trial = _number_trials(display, answered, sheet.part_of_row)
    has_display = np.isfinite(display).any(axis=1)
    in_trial = np.bincount(trial, has_display)[trial] > 0
    # A trial without a response keeps its last row of a display, and is counted as missed.
    last_shown = pd.Series(np.where(has_display, np.arange(len(sheet)), -1)).groupby(trial).max()
    stays = answered | ~in_trial
    stays[last_shown[(last_shown >= 0) & (np.bincount(trial, answered) == 0)]] = True

    def filled(name: str, values: Floats) -> Floats:
        if name in (answer, roles.rt):
            return values
        above = pd.Series(np.where(np.isinf(values), np.nan, values)).groupby(trial).ffill()
        return np.where(above.isna(), values, above)

    others = sheet.others.mask(sheet.others.isin([""])).groupby(trial).ffill()
    values = {name: filled(name, column) for name, column in sheet.values.items()}
    if not stays.all():
        places = [sheet.where(row) for row in np.flatnonzero(~stays)[:5].tolist()]
        report.left_out.append(LeftOut("another row of a trial", int((~stays).sum()), places))
    report.understood.append("Rows: each response is joined to the display above it.")
    return replace(sheet, values=values, others=others, trial_of_row=trial).take(stays)


def _offer(sheet: Sheet, shown: list[str], answered: Flags, answer: str) -> None:
    for name in shown:
        stated = np.isfinite(sheet.values[name])
        if answered.any() and stated.any() and not (stated & answered).any():
            raise Question(
                f"No row has both {name} and {answer}. Is each trial spread over several rows?",
                [
                    Choice("join each response to the display above it", {"join_rows": True}),
                    Choice("no, each row stands alone", {"join_rows": False}),
                ],
            )


def _number_trials(display: Floats, answered: Flags, part_of_row: Ints) -> Ints:
    """A trial starts with a file, with a display after a response, or with a changed display."""
    stated = np.isfinite(display)
    starts = np.diff(part_of_row, prepend=-1) != 0
    so_far: dict[int, float] = {}
    over = False
    for row in np.flatnonzero(stated.any(axis=1) | answered | starts).tolist():
        now = {place: display[row, place] for place in np.flatnonzero(stated[row]).tolist()}
        changed = any(so_far.get(place, value) != value for place, value in now.items())
        if starts[row] or changed or (over and now):
            starts[row], so_far, over = True, {}, False
        so_far |= now
        over |= answered[row]
    return np.asarray(starts.cumsum() - 1, np.intp)


def refuse_second_responses(sheet: Sheet, answer: str) -> None:
    """A rating or a button press in the same column would pass for a report."""
    if (
        sheet.trial_of_row is not None
        and (again := np.diff(sheet.trial_of_row, prepend=-1) == 0).any()
    ):
        raise InputError(
            f"{sheet.describe(again, [answer])}, a second response to one display. Choose the "
            "rows of the reports with a rule for keeping trials, such as screen == 'wheel'."
        )
