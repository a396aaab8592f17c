"""Errors and non-target colours, in radians and relative to the target."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU, wrap
from imm.data.cells import numbers
from imm.data.doubts import COLOURS, deferred
from imm.data.frames import ENOUGH_TRIALS, FRAMES, Clues, find_frame, known_frame, relative_colours
from imm.data.items import HOLE, Slots
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.rows import ask_about_codes, require_numbers
from imm.data.scale import TURN, ask_about_mixed_periods, find_period, find_turn, to_radians
from imm.data.sheet import Sheet
from imm.data.turn import ask_about_own_turn

_SIGNED = "The models need signed errors: give those, or the response and the target."
_MOST_OTHER_TARGETS = 12


class Angles(NamedTuple):
    error: Floats
    response: Floats  # or else the error again
    target: Floats | None  # on the wheel, with NaN where it is unknown
    colours: Floats | None  # of the non-targets; None while their frame is in doubt


def read_angles(
    sheet: Sheet,
    roles: Roles,
    slots: Slots,
    people: Ints,
    given: Mapping[str, Any],
    report: Report,
) -> Angles:
    # A tool's frame is only assumed, so it is no option until the data have been checked.
    tool_frame = None if "frame" in given else report.options.pop("frame", None)
    needs_target = bool(roles.target and (roles.response or given.get("frame") == "absolute"))
    own = [roles.response or roles.error, *[roles.target] * needs_target]
    first = require_numbers(sheet, own, True, "but the row has a response. Fill it in.")
    listed = require_numbers(sheet, roles.listed, slots.shown, HOLE.format("non-target"))
    names, angles = own + roles.listed, np.hstack([first, listed])
    ask_about_codes(sheet, names, angles, roles, given)
    answer, target = first[:, 0], first[:, 1] if needs_target else None
    if roles.probed or (roles.items and roles.target):
        target = slots.target(listed)
    varied_target = target is not None and bool(np.ptp(target) > 0)
    if roles.response and target is not None:
        error = answer - target
        ask_about_own_turn(answer, target, given)
    else:
        error = answer
        _refuse_unsigned(sheet, error, roles.error)
    turn = find_turn(sheet, names, angles, people, given, report)
    if roles.response and roles.error:
        _check_agreement(sheet, roles, error * TAU / turn, turn)
        report.options["error"] = ""
    minus = f"{roles.response} minus {roles.target or 'the probed item'}"
    report.understood.append(f"Error: {minus if roles.response else roles.error}.")
    if needs_target and varied_target and "period" not in given:
        ask_about_mixed_periods(sheet, roles.target, first[:, 1] / turn, people)
    stimuli = target[:, None] if target is not None and varied_target else angles
    factor = find_period(stimuli, error, turn, varied_target, given, report)
    error = wrap(error * factor)
    _check_errors(sheet, error, own[0], report)
    if not roles.listed and COLOURS not in report.open:
        report.understood.append("Non-targets: none, so only models without swaps apply.")
    others = slots.others(listed)
    if target is None and roles.target:
        target = np.where(np.isinf(sheet.values[roles.target]), np.nan, sheet.values[roles.target])
    angles_read = Angles(error, answer * factor, None if target is None else target * factor, None)
    if not np.isfinite(others).any():
        return angles_read._replace(colours=others)
    known = tool_frame or known_frame(own[0], roles.listed[0])
    with deferred(report.open, COLOURS, kind=Question):
        colours = _colours(sheet, roles, others, angles_read, known, given, report)
        return angles_read._replace(colours=colours)
    return angles_read


def _check_agreement(sheet: Sheet, roles: Roles, difference: Floats, own_turn: float) -> None:
    """A file with an error beside its response and target must tell one story."""
    stated = sheet.values[roles.error]
    known = np.isfinite(stated)
    # Doubling and cosines forgive the column's sign, wrapping and period.
    expected = [np.cos(2 * difference[known]), np.cos(4 * difference[known])]
    for turn in {own_turn, *TURN.values()}:
        got = np.cos(2 * stated[known] * TAU / turn)
        if not known.any() or any(np.mean(np.abs(got - e) < 0.08) > 0.98 for e in expected):
            return
    minus = f"{roles.response} minus {roles.target or 'the probed item'}"
    raise Question(
        f"The column {roles.error} is not {minus}. Which gives the response error?",
        [
            Choice(minus, {"response": roles.response, "error": ""}),
            Choice(f"the column {roles.error}", {"error": roles.error, "response": ""}),
        ],
    )


def _refuse_unsigned(sheet: Sheet, error: Floats, column: str) -> None:
    """Signed errors written from 0 up to a full turn pile up at both ends, whatever the unit."""
    if error.min() < 0 < error.max() or not error.any():
        return
    size = np.abs(error[error != 0]) / np.abs(error).max()
    low, high = np.sum(size < 0.25), np.sum(size > 0.75)
    top, middle = np.sum(size > 0.92), np.sum((size > 0.42) & (size <= 0.82)) / 5
    if (
        low > 3 * high
        and low - high > 3 * np.sqrt(low + high)
        and top < middle + 3 * np.sqrt(middle + 1)
    ):
        sheet.refuse(
            error != 0,
            [column],
            f"and every error has the same sign, with no pile just below a full turn. {_SIGNED}",
        )


def _check_errors(sheet: Sheet, error: Floats, column: str, report: Report) -> None:
    off_centre = np.abs(np.sin(error)) > 1e-3
    if off_centre.sum() >= 40 and len(np.unique(np.sign(error[off_centre]))) == 1:
        sheet.refuse(off_centre, [column], f"and every error has the same sign. {_SIGNED}")
    if len(error) >= 40 and np.cos(error).mean() < 2 / np.sqrt(2 * len(error)):
        report.warnings.append(
            "The errors do not cluster around zero. Are the response and target columns right, "
            "and measured from the same point of the wheel?"
        )


def _colours(
    sheet: Sheet,
    roles: Roles,
    others: Floats,
    angles: Angles,
    known: str | None,
    given: Mapping[str, Any],
    report: Report,
) -> Floats:
    """`others` are in the file's unit, and `known` is the frame of a known tool's layout."""
    unit, period = report.options.get("unit"), report.options["period"]
    factor = to_radians(unit, period)
    error, target = angles.error, angles.target
    target = None if target is None or np.isnan(target).any() else target
    if roles.items and target is not None:  # the target is one of them, so they share its scale
        report.options["frame"] = "absolute"
        return relative_colours("absolute", others * factor, error, target)
    columns = others * to_radians(unit, given.get("non_target_period", period))
    rows = np.flatnonzero(np.isfinite(columns[:, 0]))
    rows = rows[:: len(rows) // ENOUGH_TRIALS + 1]

    def other_targets() -> dict[str, Floats]:
        found, limit = dict[str, Floats](), 1.1 * np.nanmax(np.abs(others))
        for name in sheet.others.columns:
            column = sheet.others[name].iloc[rows]
            if len(found) < _MOST_OTHER_TARGETS and name not in report.options.values():
                values = numbers(column[:20], sheet.parts[0].decimal, [])
                if (np.abs(values) <= limit).all() and np.ptp(values) > limit / 3:
                    values = numbers(column, sheet.parts[0].decimal, [])
                    found |= {name: values * factor} if (np.abs(values) <= limit).all() else {}
        return found

    some_targets = None if target is None else target[rows]
    frame = find_frame(
        Clues(columns[rows], error[rows], some_targets, period, known, other_targets), given
    )
    listed = "" if roles.items else f"{', '.join(roles.non_targets)}; "
    own = given.get("non_target_period", period)
    scale = f", where a full turn is {own:.5g}" * (own != period)
    report.settle(f"Non-targets: {listed}{FRAMES[frame]}{scale}.", frame=frame)
    return relative_colours(frame, columns, error, target)
