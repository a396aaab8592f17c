"""What the non-target columns are measured from.

In the right frame, large errors land on the non-targets, and the non-targets keep any least
distance from the target. A frame is accepted if these support it, or if the layout is a known
tool's and they do not contradict it. Otherwise the reader asks.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU, wrap
from imm.data.options import Choice, Question
from imm.errors import InputError

FRAMES = {
    "target": "non-target minus target",
    "absolute": "the non-target itself, on the same scale as the target",
    "response": "response minus non-target",
    "reversed": "target minus non-target",
}
# The column of responses or errors and the first of the others, as each tool names them.
# tools.py has the layouts whose columns only their tool would recognise.
_KNOWN_LAYOUTS = {
    r"(devrad|y|error|resperror) (colnt|coloritem)1": "target",  # bmm
    r"response(ori)? nontarget1": "absolute",  # mixtur
}
ENOUGH_TRIALS = 4000
_SUPPORT, _LEAD = 3.0, 2.0  # standard errors of swaps: above chance, and above every other frame
_SHIFTS = 8


def known_frame(answer: str, first_listed: str) -> str | None:
    layout = re.sub(r"[^a-z\d ]", "", f"{answer} {first_listed}".lower())
    return next((f for names, f in _KNOWN_LAYOUTS.items() if re.fullmatch(names, layout)), None)


def relative_colours(frame: str, columns: Floats, error: Floats, target: Floats | None) -> Floats:
    if frame == "absolute":
        if target is None:
            raise InputError("Absolute non-targets need a target. Name it in the option `target`.")
        return wrap(columns - target[:, None])
    if frame == "response":
        return wrap(error[:, None] - columns)
    return wrap(columns if frame == "target" else -columns)


@dataclass
class _Reading:
    """One way to read the columns, and what speaks for it."""

    frame: str
    choice: Choice
    colours: Floats
    as_stated: bool  # with the same period and target as the responses
    swaps: float = 0.0
    gap: float = field(init=False)

    def __post_init__(self) -> None:
        self.sizes = np.abs(self.colours[np.isfinite(self.colours)])
        least = float(self.sizes.min(initial=np.pi))
        by_design = least > np.radians(4.9) and len(self.sizes) * least / np.pi > 10
        self.gap = least if by_design else 0.0

    def breaks(self, gap: float) -> bool:
        return bool(np.sum(self.sizes < 0.9 * gap) >= 3)


@dataclass(frozen=True)
class Clues:
    """Some trials, in radians on the responses' circle."""

    columns: Floats
    error: Floats
    target: Floats | None
    period: float  # the responses', as an option
    known: str | None  # the frame of a known tool's layout
    other_targets: Callable[[], Mapping[str, Floats]]  # unused columns that could be the target


def find_frame(clues: Clues, given: Mapping[str, Any]) -> str:
    half = "non_target_period" not in given and _fill_half_the_circle(clues)
    if "frame" in given and not (half and given["frame"] == "absolute"):
        return str(given["frame"])
    values = clues.columns[np.isfinite(clues.columns)]
    like_absolute = clues.target is None and len(values) >= 20 and values.min() >= 0
    readings = _readings(clues, half, like_absolute)
    _weigh_swaps(readings, clues.error)
    gap = max(reading.gap for reading in readings if reading.as_stated or half)
    readings.sort(key=lambda r: (not r.breaks(gap), r.swaps), reverse=True)
    possible = [reading for reading in readings if not reading.breaks(gap)]
    best, strongest = readings[0], max(reading.swaps for reading in readings)
    leads = all(best.swaps > other.swaps + _LEAD for other in readings[1:])
    supported = (best.swaps > _SUPPORT and leads) or (
        len(possible) == 1 and strongest < max(_SUPPORT, best.swaps + _LEAD)
    )
    if supported and best.as_stated and best.frame in ("target", "absolute", clues.known):
        return str(given.get("frame", best.frame))
    centred = clues.target is not None and not clues.target.any()
    expected = "absolute" if centred and clues.known in (None, "target") else clues.known
    known = next((r for r in readings if r.as_stated and r.frame == expected), None)
    signed = len(values) >= 20 and values.min() < 0 and _is_unsigned(clues.target)
    if half:
        reason = "The non-targets fill half the circle, and the responses all of it."
    elif like_absolute and values.max() > np.pi and clues.error.min() < 0:
        reason = "The non-targets run round the whole wheel from 0, so they may be absolute."
    elif known is None or signed:
        reason = "The file does not settle what the non-targets are measured from."
    elif known.breaks(gap) or known.swaps < -3.5 or strongest > max(3.3, known.swaps + _LEAD):
        reason = f"The non-targets do not seem to be {FRAMES[known.frame]}, as their names suggest."
    else:
        return known.frame
    if (
        strongest < (_SUPPORT if half else _LEAD) and len(possible) > 1
    ):  # nothing to go by but what is usual
        usual = "absolute" if clues.target is not None and not signed else "target"
        best = next((r for r in possible if r.frame == usual and r.as_stated != half), best)
    elif strongest > max(_SUPPORT, best.swaps + _LEAD):
        best = max(readings, key=lambda reading: reading.swaps)
    choices = [best.choice, *(reading.choice for reading in readings if reading is not best)]
    raise Question(f"{reason} A wrong frame hides the swaps. What do their columns hold?", choices)


