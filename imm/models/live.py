"""Sentences that say what a parameter's present value amounts to, for the explorer's sliders."""

from typing import Protocol

from imm.arrays import Floats


class Live(Protocol):
    """What a model predicts on one display. A `Parameter.live` makes its sentence from this."""

    values: dict[str, float]
    weights: Floats  # of each item, target first, and last that of guessing
    mixes: bool  # as `Model.mixes`

    @property
    def within(self) -> float: ...  # the share of errors within ±20°
    def peak_within(self) -> float: ...  # the same, of the target's own peak
    def nearest(self) -> float | None: ...  # the distance of the nearest non-target
    def mean_time(self, source: str | None = None) -> float: ...  # "memory", "guess" or both


def number(value: float) -> str:
    return f"{value:.4g}"


def percent(share: float) -> str:
    return f"{max(share, 0):.1%}"


def weight(value: float) -> str:
    return f"{max(value, 0):.4f}"


def near_errors(now: Live) -> str:
    return f"{percent(now.within)} of errors are within ±20°."


def peak_width(now: Live) -> str:
    return f"A single peak has {weight(now.peak_within())} within ±20°."


def target_weight(now: Live) -> str:
    target = now.weights[0]
    return f"The target has weight {weight(target)}." if target < 1 else near_errors(now)


def swap_weight(now: Live) -> str:
    return f"Non-targets have weight {weight(now.weights[1:-1].sum())}."


def guess_weight(now: Live) -> str:
    return f"Guessing has weight {weight(now.weights[-1])}."
