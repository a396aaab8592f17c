"""The unit and the period of the angles."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Floats, Ints
from imm.circular import TAU, wrap
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.sheet import Sheet
from imm.data.turn import own_turn_choices, possible_turns

TURN = {"radians": TAU, "degrees": 360.0}
ROUNDING = 1.004  # 2π written as 6.3 is still radians
_UNITS = [Choice(f"the angles are in {unit}", {"unit": unit}) for unit in TURN]
_PERIODS = [
    Choice("they repeat after half a turn (orientations, or 180 colours)", {"period": 180}),
    Choice("they lie on a full circle (colours, directions, places)", {"period": 360}),
]


def to_radians(unit: str | None, period: float) -> float:
    """The factor from a file's angles to the models' circle.

    A period of 180 or 360 is in degrees whatever the unit. Any other is in the file's own unit.
    """
    return float(
        TAU / TURN[unit or "degrees"] * 360 / period if period in (180, 360) else TAU / period
    )


def find_turn(
    sheet: Sheet,
    names: list[str],
    angles: Floats,
    people: Ints,
    given: Mapping[str, Any],
    report: Report,
) -> float:
    """A full circle in the file's unit. `angles` has a column per name, the responses first."""
    if given.get("period", 360) in (180, 360):
        unit = report.options["unit"] = _find_unit(sheet, names, angles, people, given)
        turn, where = TURN[unit], f"in {unit}"
    else:
        turn, where = given["period"], f"of {given['period']:.5g}"
    size = np.abs(angles)
    # Angles that were never wrapped run a little past one turn. A typo or a code stands alone.
    limit = (max(turn, TURN[given["unit"]]) if "unit" in given else turn) * ROUNDING
    limit *= 2 if len(np.unique(size[size > limit])) > 5 else 1
    sheet.refuse(
        size > limit,
        names,
        f"which is more than a full turn {where}. Correct it, the option `unit` or the option "
        "`period`, or name it as a code in the option `missing`.",
    )
    return float(turn)


def _find_unit(
    sheet: Sheet, names: list[str], angles: Floats, people: Ints, given: Mapping[str, Any]
) -> str:
    size = np.abs(angles)
    beyond = size > TAU * ROUNDING
    unit: str = given.get("unit") or _likely_unit(sheet, names, angles)
    if unit == "degrees":
        small = _in_radian_range(angles, people)
        small[:, 0] &= "unit" not in given  # a very precise person's errors are small too
        if small[:, 1:].any() or (small.any() and beyond.any()):
            sheet.refuse(
                small,
                names,
                "and this column (or this participant's part of it) stays within ±2π, while "
                "the angles are read as degrees. Put all angles in one unit.",
            )
    return unit


def _likely_unit(sheet: Sheet, names: list[str], angles: Floats) -> str:
    size = np.abs(angles)
    values = size[np.isfinite(size)]
    share = np.mean(values > TAU * ROUNDING)
    whole = bool((values % 1 == 0).all())
    if share == 0:
        if whole or any(re.search("deg|°", name.lower()) for name in names):
            raise Question("The angles are small enough for either unit.", _UNITS, 1)
        return "radians"
    if values.max() > 3 * TAU and (share > 0.1 or whole):
        return "degrees"
    raise Question(
        f"{sheet.describe(size == values.max(), names)}, which is too large for radians, "
        "but most angles are small for degrees. Correct the cell if it is wrong.",
        _UNITS,
        int(share > 0.02 and values.max() > 2 * TAU),
    )


def _in_radian_range(angles: Floats, people: Ints) -> Any:
    """The cells of each column and person that look like radians."""
    groups = pd.DataFrame(np.abs(angles)).groupby(people)
    fractional = pd.DataFrame(angles % 1 > 0).groupby(people).sum()
    small = (groups.max() <= TAU * ROUNDING) & (fractional >= 15)
    return small.loc[people].to_numpy() & np.isfinite(angles)


def ask_about_mixed_periods(sheet: Sheet, column: str, turns: Floats, people: Ints) -> None:
    """One participant's orientations would hide among the others' colours."""
    targets = pd.Series(turns).groupby(people)
    half = targets.max() - targets.min() <= ROUNDING / 2
    odd = (half & (targets.nunique() >= 25)).reindex(people).to_numpy()
    if odd.any() and not half.all():
        raise Question(
            f"{sheet.describe(odd, [column])}, and this participant's targets fill only half the "
            "circle, unlike the others'. If their period differs, read them separately.",
            _PERIODS,
            1,
        )


