"""How far each non-target was from the cued place."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from imm.arrays import Flags, Floats
from imm.circular import TAU, wrap
from imm.data.items import Slots
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.roles import Roles
from imm.data.rows import require_numbers
from imm.data.scale import ROUNDING
from imm.data.sheet import Sheet
from imm.data.turn import possible_turns

_HOLE = "but the set size says that this item was shown. Fill it in, or leave `{0}` empty."
_LEAST_ARC = 0.45


def read_distances(
    sheet: Sheet, roles: Roles, slots: Slots, given: Mapping[str, Any], report: Report
) -> Floats | None:
    if not (roles.distances or roles.positions or roles.x):
        return None
    if slots.sizes.max() == 1:
        return slots.others(np.full(slots.shown.shape, np.nan))
    if roles.distances:
        return slots.others(_stated(sheet, roles.distances, slots.shown, given, report))
    if roles.positions:
        return _along_circle(sheet, roles.positions, slots, given, report)
    across, up = (_from_target(_places(sheet, c, slots.shown), slots) for c in (roles.x, roles.y))
    report.understood.append(
        f"Distances: straight lines, from {', '.join(roles.x + roles.y)}; s is per unit of these."
    )
    return np.hypot(across, up)


def _stated(
    sheet: Sheet, names: list[str], shown: Flags, given: Mapping[str, Any], report: Report
) -> Floats:
    distances = require_numbers(sheet, names, shown, _HOLE.format("distances"))
    sheet.refuse(
        distances < 0,
        names,
        "but a distance cannot be negative. If these are angles from the target, name them in "
        "the option `positions`.",
    )
    # Only the scale of s hangs on this, and the report states it.
    like_degrees = report.options.get("unit") != "radians" and 30 <= np.nanmax(distances) <= 180
    unit = given.get("distance_unit", "degrees" if like_degrees else "plain")
    scale = "degrees, so s is per radian" if unit == "degrees" else "s is per unit of these"
    report.settle(f"Distances: {', '.join(names)}; {scale}.", distance_unit=unit)
    return np.radians(distances) if unit == "degrees" else distances


def _places(sheet: Sheet, names: list[str], shown: Flags) -> Floats:
    has_target = len(names) > shown.shape[1]
    needed = np.column_stack([shown[:, 0], shown]) if has_target else shown
    return require_numbers(sheet, names, needed, _HOLE.format("positions"))


def _from_target(places: Floats, slots: Slots) -> Floats:
    """Without a column for the target, the places are already measured from it."""
    if slots.own is not None:
        return slots.others(places) - slots.target(places)[:, None]
    return places[:, 1:] - places[:, :1] if places.shape[1] > slots.shown.shape[1] else places


def _along_circle(
    sheet: Sheet, names: list[str], slots: Slots, given: Mapping[str, Any], report: Report
) -> Floats:
    places = _places(sheet, names, slots.shown)
    circle = given.get("position_period") or _likely_circle(places[np.isfinite(places)], names)
    report.settle(
        f"Distances: the shorter arc in radians, from {', '.join(names)}, "
        f"where a full circle is {circle:.4g}.",
        position_period=circle,
    )
    return np.abs(wrap(_from_target(places, slots) * TAU / circle))


def _likely_circle(places: Floats, names: list[str]) -> float:
    """Radians or degrees, if the places then go well round the circle."""
    largest, whole = np.abs(places).max(), not (places % 1).any()
    circle = TAU if largest <= TAU * ROUNDING and not whole else 360
    if largest <= circle * ROUNDING and np.ptp(places) > _LEAST_ARC * circle:
        return float(circle)
    choices = [
        Choice(
            f"they number {turn:g} places around a circle" if whole else f"a circle is {turn:.5g}",
            {"position_period": turn},
        )
        for turn in (
            [int(np.ptp(places)) + 1] if whole and largest <= 36 else possible_turns(places)
        )
        if 1e-5 < turn < 1e5 and np.ptp(places)
    ]
    unit = "degrees" if circle == 360 else "radians"
    raise Question(
        f"The positions in {', '.join(names)} run from {places.min():.4g} to {places.max():.4g}, "
        f"which in {unit} is {np.ptp(places) / circle:.0%} of a circle. What are they?",
        [
            *choices,
            Choice(f"they are {unit}", {"position_period": circle}),
            Choice("do not use them", {"positions": []}),
        ],
    )