def _is_unsigned(target: Floats | None) -> bool:
    return target is not None and bool(0 <= target.min() < target.max())


def _fill_half_the_circle(clues: Clues) -> bool:
    values = clues.columns[np.isfinite(clues.columns)]
    whole = clues.error if clues.target is None else clues.target
    return bool(
        len(values) >= 20 and 0.85 < np.ptp(values) / np.pi < 1.01 and np.ptp(whole) > 1.5 * np.pi
    )


def _readings(clues: Clues, half: bool, like_absolute: bool) -> list[_Reading]:
    targets: dict[str, Floats | None] = {"": clues.target}
    if like_absolute or (clues.target is None and not clues.known):
        targets |= clues.other_targets()
    readings = []
    for times in (1, 2) if half else (1,):
        period = {"non_target_period": _divided(clues.period, times)} if half else {}
        for name, target in targets.items():
            for frame in ["absolute"] if name else FRAMES:
                # Beside a target that is always 0, absolute and relative are the same.
                if frame == ("absolute" if target is None else "" if target.any() else "target"):
                    continue
                label = (
                    f"the non-target itself, and the target is {name}" if name else FRAMES[frame]
                )
                label += ", on a half circle: double them" * (times == 2)
                options = {"frame": frame, **({"target": name} if name else {}), **period}
                colours = relative_colours(frame, times * clues.columns, clues.error, target)
                choice = Choice(label, options)
                readings.append(_Reading(frame, choice, colours, times == 1 and not name))
    return readings


def _divided(period: float, times: int) -> float:
    return int(period // times) if period % times == 0 else period / times


def _weigh_swaps(readings: list[_Reading], error: Floats) -> None:
    """How far, in standard errors, large errors land on their own trial's non-targets more than
    on another trial's. A deficit counts only if it is gross, since colours can repel a little."""
    size = np.abs(error)
    remembered = max(1 - 2 * np.mean(size > np.pi / 2), 0.1)
    width = np.clip(np.quantile(size, 0.6 * remembered), np.radians(6), np.radians(25))
    rows = np.flatnonzero((size > 2.2 * width) & np.isfinite(readings[0].colours).any(axis=1))
    if len(rows) < 10:
        return
    shuffle = np.random.default_rng(0).permutation
    errors = np.array([error[rows], *(shuffle(error[rows]) for _ in range(_SHIFTS))], np.float32)
    for reading in readings:
        trial, column = np.nonzero(np.isfinite(reading.colours[rows]))
        apart = np.abs(errors[:, trial] - reading.colours[rows[trial], column].astype(np.float32))
        hits = (np.minimum(apart, TAU - apart) < 1.4 * width).sum(axis=1)
        own, chance = hits[0], hits[1:].mean()
        if reading.frame == "response":  # here a hit is a value near 0, which may just be common
            usual = np.abs(wrap(error[:, None] - reading.colours))[size <= 2.2 * width]
            chance = max(
                chance, len(trial) * np.sum(usual < 1.4 * width) / (np.sum(usual >= 0) or 1)
            )
        excess = float((own - chance) / np.sqrt(chance + 1))
        reading.swaps = 0.0 if chance / 3 < own < chance else excess
