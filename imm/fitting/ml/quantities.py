"""The reported parameters and effects, and their gradients, at a point of the search."""

from functools import cached_property

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.fitting.ml.hessian import dot
from imm.fitting.ml.objective import Space
from imm.fitting.ml.search_scale import link_of
from imm.models.parameter import Parameter

_FEW = 8


def far_ends(parameter: Parameter) -> tuple[float, float]:
    """Past these a value stands for the end of its range."""
    low, high = parameter.searched
    if parameter.link == "identity":
        return low + 1e-6, high - 1e-6
    if parameter.link != "log":
        return 3 * low, high - 2e-8
    # Some parameters run off together, and only one of them can reach its bound.
    return 3 * low, min(high / 1.01, 1e4)


class Quantities:
    """What is reported: natural values in cells, and then link-scale effects.

    Last come the `sums` of two shares. What they leave, the guess rate, is often at its bound,
    where only a walk of its own finds its interval.
    """

    def __init__(self, space: Space) -> None:
        self._space, design = space, space.design
        self.lines = [line for line in design.reported if line.status == "ok"]
        intercepts = [flag for matrix in design.matrices.values() for flag in matrix.intercepts]
        self.effects = np.flatnonzero(~np.array(intercepts, dtype=bool))
        self._shares = [i for i, p in enumerate(design.model.parameters) if p.link == "share"]
        both = np.isnan(design.held[self._shares]).sum(axis=0) * bool(design.model.derived) > 1
        summed = [each for each in self.lines if both[each.index] and each.row == self._shares[0]]
        own = len(self.lines) + len(self.effects)
        self.count = own + len(summed)
        self.sums = range(own, self.count)
        places = [(line.row, line.index) for line in self.lines] + [(0, 0)] * len(self.effects)
        places += [(line.row, line.index) for line in summed]
        self._row, self._cell = np.array(places, dtype=np.intp).T
        self._weights = np.zeros((self.count, len(space.coordinates)))
        self._weights[len(self.lines) : own] = space.coordinates.to_coefficients[self.effects]
        self._weights[abs(self._weights) < 1e-9 * abs(self._weights).max(1, keepdims=True)] = 0
        owners = [design.model.parameter(line.parameter) for line in self.lines]
        owners += [space.coordinates.parameters[i] for i in self.effects]
        owners += [design.model.parameter(line.parameter) for line in summed]
        self.owners = [each.name for each in owners]
        self.is_angle = np.array([each.is_angle for each in owners])
        far = {p.name: np.array(far_ends(p)) for p in design.model.parameters}
        self._far = np.array([far[design.model.names[row]] for row in self._row]).T
        self._far_links = np.array(
            [link_of(p, far[p.name]) for p in space.coordinates.parameters]
        ).T

    @cached_property
    def neighbours(self) -> Flags:
        """For each quantity that can run off to infinity, the others of the same trials."""
        model, found = self._space.design.model, np.zeros((self.count, self.count), bool)
        for i, line in enumerate(self.lines):
            # Checking them all would make a large design several times slower, and it is the
            # plateau of no guessing that matters most.
            wanted = self.sums.start <= _FEW or line.parameter in model.relative
            parameter = model.parameter(line.parameter)
            if wanted and parameter.link == "log" and not parameter.reciprocal:
                found[i, : len(self.lines)] = [
                    other is not line
                    and all(other.cell.get(column, x) == x for column, x in line.cell.items())
                    for other in self.lines
                ]
        return found

    @np.errstate(all="ignore")
    def __call__(self, points: Floats, group: Ints, which: Ints) -> tuple[Floats, Floats, Flags]:
        """Quantity `which[i]` at point i, its unit gradient, and whether it is at each far end."""
        coordinates, links = self._space.coordinates, self._space.design.links
        anchored, stretch = coordinates.anchored(points, self._space.knees[group])
        values = links.values(coordinates.predictors(anchored))
        place, natural = (
            (np.arange(len(which)), self._row[which], self._cell[which]),
            (which < len(self.lines)) | (which >= self.sums.start),
        )
        picked, weights = np.zeros_like(values), self._weights[which]
        picked[place] = natural
        picks = values[place]
        if self.sums:
            sums = np.flatnonzero(which >= self.sums.start)
            both = sums[:, None], self._shares, self._cell[which[sums], None]
            picked[both], picks[sums] = 1, values[both].sum(axis=1)
        gradient = coordinates.anchor_gradient(links.pull_back(values, picked)) + weights
        gradient = coordinates.pull_back(anchored, stretch, gradient)
        quantity = np.where(natural, picks, dot(anchored, weights))
        ends = natural & np.array(
            [quantity <= self._far[0, which], quantity >= self._far[1, which]]
        )
        if len(self.effects):
            run_off = weights * (
                (anchored >= self._far_links[1]) * 1 - (anchored <= self._far_links[0])
            )
            ends |= np.array([(run_off < 0).any(axis=1), (run_off > 0).any(axis=1)])
        return (
            quantity,
            gradient / np.maximum(abs(gradient).max(axis=1, keepdims=True), 1e-300),
            ends,
        )

    def all_at(self, points: Floats, group: Ints) -> tuple[Floats, Flags]:
        """Every quantity at every point: (quantity, point) and (quantity, end, point)."""
        found = [self(points, group, np.full(len(group), i)) for i in range(self.count)]
        return np.array([each[0] for each in found]), np.array([each[2] for each in found])