def find_period(
    stimuli: Floats,
    error: Floats,
    turn: float,
    are_targets: bool,
    given: Mapping[str, Any],
    report: Report,
) -> float:
    """The factor from the file's angles to radians. `stimuli` should fill the whole circle."""
    period = given.get("period") or _likely_period(stimuli, error, turn, are_targets, report)
    unit = report.options.get("unit")
    circle = {
        360: f"{unit}, on a full circle",
        180: f"{unit}, on a half circle, so doubled for the models",
    }.get(period, f"a full turn is {period:.5g}, which results show as 360°")
    report.settle(f"Angles: {circle}.", period=period)
    return to_radians(unit, period)


def _likely_period(
    stimuli: Floats, error: Floats, turn: float, are_targets: bool, report: Report
) -> int:
    degrees = stimuli * 360 / turn
    low, high = np.nanmin(degrees), np.nanmax(degrees)
    size = np.degrees(np.abs(wrap(error * TAU / turn)))
    # Guesses spread errors evenly up to half a turn, so a smaller wheel cuts them off.
    edge = np.abs(error).max()
    cut_off = not are_targets and np.sum(np.abs(error) > 0.85 * edge) >= max(6, len(error) / 100)
    if high - low <= 180 * ROUNDING or (
        cut_off and np.sum(size > size.max() * 0.9) > 25 and high - low < 320
    ):
        values = stimuli[np.isfinite(stimuli)]
        # Few errors are as large as they could be, so they show the turn less exactly.
        far = values if are_targets else values[np.abs(values) > 0.5 * edge]
        others = own_turn_choices(possible_turns(far))
        is_own = cut_off and bool(others) and not 170 < high - low <= 180 * ROUNDING
        raise Question(
            f"The angles run only from {values.min():.4g} to {values.max():.4g}, so the file does "
            "not show whether their period is 180°, 360° or a full turn in some other unit.",
            _PERIODS + others,
            2 if is_own else int(high - low < 150),
        )
    if low >= 0 and high < 300 and len(np.unique(degrees)) > 100:
        raise Question(
            f"The angles stop at {np.nanmax(stimuli):.4g}. How large is a full turn of the wheel?",
            own_turn_choices(possible_turns(stimuli[np.isfinite(stimuli)])) + _PERIODS[1:],
        )
    if size.max() <= 90 * ROUNDING and np.sum(size > 65) >= 5:
        raise Question("The errors stop at ±90°, as happens when the period is 180°.", _PERIODS)
    if _has_second_peak(size):
        # Either end of a bar is as good as the other. A direction is reversed less often.
        right, opposite = int(np.sum(size < 30)), int(np.sum(size > 150))
        fewer = (
            are_targets and high - low > 270 and right - opposite > 3 * np.sqrt(right + opposite)
        )
        peak = f"The errors peak again at 180°, with {opposite / len(size):.0%} of the trials"
        if not fewer or opposite > right / 2:
            raise Question(f"{peak}, as orientations would.", _PERIODS, int(fewer))
        report.warnings.append(
            f"{peak}. The targets fill the circle, so these count as reversed directions, which "
            "the models take for guesses. For orientations, give 180 in the option `period`."
        )
    elif low < 0 and _thins_out(np.abs(degrees[:, 1:])):
        raise Question(
            "The angles look like differences between orientations, whose period is 180°.", _PERIODS
        )
    return 360


def _has_second_peak(size: Floats) -> bool:
    """Orientations subtracted without wrapping leave a second peak of errors at 180°."""
    band = np.sum((size > 100) & (size <= 150))
    for width in (10, 20, 30):
        peak, share = np.sum(size > 180 - width), width / (width + 50)
        excess, spread = peak - share * (peak + band), np.sqrt(share * (1 - share) * (peak + band))
        if peak / width > 2 * band / 50 and excess > 3.5 * spread + 1:
            return True
    return False


def _thins_out(non_targets: Floats) -> bool:
    """They also leave 6% of the non-targets beyond 135°, where a full circle has 25%."""
    size = non_targets[np.isfinite(non_targets)]
    return len(size) >= 100 and 150 < size.max() <= 181 and bool(np.mean(size > 135) < 0.11)
