"""95% profile-likelihood intervals: how far a quantity goes before the fit is clearly worse.

Each end is found directly, as by Venzon & Moolgavkar (1988): it is the extreme of the quantity
on the contour 1.92 below the best log-likelihood. Unlike an interval from the curvature, this is
right at a bound, and shows when the data set no limit.
"""

from dataclasses import dataclass

import numpy as np

from imm.circular import Floats, Ints
from imm.fitting.ml.coordinates import link_of
from imm.fitting.ml.newton import boxed_step, dot, inside, times, updated
from imm.fitting.ml.objective import Flags, Objective, Position, Space, Ticks
from imm.fitting.ml.search import Optima
from imm.models.parameter import Parameter

DROP = 3.841458820694124 / 2  # half the 95% point of chi-squared with one degree of freedom
_MOST_STEPS = 80


def far_ends(parameter: Parameter) -> tuple[float, float]:
    """Past these a value stands for the end of its range."""
    low, high = parameter.bounds
    if parameter.link == "identity":
        return low + 1e-6, high - 1e-6
    if parameter.link != "log":
        return 3 * low, high - 2e-8
    # Some parameters run off together, and only one of them can reach its bound.
    return 3 * low, min(high / 1.01, 1e4)


class Quantities:
    """What is reported: natural values in cells, and then link-scale effects."""

    def __init__(self, space: Space) -> None:
        self._space, design = space, space.design
        self.lines = [line for line in design.reported if line.status == "ok"]
        intercepts = [flag for matrix in design.matrices.values() for flag in matrix.intercepts]
        self.effects = np.flatnonzero(~np.array(intercepts, dtype=bool))
        self.count = len(self.lines) + len(self.effects)
        places = [(line.row, line.index) for line in self.lines] + [(0, 0)] * len(self.effects)
        self._row, self._cell = np.array(places, dtype=np.intp).T
        self._weights = np.zeros((self.count, len(space.coordinates)))
        self._weights[len(self.lines) :] = space.coordinates.to_coefficients[self.effects]
        self._weights[abs(self._weights) < 1e-9 * abs(self._weights).max(1, keepdims=True)] = 0
        far = {p.name: np.array(far_ends(p)) for p in design.model.parameters}
        self._far = np.array([far[design.model.names[row]] for row in self._row]).T
        self._far_links = np.array(
            [link_of(p, far[p.name]) for p in space.coordinates.parameters]
        ).T

    @np.errstate(all="ignore")
    def __call__(self, points: Floats, group: Ints, which: Ints) -> tuple[Floats, Floats, Flags]:
        """Quantity `which[i]` at point i, its unit gradient, and whether it is at each far end."""
        coordinates, links = self._space.coordinates, self._space.design.links
        anchored, stretch = coordinates.anchored(points, self._space.knees[group])
        values = links.values(coordinates.predictors(anchored))
        place, natural = (
            (np.arange(len(which)), self._row[which], self._cell[which]),
            which < len(self.lines),
        )
        picked, weights = np.zeros_like(values), self._weights[which]
        picked[place] = natural
        slopes = coordinates.anchor_slopes(links.pull_back(values, picked)) + weights
        slopes = coordinates.pull_back(anchored, stretch, slopes)
        quantity = np.where(natural, values[place], dot(anchored, weights))
        ends = natural & np.array(
            [quantity <= self._far[0, which], quantity >= self._far[1, which]]
        )
        if len(self.effects):
            run_off = weights * (
                (anchored >= self._far_links[1]) * 1 - (anchored <= self._far_links[0])
            )
            ends |= np.array([(run_off < 0).any(axis=1), (run_off > 0).any(axis=1)])
        return quantity, slopes / np.maximum(abs(slopes).max(axis=1, keepdims=True), 1e-300), ends

    def all_at(self, points: Floats, group: Ints) -> tuple[Floats, Flags]:
        """Every quantity at every point: (quantity, point) and (quantity, end, point)."""
        found = [self(points, group, np.full(len(group), i)) for i in range(self.count)]
        return np.array([each[0] for each in found]), np.array([each[2] for each in found])


@dataclass(frozen=True)
class Ends:
    """An entry per search: the end it found, and the best fit that it passed on its way."""

    value: Floats  # infinite if it reached the end of the range
    settled: Flags
    passed: Position


