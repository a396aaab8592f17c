"""Which rows are trials, and how many items each one showed."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats, Ints
from imm.circular import TAU
from imm.data.cells import is_number, number
from imm.data.constant_size import constant_sizes
from imm.data.deadline import may_have_timed_out
from imm.data.doubts import SET_SIZE
from imm.data.limits import MAX_SET_SIZE, MAX_TRIALS, too_large
from imm.data.options import Choice, Question
from imm.data.report import LeftOut, Report
from imm.data.roles import Roles
from imm.data.sheet import Sheet
from imm.errors import InputError

NOT_A_NUMBER = "which is not a number. Correct it, or name it as a code in the option `missing`."
NO_OTHER_CODE = "none"  # among the codes, it ends the search for more
_USUAL_CODES = (-999, 999, -9999, 9999, -99999, 99999, -99, 99, -9, -1, 888, -888, 777, 666, 0)
_SUMMARY = r"(?i)\s*(grand )?(totals?|sum|mean|average|summe|gesamt|mittelwert)\s*:?\s*"


def blank_codes(sheet: Sheet, roles: Roles, missing: list[str]) -> None:
    """Empty the cells that hold a numeric code for "no value"."""
    for code in (number(code.replace(",", ".")) for code in missing if is_number(code)):
        # Zero is an ordinary response, and a small code an ordinary time or position.
        angles = [roles.error, roles.response, roles.target, *roles.listed]
        columns = roles.columns if abs(code) > 360 else angles
        for name in filter(None, roles.non_targets if code == 0 else columns):
            if name != roles.rt or code < 0:
                sheet.values[name][sheet.values[name] == code] = np.nan


def leave_out(sheet: Sheet, rows: Flags, reason: str, report: Report) -> Sheet:
    if rows.any():
        places = [sheet.where(row) for row in np.flatnonzero(rows)[:5].tolist()]
        report.left_out.append(LeftOut(reason, int(rows.sum()), places))
    return sheet.take(~rows)


def keep_trials(
    sheet: Sheet, roles: Roles, report: Report, choose: Callable[[Sheet], Sheet]
) -> Sheet:
    """Leave out, and count, every row but the trials that were answered or missed a deadline."""
    answer = roles.response or roles.error
    shown = [name for name in (roles.target, roles.set_size, *roles.listed) if name]
    headers = np.concatenate([_repeats_name(part.cells[answer]) for part in sheet.parts])
    sheet = leave_out(sheet, headers, "the header again", report)
    sheet = leave_out(sheet, _summary_rows(sheet), "a total or mean under the table", report)
    has_display = np.isfinite(sheet.block(shown)).any(axis=1)
    if roles.response:
        stimuli = [*filter(None, [roles.target]), *roles.listed]
        blank = ~np.isfinite(sheet.block(stimuli)).any(axis=1)
        no_trial = blank & (~has_display | ~np.isfinite(sheet.values[answer]))
    else:
        no_trial = ~has_display & ~np.isfinite(sheet.values[answer]) & bool(shown)
    sheet = leave_out(sheet, no_trial, "not a trial, such as instructions or an empty row", report)
    sheet = choose(sheet)
    unanswered = np.isnan(sheet.values[answer])
    if roles.rt:
        late = may_have_timed_out(sheet, answer, roles.rt)
        if "deadline" in report.options:
            unanswered &= ~late
        report.unanswered = int((unanswered & late).sum())
    sheet = leave_out(sheet, unanswered, "no response", report)
    _ask_about_words(sheet, answer, report.options.get("missing", []))
    sheet.refuse(np.isinf(sheet.values[answer]), [answer], NOT_A_NUMBER)
    require_trials(sheet, answer)
    return sheet


def _ask_about_words(sheet: Sheet, column: str, named: list[str]) -> None:
    """A word that recurs among the responses, such as "timeout", is likely a code."""
    unreadable = np.isinf(sheet.values[column])
    words = sorted({sheet.text(row, column) for row in np.flatnonzero(unreadable)[:50].tolist()})
    plain = all(word.replace(" ", "").replace("_", "").isalpha() for word in words)
    if plain and 0 < len(words) <= 3 and unreadable.mean() < 0.5 and not set(words) & set(named):
        raise Question(
            f"{sheet.describe(unreadable, [column])}, which is not a number. Correct it, unless it "
            'is a code for "no value".',
            [Choice(f"{' or '.join(words)} means no value", {"missing": [*named, *words]})],
        )


def _repeats_name(column: "pd.Series[Any]") -> Flags:
    if column.dtype.kind in "iuf":
        return np.zeros(len(column), bool)
    text = column.astype("str").str.strip().str.lower()
    return (text == str(column.name).lower()).to_numpy(bool)


def require_trials(sheet: Sheet, column: str) -> None:
    if len(sheet) > MAX_TRIALS:
        raise too_large(f"The data have {len(sheet):,} trials")
    if not len(sheet):
        raise InputError(
            f"No row is a trial with a number in the column {column}. "
            "Check that this is the right file, and the right column."
        )


def _summary_rows(sheet: Sheet) -> Flags:
    """Rows at the foot of a file whose first cell says Total or Mean, and no row above does."""
    found = []
    for index, part in enumerate(sheet.parts):
        foot = part.cells.iloc[-12:, 0].astype("str").str.fullmatch(_SUMMARY).fillna(False)
        rows = foot.index[foot.to_numpy(bool)] if foot.sum() <= 3 else foot.index[:0]
        found += [(index, row) for row in rows]
    summary = np.zeros(len(sheet), bool)
    for index, row in found:
        summary |= (sheet.part_of_row == index) & (sheet.row_in_part == row)
    return summary


def require_numbers(sheet: Sheet, names: list[str], needed: Flags | bool, if_blank: str) -> Floats:
    """A block of columns with a number wherever one is needed, and NaN elsewhere."""
    block = sheet.block(names)
    sheet.refuse(np.isinf(block) & needed, names, NOT_A_NUMBER)
    sheet.refuse(np.isnan(block) & needed, names, if_blank)
    return np.where(needed, block, np.nan)


def set_sizes(sheet: Sheet, roles: Roles, report: Report) -> Ints:
    width, role = len(roles.listed), "items" if roles.items else "non_targets"
    if constant := report.options.get("constant_set_size"):
        return constant_sizes(sheet, roles, constant, report)
    if not roles.set_size:
        if SET_SIZE not in report.open:
            report.understood.append(
                f"Set size: counted from the {role.replace('_', '-')}."
                if width
                else "Set size: taken as 1, since no column gives it or the non-targets."
            )
        present = ~np.isnan(sheet.block(roles.listed))
        if roles.items:
            return np.asarray(np.maximum(present.sum(axis=1), 1), np.intp)
        return np.asarray(1 + (present * np.arange(1, width + 1)).max(axis=1, initial=0), np.intp)
    column = [roles.set_size]
    sizes = require_numbers(sheet, column, True, "but the row is a trial. Fill it in.")[:, 0]
    sheet.refuse(
        (sizes < 1) | (sizes > MAX_SET_SIZE) | (sizes % 1 != 0),
        column,
        f"but a set size is a whole number from 1 to {MAX_SET_SIZE}. Correct it.",
    )
    most = width + (not roles.items)
    sheet.refuse(
        (sizes > most) & (width > 0),
        column,
        f"but the columns {', '.join(roles.listed)} allow only {most} items. "
        f"Name all of them in the option `{role}`, or leave it empty to use none.",
    )
    report.understood.append(f"Set size: {roles.set_size}.")
    return sizes.astype(np.intp)


def ask_about_codes(
    sheet: Sheet, names: list[str], angles: Floats, roles: Roles, given: Mapping[str, Any]
) -> None:
    """A code such as -999 for "no value" would otherwise pass for an angle."""
    named = given.get("missing", [])
    if "missing" in given and (not named or {NO_OTHER_CODE, ""} & {c.lower() for c in named}):
        return
    is_non_target = np.isin(names, roles.non_targets)
    # Beside the usual codes, one negative whole number among responses that are never negative.
    negative = np.unique(angles[angles[:, 0] < 0, 0][:1000])
    lone = [int(negative[0])] if len(negative) == 1 and negative[0] % 1 == 0 else []
    present = [code for code in dict.fromkeys([*_USUAL_CODES, *lone]) if (angles == code).any()]
    ordinary = np.isfinite(angles) & ~np.isin(angles, present)
    ranges = [angles[ordinary], angles[ordinary[:, 0], 0]] if present else []

    def is_odd(code: int) -> bool:
        among_responses = bool(roles.response) and (angles[:, 0] == code).any()
        return any(_out_of_range(code, values) for values in ranges[: 1 + among_responses])

    for code in present:
        hits = (angles == code) & (is_non_target | (code != 0))
        if is_odd(code) or _too_common(code, hits, angles, is_non_target):
            codes = [str(value) for value in dict.fromkeys([code, *filter(is_odd, present)])]
            no_more = [*named, NO_OTHER_CODE] if named else []
            raise Question(
                f'{sheet.describe(hits, names)}. Is that a code for "no value"?',
                [
                    Choice(f"{' or '.join(codes)} means no value", {"missing": [*named, *codes]}),
                    Choice("it is a real angle", {"missing": no_more}),
                ],
            )


def _out_of_range(code: int, ordinary: Floats) -> bool:
    if abs(code) > 360:  # but for a wheel with more steps than that
        return bool(np.sum(np.abs(ordinary) > 0.9 * abs(code)) < 5)
    if len(ordinary) < 20:
        return False
    return bool(abs(code) > 7 > TAU * 1.01 >= np.abs(ordinary).max() or code < 0 <= ordinary.min())


def _too_common(code: int, hits: Flags, angles: Floats, is_non_target: Flags) -> bool:
    """Whether a column has the code far more often than any other value."""
    for column in np.flatnonzero(hits.sum(axis=0) >= 8):
        if abs(code) < 99 and not is_non_target[column]:
            continue  # errors are meant to pile up near zero
        values = angles[:, column]
        counts = np.unique(values[np.isfinite(values) & (values != code)], return_counts=True)[1]
        if hits[:, column].sum() > 4 * counts.max(initial=1):
            return True
    return False
