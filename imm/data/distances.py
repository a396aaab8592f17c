"""How far each non-target was from the cued place."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU, wrap
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.rows import require_numbers
from imm.data.scale import ROUNDING
from imm.data.sheet import Mask, Sheet

_HOLE = "but the set size says that this item was shown. Fill it in, or read without {0}."
_MOST_PLACES = 36


def read_distances(
    sheet: Sheet, roles: Roles, shown: Mask, given: Mapping[str, Any], report: Report
) -> Floats | None:
    if not (roles.distances or roles.positions or roles.x):
        return None
    if not shown.any():
        return np.full(shown.shape, np.nan)
    if roles.distances:
        return _stated(sheet, roles.distances, shown, given, report)
    if roles.positions:
        return _along_circle(sheet, roles.positions, shown, given, report)
    across, up = (_from_target(_places(sheet, c, shown), shown) for c in (roles.x, roles.y))
    report.understood.append(
        f"Distances: straight lines, from {', '.join(roles.x + roles.y)}; s is per unit of these."
    )
    return np.hypot(across, up)


def _stated(
    sheet: Sheet, names: list[str], shown: Mask, given: Mapping[str, Any], report: Report
) -> Floats:
    distances = require_numbers(sheet, names, shown, _HOLE.format("distances"))
    sheet.refuse(
        distances < 0,
        names,
        "but a distance cannot be negative. If these are angles from the target, name them in "
        "the option `positions`.",
    )
    # Only the scale of s hangs on this, and the report states it.
    like_degrees = report.options["unit"] == "degrees" and 30 <= np.nanmax(distances) <= 180
    unit = given.get("distance_unit", "degrees" if like_degrees else "plain")
    scale = "degrees, so s is per radian" if unit == "degrees" else "s is per unit of these"
    report.settle(f"Distances: {', '.join(names)}; {scale}.", distance_unit=unit)
    return np.radians(distances) if unit == "degrees" else distances


def _places(sheet: Sheet, names: list[str], shown: Mask) -> Floats:
    has_target = len(names) > shown.shape[1]
    needed = np.column_stack([shown[:, 0], shown]) if has_target else shown
    return require_numbers(sheet, names, needed, _HOLE.format("positions"))


def _from_target(places: Floats, shown: Mask) -> Floats:
    """Without a column for the target, the places are already measured from it."""
    return places[:, 1:] - places[:, :1] if places.shape[1] > shown.shape[1] else places


def _along_circle(
    sheet: Sheet, names: list[str], shown: Mask, given: Mapping[str, Any], report: Report
) -> Floats:
    places = _places(sheet, names, shown)
    circle = given.get("position_period") or _likely_circle(places[np.isfinite(places)], names)
    report.settle(
        f"Distances: the shorter arc in radians, from {', '.join(names)}, "
        f"where a full circle is {circle:.4g}.",
        position_period=circle,
    )
    return np.abs(wrap(_from_target(places, shown) * TAU / circle))


def _likely_circle(places: Floats, names: list[str]) -> float:
    largest = np.abs(places).max()
    if largest <= TAU * ROUNDING and (places % 1 != 0).any():
        return TAU
    if 100 < largest <= 360:
        return 360.0
    count = int(np.ptp(places)) + 1
    choices = [
        Choice(f"they number {count} places around a circle", {"position_period": count}),
        Choice("they are degrees", {"position_period": 360}),
        Choice("do not use them", {"positions": []}),
    ]
    raise Question(
        f"The positions in {', '.join(names)} run from {places.min():g} to {places.max():g}. "
        "What are they?",
        choices if 1 < count <= _MOST_PLACES else choices[1:],
    )
