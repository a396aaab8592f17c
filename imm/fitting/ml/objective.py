"""The negative log-likelihood of many searches at once, with its gradient and curvature."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.fitting.batch import Batch, Groups
from imm.fitting.ml.bordered import bordered_pattern
from imm.fitting.ml.evaluator import Copies, Evaluator
from imm.fitting.ml.hessian import DensePattern, Hessian, Pattern
from imm.fitting.ml.search_scale import SearchScale
from imm.progress import Ticks

_NUDGE = 1e-6
_TRIALS_AT_ONCE = 130_000


class Space:
    """Groups of one design, and the box in which each of them is searched."""

    def __init__(self, groups: Groups) -> None:
        self.groups, self.design = groups, groups.design
        self.coordinates = SearchScale(groups.design)
        self.batch = Batch(groups)
        self.starts = self.batch.starts()
        self.knees = self.coordinates.knees(self.starts[0])
        self.low, self.high = self.coordinates.box(self.knees)
        self.everyone = np.arange(len(groups.sizes))
        self.copies = Copies(groups, self.batch, self.starts[0])

    def points(self, predictors: Floats) -> Floats:
        """(..., group, free parameter, cell) as points in the box."""
        points = self.coordinates.points(self.coordinates.at_anchors(predictors), self.knees)
        return np.clip(points, self.low, self.high)

    def predictors(self, points: Floats, group: Ints) -> Floats:
        return self.coordinates.predictors(self.coordinates.anchored(points, self.knees[group])[0])

    def values(self, points: Floats, group: Ints) -> Floats:
        return self.design.links.values(self.predictors(points, group))

    def portions(self, group: Ints) -> Iterator[Ints]:
        """Searches that are evaluated together: few enough to bound memory and each step's time."""
        cost = self.groups.sizes[group] + self.pattern.size
        turn = self.copies.count * int((self.groups.sizes + self.pattern.size).sum())
        limit = _TRIALS_AT_ONCE // turn * turn or _TRIALS_AT_ONCE
        portion = (cost.cumsum(dtype=np.int64) - 1) // limit
        return (np.flatnonzero(portion == each) for each in np.unique(portion))

    @cached_property
    def pattern(self) -> Pattern:
        """Coordinates of different cells do not interact."""
        touches = 1.0 * (self.coordinates.basis != 0)
        interact = touches @ touches.T > 0
        return bordered_pattern(interact) or DensePattern(interact)


@dataclass
class Position:
    """Where each search stands. `cost` is the negative log-likelihood."""

    point: Floats
    cost: Floats
    gradient: Floats

    def __getitem__(self, which: Ints | Flags) -> "Position":
        return Position(self.point[which], self.cost[which], self.gradient[which])

    def __setitem__(self, which: Ints, other: "Position") -> None:
        self.point[which], self.cost[which] = other.point, other.cost
        self.gradient[which] = other.gradient


class Objective:
    """Search i fits group `group[i]`. Each call names the searches that are still running."""

    def __init__(self, space: Space, group: Ints, low: Floats, high: Floats) -> None:
        self.space, self.group, self.low, self.high = space, group, low, high
        self._evaluate = Evaluator(space.copies, group)

    @np.errstate(all="ignore")
    def __call__(self, points: Floats, running: Ints) -> Position:
        """Once a search has been left out, it cannot come back."""
        coordinates = self.space.coordinates
        anchored, stretch = coordinates.anchored(points, self.space.knees[self.group[running]])
        predictors = coordinates.predictors(anchored)
        loglik, by_predictor = self._evaluate(predictors, running)
        gradient = -coordinates.pull_back(
            anchored, stretch, coordinates.anchor_gradient(by_predictor)
        )
        usable = np.isfinite(loglik + gradient.sum(axis=1))
        return Position(
            points, np.where(usable, -loglik, np.inf), np.where(usable[:, None], gradient, 0)
        )

    def curvature(self, here: Position, running: Ints) -> Ticks[Hessian]:
        """The Hessian by differences of gradients, with negative curvature turned over."""
        low, high = self.low[running], self.high[running]
        nudge = np.where(high - here.point < here.point - low, -_NUDGE, _NUDGE)
        pattern, changes = self.space.pattern, []
        for together in pattern.nudges:
            changes.append(self(here.point + nudge * together, running).gradient - here.gradient)
            yield
        inside = np.where(here.gradient > 0, here.point > low, here.point < high)
        return pattern.measured(np.array(changes), nudge, inside)
