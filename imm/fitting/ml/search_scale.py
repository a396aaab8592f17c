"""The coordinates in which the search runs.

On the link scale an optimum at p = 0 lies at infinity, behind a plateau with no gradient. So each
coefficient is replaced by the predictor of one cell, its anchor, and that is warped: like the link
scale in the middle, but linear in the natural value near a bound. The search is then in a box, and
the gradient at a bound tells whether to leave it.
"""

from math import prod

import numpy as np

from imm.arrays import Floats, Ints
from imm.design.cell_design import Design
from imm.models.parameter import Parameter

_KNEE = 0.01  # probabilities are warped within this of 0 and 1
_END = np.log1p(1 / _KNEE)


class SearchScale:
    """Points are (problem, coordinate). A log-link coordinate is warped below its `knees`."""

    def __init__(self, design: Design) -> None:
        self._shape = len(design.matrices), design.count
        self.parameters: list[Parameter] = []
        anchors, bases, inverses = [np.zeros(0, np.intp)], [np.zeros((0, design.count))], []
        for row, (name, columns) in zip(design.links.rows, design.matrices.items(), strict=True):
            matrix = columns.matrix * np.isnan(design.held[row])[:, None]
            anchors.append(_spanning_rows(matrix))
            inverses.append(np.linalg.inv(matrix[anchors[-1]]))
            bases.append((matrix @ inverses[-1]).round(12).T)
            self.parameters += [design.model.parameter(name)] * len(columns.names)
        self.anchors, self.basis = np.concatenate(anchors), np.concatenate(bases)
        self._owner = np.repeat(np.arange(len(inverses)), [len(each) for each in inverses])
        self._feeds = np.eye(len(inverses))[:, self._owner]
        self._sparse = (
            self._entries() if np.count_nonzero(self.basis) * 20 < self.basis.size else None
        )
        self.to_coefficients = np.zeros((len(self.anchors),) * 2)
        for owner, inverse in enumerate(inverses):
            self.to_coefficients[np.ix_(*[self._owner == owner] * 2)] = inverse
        links = np.array([parameter.link for parameter in self.parameters], dtype=str)
        self._log = np.flatnonzero(links == "log")
        self._sign = np.array([-1.0 if self.parameters[i].reciprocal else 1.0 for i in self._log])
        self._odds = np.flatnonzero((links == "logit") | (links == "share"))
        self._first, self._second = self._pairs()

    def __len__(self) -> int:
        return len(self.anchors)

    def _entries(self) -> tuple[Ints, Ints, Floats]:
        """Of a basis that is mostly zeros: each coordinate, its predictor, and its weight."""
        coordinate, cell = np.nonzero(self.basis)
        place = self._owner[coordinate] * self._shape[1] + cell
        return coordinate, place, self.basis[coordinate, cell]

    def _pairs(self) -> tuple[Ints, Ints]:
        """Shares such as p_mem and p_nt, whose log-odds both run off when guessing vanishes.

        They are searched as their sum and their split.
        """
        shares = [i for i, parameter in enumerate(self.parameters) if parameter.link == "share"]
        pairs = [
            (i, j)
            for i in shares
            for j in shares
            if i < j
            and len({self.parameters[k].name for k in shares}) == 2  # or else pairs would overlap
            and self.parameters[i].start > 0.5
            and np.array_equal(self.basis[i], self.basis[j])
        ]
        first, second = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        return first, second

    def at_anchors(self, predictors: Floats) -> Floats:
        return predictors[..., self._owner, self.anchors]

    def predictors(self, anchored: Floats) -> Floats:
        if self._sparse:
            coordinate, place, weights = self._sparse
            sums = _sums(anchored.take(coordinate, axis=1) * weights, place, prod(self._shape))
            return sums.reshape(-1, *self._shape)
        return (anchored[:, None] * self._feeds) @ self.basis

    def anchor_gradient(self, gradient: Floats) -> Floats:
        """A gradient in the predictors, as one in the anchors' predictors."""
        if self._sparse:
            coordinate, place, weights = self._sparse
            terms = gradient.reshape(-1, prod(self._shape)).take(place, axis=1) * weights
            return _sums(terms, coordinate, len(self))
        by_anchor: Floats = np.einsum("bkc,kc->bk", gradient[:, self._owner], self.basis)
        return by_anchor

    def knees(self, start: Floats) -> Floats:
        """A share of the first start, which is on the data's own scale."""
        shares = np.array([self.parameters[i].knee for i in self._log])
        knees: Floats = np.exp(self._sign * self.at_anchors(start)[:, self._log]) * shares
        return knees

    def box(self, knees: Floats) -> tuple[Floats, Floats]:
        ends = np.array([link_of(p, np.array(p.searched)) for p in self.parameters]).reshape(-1, 2)
        low, high = (self._warp(np.tile(end, (len(knees), 1)), knees) for end in ends.T)
        return low, high

    def points(self, anchored: Floats, knees: Floats) -> Floats:
        straight = anchored.copy()
        first, second = anchored[..., self._first], anchored[..., self._second]
        straight[..., self._first] = np.logaddexp(first, second)
        straight[..., self._second] = second - first
        return self._warp(straight, knees)

    def _warp(self, straight: Floats, knees: Floats) -> Floats:
        sign = self._sign
        straight[..., self._log] = sign * np.log1p(np.exp(sign * straight[..., self._log]) / knees)
        p = 1 / (1 + np.exp(-straight[..., self._odds]))
        straight[..., self._odds] = np.log((p + _KNEE) / (1 - p + _KNEE))
        return straight

    def anchored(self, points: Floats, knees: Floats) -> tuple[Floats, Floats]:
        """The inverse of `points`, and the stretch of each coordinate for `pull_back`."""
        anchored, stretch = points.copy(), np.ones_like(points)
        above = np.expm1(self._sign * points[:, self._log])
        anchored[:, self._log] = self._sign * np.log(above * knees)
        stretch[:, self._log] = 1 + 1 / above
        if self._odds.size:
            warped = points[:, self._odds]
            above, below = np.expm1(_END + warped), np.expm1(_END - warped)
            anchored[:, self._odds] = np.log(above / below) - warped
            stretch[:, self._odds] = 1 + 1 / above + 1 / below
        if self._first.size:
            split = anchored[:, self._second]
            anchored[:, self._first] -= np.logaddexp(0, split)
            anchored[:, self._second] = anchored[:, self._first] + split
        return anchored, stretch

    def pull_back(self, anchored: Floats, stretch: Floats, gradient: Floats) -> Floats:
        """A gradient in the anchors' predictors, as one in the coordinates."""
        if self._first.size:
            odds = np.exp(anchored[:, self._second] - anchored[:, self._first])
            first, second = gradient[:, self._first], gradient[:, self._second]
            gradient[:, self._first] = first + second
            gradient[:, self._second] = (second - first * odds) / (1 + odds)
        return gradient * stretch


def _sums(terms: Floats, bins: Ints, count: int) -> Floats:
    """Each row's terms, added up by bin."""
    places = (np.arange(len(terms))[:, None] * count + bins).ravel()
    sums = np.bincount(places, terms.ravel(), len(terms) * count)
    return np.asarray(sums, np.float64).reshape(-1, count)


def link_of(parameter: Parameter, values: Floats) -> Floats:
    """The link scale, for a share as if it were the only one."""
    if parameter.link == "identity":
        return values
    return np.log(values if parameter.link == "log" else values / (1 - values))


def _spanning_rows(matrix: Floats) -> Ints:
    """Independent rows that lie far apart, such as the two ends of a numeric predictor."""
    rest, chosen = np.linalg.qr(matrix).Q, []
    for _ in range(matrix.shape[1]):
        lengths = (rest**2).sum(axis=1)
        chosen.append(int(lengths.round(12).argmax()))
        rest = rest - np.outer(rest @ rest[chosen[-1]], rest[chosen[-1]]) / lengths[chosen[-1]]
    return np.sort(np.array(chosen, dtype=np.intp))
