"""95% profile-likelihood intervals: how far a quantity goes before the fit is clearly worse.

An interval spans all values whose best fit is within 1.92 of the optimum. Unlike one from the
curvature, it is right at a bound, and it shows when the data set no limit.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.circular import TAU
from imm.fitting.ml.objective import Objective, Position
from imm.fitting.ml.quantities import Quantities
from imm.fitting.ml.search import Optima, Search
from imm.fitting.ml.walk import Ends, Walk
from imm.progress import Ticks

DROP = 3.841458820694124 / 2  # half the 95% point of chi-squared with one degree of freedom


class Contour(NamedTuple):
    """What the walks learnt of each group's likelihood."""

    points: Floats  # (group, quantity, end, coordinate): where each interval ends
    curvature: Floats  # at the optimum


class Profile:
    """The intervals of some groups: `ends[group, quantity]` holds the lower and the upper."""

    def __init__(self, search: Search, quantities: Quantities, optima: Optima) -> None:
        self._search, self._quantities, self._optima = search, quantities, optima
        self.best = optima.found[optima.best]  # a walk may pass a better point, and notes it here
        self._limit = self.best.cost + DROP
        shape = len(self._limit), quantities.count, 2
        self._outward = np.full(shape, -np.inf)
        self._settled = np.zeros(shape, bool)
        count = self.best.point.shape[1]
        points = np.broadcast_to(self.best.point[:, None, None], (*shape, count)).copy()
        self.contour = Contour(points, np.zeros((len(points), count, count)))
        self._curved_at = np.full(len(points), np.inf)  # the cost where that was measured

    @property
    def ends(self) -> Floats:
        return np.stack([-self._outward[..., 0], self._outward[..., 1]], axis=-1)

    @property
    def settled(self) -> Flags:
        return self._settled[..., 0] & self._settled[..., 1]

    def run(self, groups: Ints) -> Ticks[None]:
        """Walk from every optimum inside the contour, since each may have a region of its own."""
        group, found = self._optima.group, self._optima.found
        inside = np.flatnonzero(np.isin(group, groups) & (found.cost < self._limit[group]))
        pieces = self._search.box(group, found.point)[0]
        kinds = np.column_stack([group, (found.cost - self._limit[group]).round(2), pieces])
        distinct = inside[np.unique(kinds[inside], axis=0, return_index=True)[1]]
        wanted = np.ones((len(distinct), self._quantities.count), bool)
        walked, which, safe = yield from self._walk_from(group[distinct], found[distinct], wanted)
        # On a plateau a parameter has no gradient to follow, so walks that begin there stay there,
        # and others never get there. Try again from both ends of whatever has no upper limit.
        wanted = self._quantities.neighbours[which]
        again = np.flatnonzero((self._outward[walked, which, 1] == np.inf) & wanted.any(axis=1))
        if len(again) and not self._search.kinked:
            yield from self._walk_from(walked[again], safe[again], wanted[again])

    def _walk_from(
        self, groups: Ints, origins: Position, wanted: Flags
    ) -> Ticks[tuple[Ints, Ints, Position]]:
        """Walk from each origin to both ends of the quantities that are wanted for it.

        Gives each walk's group, quantity and last point.
        """
        space = self._search.space
        low, high = self._search.box(groups, origins.point)
        measured = []
        for some in space.portions(groups):
            objective = Objective(space, groups[some], low[some], high[some])
            measured.append((yield from objective.curvature(origins[some], np.arange(len(some)))))
        hessians = measured[0].joined(measured[1:])
        np.minimum.at(self._curved_at, groups, origins.cost)
        lowest = origins.cost == self._curved_at[groups]
        self.contour.curvature[groups[lowest]] = hessians[lowest].matrices()
        if self._search.kinked > 1:
            # Not every combination of pieces has an origin, so these walks must cross kinks.
            low, high = space.low[groups], space.high[groups]
        # In this order each portion has all groups, and can use their prepared trials.
        which, end, origin = np.nonzero(wanted.T[:, None].repeat(2, axis=1))
        group, safe = groups[origin], origins[origin]
        for some in space.portions(group):
            first = origin[some]
            objective = Objective(space, group[some], low[first], high[first])
            walk = Walk(
                objective, self._quantities, which[some], end[some], self._limit[group[some]]
            )
            ends = yield from walk.run(origins[first], hessians[first])
            self._keep(walk, replace(ends, value=ends.value - self._turns(walk, origins[first])))
            safe[some] = ends.safe
        return group, which, safe

    def _turns(self, walk: Walk, origins: Position) -> Floats | float:
        """An origin may be the best fit's own angle, whole turns away."""
        is_angle, group = self._quantities.is_angle[walk.which], walk.objective.group
        if not is_angle.any():
            return 0.0
        best = self._optima.found.point[self._optima.best][group]
        here, there = (self._quantities(x, group, walk.which)[0] for x in (origins.point, best))
        return np.where(is_angle, TAU * np.rint((here - there) / TAU), 0)

    def _keep(self, walk: Walk, ends: Ends) -> None:
        group = walk.objective.group
        place = group, walk.which, walk.end
        np.maximum.at(self._outward, place, ends.value * (2 * walk.end - 1))
        farthest = self._outward[place] == ends.value * (2 * walk.end - 1)
        self.contour.points[tuple(each[farthest] for each in place)] = ends.point[farthest]
        np.logical_or.at(self._settled, place, ends.settled)
        np.minimum.at(self.best.cost, group, ends.passed.cost)
        lowest = ends.passed.cost == self.best.cost[group]
        self.best[group[lowest]] = ends.passed[lowest]
