"""The independent parts of a posterior, such as set sizes that share no coefficient.

Each part has its own step size and accepts or refuses its own moves, so a hard part does not hold
back the others. All are still evaluated in the same numpy calls.
"""

import numpy as np

from imm.arrays import Flags, Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.spread import Spread
from imm.fitting.bayes.joint import Joint


class Parts:
    """Which part each cell and each coordinate of a position belongs to."""

    def __init__(self, joint: Joint, spread: Spread) -> None:
        predictors, effects = joint.predictors, spread.effects
        # The effects come first, and then the coefficients.
        used = np.vstack([predictors.varying.matrix, predictors.population.matrix]) != 0
        linked = (used @ used.T.astype(np.float32) > 0) | np.eye(len(used), dtype=bool)
        linked[spread.rows, spread.columns] = linked[spread.columns, spread.rows] = True
        for columns in joint.prior.shared:
            linked[np.ix_(effects + columns, effects + columns)] = True
        first, earlier = np.arange(len(used)), np.empty(0, np.intp)
        while not np.array_equal(first, earlier):
            first, earlier = np.where(linked, first, len(used)).min(axis=1), first
        part = np.unique(first, return_inverse=True)[1]
        self._of_effect, self._of_coefficient = np.split(part, [effects])
        self._of_free = np.r_[self._of_effect, self._of_effect[spread.rows]]
        of_people = np.tile(self._of_effect, predictors.people)
        self.of_coordinate = np.r_[self._of_free, self._of_coefficient, of_people]
        self.of_cell = part[used.argmax(axis=0)]
        self.count = int(part.max()) + 1
        self._cells: Floats = np.eye(self.count)[self.of_cell]
        self._coordinates: Floats = np.eye(self.count)[self.of_coordinate]

    def of_terms(self, by_cell: Floats, by_coordinate: Floats) -> Floats:
        return by_cell @ self._cells + by_coordinate @ self._coordinates

    def of_cells(self, by_cell: Floats) -> Floats:
        """Sums, from (chain, cell) to (chain, part)."""
        return by_cell @ self._cells

    def chosen(self, new: Point, old: Point, kept: Flags) -> Point:
        """The new values of the (chain, part) that are kept, and the old ones of the rest."""
        effects = kept[:, None, self._of_effect]
        return Point(
            np.where(kept[:, self._of_coefficient], new.coefficients, old.coefficients),
            np.where(effects, new.standard, old.standard),
            np.where(effects, new.factor, old.factor),
            np.where(kept[:, self._of_free], new.free, old.free),
        )
