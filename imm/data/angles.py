"""Errors and non-target colours, in radians and relative to the target."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU, wrap
from imm.data.frames import FRAMES, find_frame, relative_colours
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.rows import ask_about_codes, require_numbers
from imm.data.scale import TURN, ask_about_mixed_periods, find_period, find_unit
from imm.data.sheet import Mask, Sheet


def read_angles(
    sheet: Sheet,
    roles: Roles,
    shown: Mask,
    people: Ints,
    given: Mapping[str, Any],
    report: Report,
) -> tuple[Floats, Floats, Floats]:
    """Each trial's error, its response or else the error again, and its non-targets' colours."""
    needs_target = bool(roles.response) or (bool(roles.target) and given.get("frame") == "absolute")
    own = [roles.response or roles.error, *[roles.target] * needs_target]
    first = require_numbers(sheet, own, True, "but the row has a response. Fill it in.")
    hole = "but the set size says that this non-target was shown. Fill it in, or delete the row."
    others = require_numbers(sheet, roles.non_targets, shown, hole)
    names, angles = own + roles.non_targets, np.hstack([first, others])
    ask_about_codes(sheet, names, angles, roles, given)
    unit = find_unit(sheet, names, angles, people, given)
    error = first[:, 0] - first[:, 1] if roles.response else first[:, 0]
    if roles.response and roles.error:
        _check_agreement(sheet, roles, error * TAU / TURN[unit])
    source = f"{roles.response} minus {roles.target}" if roles.response else roles.error
    report.understood.append(f"Error: {source}.")
    varied_target = needs_target and np.ptp(first[:, 1]) > 0
    if varied_target and "period" not in given:
        ask_about_mixed_periods(sheet, roles.target, first[:, 1] / TURN[unit], people)
    factor = find_period(first[:, 1:] if varied_target else angles, error, unit, given, report)
    error = wrap(error * factor)
    _check_errors(sheet, error, own[0], report)
    if roles.response:
        report.options.update(replace(roles, error="").as_options())
    if not roles.non_targets:
        report.understood.append("Non-targets: none, so only models without swaps apply.")
    response = first[:, 0] * factor
    if not shown.any():
        return error, response, others
    return error, response, _colours(sheet, roles, others * factor, error, factor, given, report)


def _check_agreement(sheet: Sheet, roles: Roles, difference: Floats) -> None:
    """A file with an error beside its response and target must tell one story."""
    stated = sheet.values[roles.error]
    known = np.isfinite(stated)
    # Doubling and cosines forgive the column's sign, wrapping and period.
    expected = [np.cos(2 * difference[known]), np.cos(4 * difference[known])]
    for turn in TURN.values():
        got = np.cos(2 * stated[known] * TAU / turn)
        if not known.any() or any(np.mean(np.abs(got - e) < 0.08) > 0.98 for e in expected):
            return
    raise Question(
        f"The column {roles.error} is not {roles.response} minus {roles.target}. "
        "Which gives the response error?",
        [
            Choice(f"the column {roles.error}", {"error": roles.error}),
            Choice(f"{roles.response} minus {roles.target}", {"response": roles.response}),
        ],
    )


def _check_errors(sheet: Sheet, error: Floats, column: str, report: Report) -> None:
    off_centre = np.abs(np.sin(error)) > 1e-3
    if off_centre.sum() >= 40 and len(np.unique(np.sign(error[off_centre]))) == 1:
        sheet.refuse(
            off_centre,
            [column],
            "and every error has the same sign. The models need signed errors: "
            "give those, or the response and the target.",
        )
    if len(error) >= 40 and np.cos(error).mean() < 2 / np.sqrt(2 * len(error)):
        report.warnings.append(
            "The errors do not cluster around zero. Are the response and target columns right, "
            "and measured from the same point of the wheel?"
        )


def _colours(
    sheet: Sheet,
    roles: Roles,
    columns: Floats,
    error: Floats,
    factor: float,
    given: Mapping[str, Any],
    report: Report,
) -> Floats:
    target = sheet.values[roles.target] * factor if roles.target else None
    if target is not None and not np.isfinite(target).all():
        target = None
    assumed = report.options.get("frame") or _implied_frame(roles, columns, target)
    frame = find_frame(columns, error, target, assumed, given)
    report.settle(f"Non-targets: {', '.join(roles.non_targets)}; {FRAMES[frame]}.", frame=frame)
    return relative_colours(frame, columns, error, target)


def _implied_frame(roles: Roles, columns: Floats, target: Floats | None) -> str | None:
    """Errors come with relative non-targets and responses with absolute ones. Both: unknown."""
    if target is None:
        return "target"
    signed_beside_unsigned = len(target) >= 20 and np.nanmin(columns) < 0 <= target.min()
    return None if roles.error or (signed_beside_unsigned and target.any()) else "absolute"
