"""How large a full turn is in a file's own unit, where it is neither 360 nor 2π."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU
from imm.data.options import Choice, Question

_USUAL = (1, 2, np.pi, TAU, 10, 60, 64, 90, 100, 120, 128, 180, 200, 240, 256, 360, 400, 500, 512)
_USUAL_TURNS = (TAU**2 / 360, *_USUAL, 720, 1000, 1024)  # the first is radians converted twice
_CLOSE = 0.004  # 2π written as 6.3 is still 2π


def possible_turns(values: Floats) -> list[float]:
    """The turns that these values would fill evenly, the likeliest first."""
    distinct = np.unique(values)
    if len(distinct) < 3:
        return []
    span, step = float(np.ptp(distinct)), float(np.diff(distinct).min())
    most = (span + step) * (1 + _CLOSE + 10 / len(values))
    usual = [turn for turn in _USUAL_TURNS if span * (1 - _CLOSE) <= turn <= most]
    on_steps = span / step < 2 * len(distinct) or not (distinct % 1).any()
    own = float(f"{span + step:.5g}" if on_steps else f"{span * (1 + 2 / len(values)):.3g}")
    if any(abs(turn / own - 1) < _CLOSE / 4 for turn in usual):
        return sorted(usual, key=lambda turn: abs(turn - own))
    turns = [own, *usual] if on_steps and len(distinct) < 50 else [*usual, own]
    return [int(turn) if turn % 1 == 0 else turn for turn in turns]


def own_turn_choices(turns: list[float]) -> list[Choice]:
    ordinary = (np.pi, TAU, 180, 360)
    return [
        Choice(f"a full turn is {turn:.5g}", {"period": turn})
        for turn in turns
        if not any(abs(turn / each - 1) < _CLOSE for each in ordinary)
    ]


def ask_about_own_turn(response: Floats, target: Floats, given: Mapping[str, Any]) -> None:
    """Targets that fill a range, with responses that wrap round its ends, show the wheel."""
    if "unit" in given and "period" in given:
        return
    rows = slice(None, None, len(target) // 20_000 + 1)
    response, target = response[rows], target[rows]
    both = np.concatenate([response, target])
    span, turns = np.ptp(both), possible_turns(both)
    if len(target) < 20 or not turns or np.ptp(target) < 0.85 * span:
        return
    unit = given.get("unit") or ("radians" if np.abs(both).max() < 1.1 * TAU else "degrees")
    full, period = TAU if unit == "radians" else 360, given.get("period")
    assumed = [full, full / 2] if period is None else [full * period / 360]
    if period not in (None, 180, 360):
        assumed = [period]
    if any(abs(turn / each - 1) < _CLOSE for turn in turns for each in assumed):
        return
    # Across the seam, a small error looks like nearly a whole turn.
    apart = np.abs(response - target) / turns[0]
    across, between = np.sum(apart > 0.85), np.sum((apart > 0.6) & (apart <= 0.85))
    wraps = across >= 3 and across > 0.16 * between + 2.5 * np.sqrt(0.16 * between + 0.3)
    short = period is None and span < full and len(np.unique(target)) >= 8
    choices = own_turn_choices(turns)
    if period is not None and abs(2 * turns[0] / full - 1) < _CLOSE:
        choices = [Choice("they repeat after half a turn", {"period": 180})]
    # Orientations may be written anywhere on a full circle, and then wrap round it too.
    if not choices or not (wraps or short):
        return
    as_written = [
        Choice(
            f"they are {unit}, and repeat after {each:.5g}" + "°" * (each in (180, 360)),
            {"period": each, "unit": unit},
        )
        for each in ([360, 180] if period is None else [period])
    ]
    raise Question(
        f"The targets and responses both run from {both.min():.4g} and stop at {both.max():.4g}"
        f"{', and responses wrap round from one end to the other' * bool(wraps)}. "
        "How large is a full turn of the wheel?",
        choices + as_written,
    )
