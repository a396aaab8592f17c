"""Trials without a response time. Where there was a deadline they are censored, not missing."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from imm.arrays import Flags, Floats
from imm.data.options import Choice, Question
from imm.data.report import Report
from imm.data.sheet import Sheet
from imm.data.trials import Trials
from imm.errors import InputError

_ROUND_TO = 0.5  # seconds: deadlines are round numbers


def has_time(times: Floats) -> Flags:
    """Programs mark a missing time with a blank, a word, 0 or a negative code."""
    return np.isfinite(times) & (times > 0)


def may_have_timed_out(sheet: Sheet, answer: str, rt: str) -> Flags:
    """Rows with no response, and with no time or one that no response took longer than."""
    unanswered, times = np.isnan(sheet.values[answer]), sheet.values[rt]
    answered = times[~unanswered & has_time(times)]
    if not (unanswered.any() and answered.size):
        return np.zeros(len(sheet), bool)
    # A frame's delay may put the last response a little after the deadline.
    late: Flags = unanswered & ~(has_time(times) & (times < 0.98 * answered.max()))
    others = sheet.others[late].map(lambda cell: "" if pd.isna(cell) else str(cell).strip())
    filled = (others != "").any(axis=1).to_numpy(bool) | (not others.shape[1])
    late[late] = filled | np.isfinite(sheet.block(list(sheet.values))[late]).any(axis=1)
    return late


def censor(seconds: Floats, answered: Flags, given: Mapping[str, Any], report: Report) -> Floats:
    """The times, with NaN for each trial that missed the deadline or has no time."""
    if (deadline := given.get("deadline")) is None:
        return seconds
    slowest, late = np.nanmax(seconds), ~answered | ~(seconds < deadline)
    if deadline > 100 * slowest or not (seconds < deadline).any():
        raise InputError(
            f"The deadline is {deadline:g} s, but the times run from {np.nanmin(seconds):.3g} to "
            f"{slowest:.4g} s. Give the deadline in seconds, from where the times start."
        )
    report.understood.append(
        f"Deadline: {deadline:g} s, missed on {late.sum():,} of the trials ({late.mean():.1%}). "
        "Diffusion models count them as slower than that."
    )
    if after := int((answered & (seconds >= deadline)).sum()):
        report.warnings.append(
            f"Responses at or after the deadline: {after:,}, up to {slowest:.4g} s. "
            "They count as timed out."
        )
    return np.where(late, np.nan, seconds)


def deadline_question(trials: Trials) -> Question | None:
    """What must be settled before a model of the times is fitted, if anything."""
    rt = trials.responses.rt
    if rt is None or trials.responses.deadline or trials.report.options.get("drop_bad_times"):
        return None
    count = int(np.isnan(rt).sum()) + trials.report.unanswered
    if not count:
        return None
    slowest = float(np.fmax.reduce(rt, initial=_ROUND_TO))
    likely = math.ceil(0.98 * slowest / _ROUND_TO) * _ROUND_TO
    return Question(
        f"{count:,} trial{' has' if count == 1 else 's have'} no response time, and the slowest "
        f"response took {slowest:.4g} s. Was there a deadline? Leaving out trials that timed out "
        "would bias a diffusion model.",
        [
            Choice(f"they timed out at {likely:g} s", {"deadline": likely}),
            Choice("there was no deadline: leave them out", {"drop_bad_times": True}),
        ],
        int((rt > 0.8 * likely).sum() < 2),  # a deadline leaves times just before it
    )
