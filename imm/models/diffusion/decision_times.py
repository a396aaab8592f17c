"""The distribution of decision times, whatever the angle, where no formula inverts it."""

from typing import NamedTuple

import numpy as np

from imm.arrays import Floats, Ints
from imm.models.numerics.bessel import scaled_i0_and_ratio
from imm.models.numerics.collapse import Form
from imm.models.numerics.decision_time import rate_of, time_at

REACH = 7.0  # in normal scores

_TAIL = 9.0  # on the clock: the density falls by e^-26 in this long
_NEVER = 1e4  # on the clock: no trial lasts so long
_COARSE, _FINE = np.linspace(0, 1, 49), np.linspace(0, 1, 193)
_NEGLIGIBLE = 20.0  # below the highest log-density
_TABLES_AT_ONCE = 200


def log_gain(time: Floats, radius: Floats, drift: Floats, sd: Floats) -> Floats:
    """The log of the factor by which a drift multiplies the density of a time."""
    shrink = 1 / (1 + sd**2 * time) if sd.any() else 1.0
    kappa = shrink * radius * drift
    gain = kappa + shrink * ((radius * sd) ** 2 - drift**2 * time) / 2
    return np.asarray(gain + np.log(shrink * scaled_i0_and_ratio(kappa)[0]))


def tail_ends(after: Floats, quick: Floats, slow: Floats) -> tuple[Floats, Floats]:
    """Where the density past a time begins and ends, between two drifts. The threshold is 1."""
    first, rate = np.maximum(after, time_at(np.array(-REACH), rate_of(quick))), rate_of(slow)
    score = np.maximum(rate * np.sqrt(first) - 1 / np.sqrt(first), 0)
    return first, time_at(np.hypot(score, REACH), rate)


class Collapse(NamedTuple):
    """Processes whose threshold starts at 1. Their densities are smooth in the log of the clock."""

    form: Form
    rate: Floats
    drift: Floats
    sd: Floats

    @classmethod
    def of(
        cls, form: Form, threshold: Floats, collapse: Floats, drift: Floats, sd: Floats
    ) -> "Collapse":
        return cls(form, form.rate(threshold, collapse), threshold * drift, threshold * sd)

    def span(self, after: Floats) -> tuple[Floats, Floats]:
        """The logs of the clocks between which the density past a time lies."""
        # No form closes in faster than a further drift of its rate would.
        quick, slow = self.drift + 5 * self.sd + self.rate, self.drift * (self.sd == 0)
        first, last = (self.form.clock(end, self.rate) for end in tail_ends(after, quick, slow))
        first = np.minimum(first, _NEVER)
        return np.log(first), np.log(np.minimum(last, first + _TAIL))

    def at(self, log_clock: Floats) -> tuple[Floats, Floats, Floats]:
        """The time, the radius, and the log-density per unit of the clock's log."""
        time = self.form.time_at(np.exp(log_clock), self.rate)
        passage = self.form.passage(time, self.rate + 0 * time)
        driftless = passage.log_density + 2 * np.log(passage.radius) + log_clock
        return time, passage.radius, driftless + log_gain(time, passage.radius, self.drift, self.sd)

    def grid(self) -> Floats:
        """Even logs of the clock that hold all the probability: a row for each process."""
        first, last = self.span(np.zeros(1))
        coarse = first + (last - first) * _COARSE
        logs = self.at(coarse)[2]
        held = logs > logs.max(axis=1, keepdims=True) - _NEGLIGIBLE
        step = (last - first) * _COARSE[1]
        first = np.where(held, coarse, np.inf).min(axis=1, keepdims=True) - step
        last = np.where(held, coarse, -np.inf).max(axis=1, keepdims=True) + step
        return np.asarray(first + (last - first) * _FINE)


def quantiles(grid: Floats, logs: Floats, row: Ints, levels: Floats) -> Floats:
    """For each level, the quantile of its row's density, whose log is straight between nodes."""
    logs = np.maximum(logs - logs.max(axis=1, keepdims=True), -600)
    rises = np.diff(logs)
    rises[rises == 0] = 1e-300
    masses = np.exp(logs[:, :-1]) * np.expm1(rises) / rises
    masses /= masses.sum(axis=1, keepdims=True)
    below = masses.cumsum(axis=1) - masses
    # Rows are set apart, so that one search serves them all.
    ranks = (below + 2 * np.arange(len(logs))[:, None]).ravel()
    piece = np.searchsorted(ranks, levels + 2 * row, side="right") - 1
    share = np.clip((levels - below.take(piece)) / masses.take(piece), 0, 1 - 1e-16)
    within = np.log1p(share * np.expm1(rises.take(piece))) / rises.take(piece)
    return np.asarray(grid[:, :-1].take(piece) + within * (grid[:, 1] - grid[:, 0])[row])


def draw_collapsing(process: Collapse, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A time for each process, and the concentration of the angle at that time."""
    form, table = process.form, np.array(process[1:])
    # Neighbours are mostly alike, and sorting rows is slow.
    new = np.diff(table, prepend=np.nan).any(axis=0)
    kinds, kind = np.unique(table[:, new], axis=1, return_inverse=True)
    kind = kind.ravel()[new.cumsum() - 1]
    levels, log_clock = rng.random(len(kind)), np.empty(len(kind))
    for first in range(0, kinds.shape[1], _TABLES_AT_ONCE):
        some = Collapse(form, *kinds[:, first : first + _TABLES_AT_ONCE, None])
        own, grid = (kind >= first) & (kind < first + _TABLES_AT_ONCE), some.grid()
        log_clock[own] = quantiles(grid, some.at(grid)[2], kind[own] - first, levels[own])
    time = form.time_at(np.exp(log_clock), process.rate)
    return time, form.radius(process.rate * time) * process.drift / (1 + process.sd**2 * time)
