"""Hessians of a condition with many levels: a small block for each, and a shared border.

    | D  C |    D is block-diagonal. With W = D^-1 C and the Schur complement S = E - C'W, a system
    | C' E |    is solved in a time that is linear in the blocks, and is positive if D and S are.

Arrays have the blocks along their last axis, which keeps numpy's inner loops long.
"""

from typing import Self

import numpy as np

from imm.arrays import Flags, Floats, Ints, matvec
from imm.fitting.ml.hessian import Hessian, Pattern, apart, bfgs_update, dot, made_positive

_FEWEST = 30  # with fewer coordinates a dense matrix is as quick


class BorderedPattern(Pattern):
    """`members` is (place, block). Short blocks are filled with one past the last coordinate."""

    def __init__(self, members: Ints, border: Ints, count: int) -> None:
        self._members, self._border = members, border
        self._order = np.argsort(np.append(members, border), kind="stable")[:count]
        self.nudges = np.array([np.isin(np.arange(count), own) for own in (*members, *border)])
        self.size = count * len(self.nudges)

    def split(self, vectors: Floats, filling: float = 0.0) -> tuple[Floats, Floats]:
        """Along the last axis: into (place, block), and the border."""
        filled = np.concatenate([vectors, np.full((*vectors.shape[:-1], 1), filling)], axis=-1)
        return filled.take(self._members, axis=-1), vectors.take(self._border, axis=-1)

    def join(self, own: Floats, shared: Floats) -> Floats:
        flat = own.reshape(*own.shape[:-2], self._members.size)
        return np.concatenate([flat, shared], axis=-1).take(self._order, axis=-1)

    def measured(self, changes: Floats, nudge: Floats, inside: Flags) -> Hessian:
        places = len(self._members)
        own, shared = self.split(changes.swapaxes(0, 1))
        own_nudge, shared_nudge = self.split(nudge, 1.0)
        own_inside, shared_inside = self.split(inside.astype(np.float64))
        blocks = np.moveaxis(own[:, :places] / own_nudge[:, :, None], 3, 1)
        blocks = made_positive(apart((blocks + blocks.mT) / 2, own_inside.mT > 0))
        corner = shared[:, places:] / shared_nudge[:, :, None]
        corner = apart((corner + corner.mT) / 2, shared_inside > 0)
        cross = own[:, places:].swapaxes(1, 2) * (shared_inside / shared_nudge)[:, None, :, None]
        cross *= own_inside[:, :, None]
        blocks = np.moveaxis(blocks, 1, 3).copy()
        # Where a block is too flat for its cross terms, they would swamp the complement.
        room = abs(corner.diagonal(axis1=1, axis2=2))[:, :, None]
        taken = (cross * _times(_inverse(blocks), cross)).sum(axis=1)
        cross *= np.minimum(room / np.maximum(taken, 1e-300), 1)[:, None] ** 0.5
        through = _through(cross, _times(_inverse(blocks), cross))
        return Bordered(self, blocks, cross, made_positive(corner - through) + through)