def profile(
    space: Space, quantities: Quantities, optima: Optima, groups: Ints
) -> Ticks[tuple[Floats, Flags, Position]]:
    """Intervals (group, quantity, end), whether each was found, and each group's best point."""
    best = optima.found[optima.best]
    hessians = yield from Objective(space, groups, space.low[groups], space.high[groups]).curvature(
        best[groups], np.arange(len(groups))
    )
    # Other optima inside the contour belong to the interval, so each end starts at the outermost.
    heights = quantities.all_at(optima.found.point, optima.group)[0]
    excluded = np.where(optima.found.cost <= best.cost[optima.group] + DROP, 0, np.inf)
    origins = np.array([[optima.lowest(excluded - s * h) for s in (-1, 1)] for h in heights])
    member, which, end = np.indices((len(groups), quantities.count, 2)).reshape(3, -1)
    group = groups[member]
    start = optima.found[origins[which, end, group]]
    values, settled, passed = (
        np.empty(len(group)),
        np.empty(len(group), bool),
        start[np.arange(len(group))],
    )
    for some in space.portions(group):
        objective = Objective(space, group[some], space.low[group[some]], space.high[group[some]])
        walk = _Walk(objective, quantities, which[some], end[some], best.cost[group[some]] + DROP)
        ends = yield from walk.run(start[some], hessians[member[some]])
        values[some], settled[some], passed[some] = ends.value, ends.settled, ends.passed
    each = 2 * quantities.count
    lowest = passed.cost.reshape(-1, each).argmin(axis=1) + each * np.arange(len(groups))
    shape = (len(groups), quantities.count, 2)
    return values.reshape(shape), settled.reshape(shape).min(axis=2), passed[lowest]


@dataclass(frozen=True)
class _Walk:
    """Searches that push a quantity down (`end` 0) or up (1) until the cost reaches `limit`."""

    objective: Objective
    quantities: Quantities
    which: Ints
    end: Ints
    limit: Floats

    def run(self, here: Position, hessian: Floats) -> Ticks[Ends]:
        objective, side = self.objective, 2.0 * self.end - 1
        running = np.arange(len(side))
        ends = Ends(-side * np.inf, np.zeros(len(side), bool), here[running])
        radius, last = np.ones(len(side)), np.zeros_like(here.point)
        refresh = max(len(objective.space.nudges), 5)
        for count in range(1, _MOST_STEPS):
            if count % refresh == 0:
                hessian = yield from objective.curvature(here, running)
            step, going = self._next(ends, running, here, hessian, radius)
            running, here, hessian = running[going], here[going], hessian[going]
            radius, last, step = radius[going], last[going], step[going]
            if not len(running):
                break
            box = objective.low[running], objective.high[running]
            there = objective(inside(here.point + step, *box), running)
            lower = there.cost < ends.passed.cost[running]
            ends.passed[running[lower]] = there[lower]
            limit, length = self.limit[running], abs(step).max(axis=1)
            taken = there.cost < np.maximum(limit + 1.5, here.cost)
            # Back-and-forth steps mean a kink or a wall: close in on it.
            turned = dot(step, last) < -0.25 * dot(last, last)
            wider = np.where(there.cost < limit + 0.2, np.clip(2 * length, radius, 8), radius)
            radius = np.where(taken, np.where(turned, length / 2, wider), length / 3)
            moved = np.flatnonzero(taken)
            hessian[moved] = updated(hessian[moved], step[moved], (there.slope - here.slope)[moved])
            here[moved], last[moved] = there[moved], step[moved]
            yield
        return ends

    def _next(
        self, ends: Ends, running: Ints, here: Position, hessian: Floats, radius: Floats
    ) -> tuple[Floats, Flags]:
        """The next steps, and which are still needed. Finished searches go into `ends`."""
        objective, end = self.objective, self.end[running]
        group, which, side = objective.group[running], self.which[running], 2.0 * end - 1
        spare, low, high = (
            self.limit[running] - here.cost,
            objective.low[running],
            objective.high[running],
        )
        value, direction, far = self.quantities(here.point, group, which)
        direction *= side[:, None]
        reach = (
            np.maximum(low - here.point, -radius[:, None]),
            np.minimum(high - here.point, radius[:, None]),
        )
        step = boxed_step(here.slope, hessian, *reach, push=(direction, spare))
        advance, unhindered = abs(dot(direction, step)), abs(step).max(axis=1) < 0.99 * radius
        short = (dot(step, times(hessian, step)) < 0.01) & (advance < 0.05)
        close = (abs(spare) < 0.2) & unhindered & short
        stuck = short & (advance < 1e-4) & (spare > -0.02)
        open_ = far[end, np.arange(len(end))] & (spare >= 0)
        if close.any():
            # So short a step needs no check.
            points = inside(here.point + step, low, high)[close]
            value[close] = self.quantities(points, group[close], which[close])[0]
        value = np.where(open_, side * np.inf, value)
        done = close | stuck | open_
        farther = (done | (spare > -0.02)) & (side * value > side * ends.value[running])
        ends.value[running[farther]], ends.settled[running] = value[farther], done
        return step, ~done
