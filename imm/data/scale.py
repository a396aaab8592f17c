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

TURN = {"radians": TAU, "degrees": 360.0}
ROUNDING = 1.004  # 2π written as 6.3 is still radians
_UNITS = [Choice(f"the angles are in {unit}", {"unit": unit}) for unit in TURN]
_PERIODS = [
    Choice("they repeat after half a turn (orientations, or 180 colours)", {"period": 180}),
    Choice("they lie on a full circle (colours, directions, places)", {"period": 360}),
]


def find_unit(
    sheet: Sheet, names: list[str], angles: Floats, people: Ints, given: Mapping[str, Any]
) -> str:
    """`angles` has a column for each of `names`, the responses or errors first."""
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
    # Angles that were never wrapped run a little past one turn. A typo or a code stands alone.
    limit = TURN[unit] * ROUNDING
    limit *= 2 if len(np.unique(size[size > limit])) > 5 else 1
    sheet.refuse(
        size > limit,
        names,
        f"which is more than a full turn in {unit}. Correct it or the option `unit`, "
        "or name it as a code in the option `missing`.",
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
    stimuli: Floats, error: Floats, unit: str, given: Mapping[str, Any], report: Report
) -> float:
    """The factor from the file's angles to radians. `stimuli` should fill the whole circle."""
    turn = TURN[unit]
    period = given.get("period") or _likely_period(stimuli * 360 / turn, error * TAU / turn)
    circle = "on a full circle" if period == 360 else "on a half circle, so doubled for the models"
    report.settle(f"Angles: {unit}, {circle}.", unit=unit, period=period)
    return float(TAU / turn * 360 / period)


def _likely_period(stimuli_in_degrees: Floats, error: Floats) -> int:
    low, high = np.nanmin(stimuli_in_degrees), np.nanmax(stimuli_in_degrees)
    if high - low <= 180 * ROUNDING:
        raise Question(
            f"The angles run only from {low:.0f}° to {high:.0f}°, so the file does not show "
            "whether their period is 180° or 360°.",
            _PERIODS,
            int(high - low < 150),
        )
    if low >= 0 and high < 300 and len(np.unique(stimuli_in_degrees)) > 100:
        raise Question(
            f"The angles stop at {high:.0f}°. If they number the colours of a wheel with that "
            "many, multiply them so that the wheel has 360.",
            _PERIODS[1:],
        )
    size = np.degrees(np.abs(wrap(error)))
    if size.max() <= 90 * ROUNDING and np.sum(size > 65) >= 5:
        raise Question("The errors stop at ±90°, as happens when the period is 180°.", _PERIODS)
    if _has_second_peak(size) or (low < 0 and _thins_out(np.abs(stimuli_in_degrees[:, 1:]))):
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