class Bordered(Hessian):
    """D is (search, place, place, block), C (search, place, border, block), and E is square."""

    def __init__(self, pattern: BorderedPattern, *parts: Floats) -> None:
        self._pattern, self.parts = pattern, parts

    def like(self, *parts: Floats) -> Self:
        return type(self)(self._pattern, *parts)

    def times(self, vectors: Floats) -> Floats:
        (blocks, cross, corner), (own, shared) = self.parts, self._pattern.split(vectors)
        return self._pattern.join(
            np.einsum("bijn,bjn->bin", blocks, own) + np.einsum("bisn,bs->bin", cross, shared),
            np.einsum("bisn,bin->bs", cross, own) + matvec(corner, shared),
        )

    def diagonal(self) -> Floats:
        blocks, _, corner = self.parts
        return self._pattern.join(np.einsum("biin->bin", blocks), np.einsum("bii->bi", corner))

    def plus(self, diagonal: Floats) -> Self:
        (blocks, cross, corner), (own, shared) = self.parts, self._pattern.split(diagonal)
        return self.like(_plus(blocks, own), cross, _plus(corner, shared))

    def solve(self, free: Flags, sides: Floats) -> Floats:
        (blocks, cross, corner), (own, shared) = (
            self.parts,
            self._pattern.split(free.astype(np.float64)),
        )
        inverse = _inverse(_plus(blocks * own[:, None] * own[:, :, None], 1 - own))
        cross = cross * own[:, :, None] * shared[:, None, :, None]
        follow = _times(inverse, cross)
        corner = _plus(corner * shared[:, None] * shared[:, :, None], 1 - shared)
        # As in a dense update, a little more on the diagonal outweighs rounding.
        corner = _plus(corner, 1e-13 * corner.diagonal(axis1=1, axis2=2))
        own_sides, shared_sides = self._pattern.split(sides.mT * free[:, None])
        own_sides = own_sides.swapaxes(1, 2)
        border = np.linalg.solve(
            corner - _through(cross, follow), shared_sides.mT - _through(follow, own_sides)
        )
        border = np.asarray(border, np.float64)
        solved = _times(inverse, own_sides) - border.mT[:, None] @ follow
        return self._pattern.join(solved.swapaxes(1, 2), border.mT).mT

    def updated(self, step: Floats, change: Floats) -> Self:
        """BFGS for each block and for S, with W held. A part that barely moved learns nothing."""
        (blocks, cross, corner), split = self.parts, self._pattern.split
        (own, shared), (own_change, shared_change) = split(step), split(change)
        follow = _times(_inverse(blocks), cross)
        complement = corner - _through(cross, follow)
        carried = np.einsum("bisn,bs->bin", follow, shared)
        own = own + carried
        moved, led = (np.einsum("bin,bijn,bjn->bn", x, blocks, x) for x in (own, carried))
        search, block = np.nonzero(moved > np.maximum(led / 4, 1e-12))
        blocks = blocks.copy()
        blocks[search, ..., block] = bfgs_update(
            blocks[search, ..., block], own[search, :, block], own_change[search, :, block]
        )
        far = dot(shared, matvec(complement, shared)) > moved.sum(axis=1) / 4 + 1e-12
        left = shared_change - np.einsum("bisn,bin->bs", follow, own_change)
        complement[far] = bfgs_update(complement[far], shared[far], left[far])
        cross = _times(blocks, follow)
        return self.like(blocks, cross, complement + _through(cross, follow))

    def matrices(self) -> Floats:
        searches, count = self.diagonal().shape
        each = self[np.arange(searches).repeat(count)]
        return each.times(np.tile(np.eye(count), (searches, 1))).reshape(searches, count, count)


def bordered_pattern(interact: Flags) -> BorderedPattern | None:
    """The pattern of these coordinates, if it has many small blocks."""
    count = len(interact)
    if count < _FEWEST:
        return None
    shared = interact.sum(axis=1) > count / 4
    rest = np.flatnonzero(~shared)
    linked, label, before = interact[np.ix_(rest, rest)], np.arange(len(rest)), None
    while not np.array_equal(label, before or ()) and len(rest):
        before, label = label.tolist(), np.where(linked, label, count).min(axis=1)
    blocks = [rest[label == each] for each in np.unique(label)]
    places = max(map(len, blocks), default=count)
    if places + shared.sum() > count / 4 or places * len(blocks) > 4 * count:
        return None
    members = [np.pad(own, (0, places - len(own)), constant_values=count) for own in blocks]
    return BorderedPattern(np.array(members).T.copy(), np.flatnonzero(shared), count)


def _times(blocks: Floats, columns: Floats) -> Floats:
    product: Floats = np.einsum("bijn,bjsn->bisn", blocks, columns)
    return product


def _through(first: Floats, second: Floats) -> Floats:
    """The first's transpose times the second, over all blocks."""
    product: Floats = (first @ second.mT).sum(axis=1)
    return product


def _plus(matrices: Floats, diagonal: Floats) -> Floats:
    total, places = matrices.copy(), np.arange(diagonal.shape[1])
    total[:, places, places] += diagonal
    return total


def _inverse(blocks: Floats) -> Floats:
    """By Gauss-Jordan sweeps, which positive matrices allow. LAPACK takes one block at a time."""
    swept = blocks.copy()
    for k in range(blocks.shape[1]):
        pivot = 1 / swept[:, k, k]
        row = swept[:, k] * pivot[:, None]
        swept -= swept[:, :, k, None] * row[:, None]
        swept[:, k], swept[:, :, k], swept[:, k, k] = row, row, -pivot
    return -swept
