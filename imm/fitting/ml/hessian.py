"""The Hessians of many searches, kept positive, and how they are measured."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np

from imm.arrays import Flags, Floats, Ints, matvec

_FLATTEST, _STEEPEST = 1e-8, 1e14


class Hessian(ABC):
    """A matrix for each search. Every part has the searches along its first axis."""

    parts: tuple[Floats, ...]

    @abstractmethod
    def like(self, *parts: Floats) -> Self: ...

    def __getitem__(self, which: Ints | Flags) -> Self:
        return self.like(*(part[which] for part in self.parts))

    def __setitem__(self, which: Ints, other: Self) -> None:
        for part, new in zip(self.parts, other.parts, strict=True):
            part[which] = new

    def joined(self, others: list[Self]) -> Self:
        every = zip(self.parts, *(other.parts for other in others), strict=True)
        return self.like(*map(np.concatenate, every))

    @abstractmethod
    def times(self, vectors: Floats) -> Floats: ...

    @abstractmethod
    def diagonal(self) -> Floats: ...

    @abstractmethod
    def plus(self, diagonal: Floats) -> Self: ...

    @abstractmethod
    def solve(self, free: Flags, sides: Floats) -> Floats:
        """For the free coordinates alone. `sides` is (search, coordinate, side)."""

    @abstractmethod
    def updated(self, step: Floats, change: Floats) -> Self:
        """After a step, with the change in the gradient that it brought."""

    @abstractmethod
    def matrices(self) -> Floats: ...


class Pattern(ABC):
    """Which coordinates interact. Those in a row of `nudges` can be moved together."""

    nudges: Flags
    size: int  # of one Hessian

    @abstractmethod
    def measured(self, changes: Floats, nudge: Floats, inside: Flags) -> Hessian:
        """From the gradient's changes (nudge, search, coordinate), negative curvature turned over.

        Curvature across an active bound must not deflect the steps along it: only the coordinates
        that are `inside` interact.
        """


class Dense(Hessian):
    def __init__(self, matrices: Floats) -> None:
        self.parts, self._matrices = (matrices,), matrices

    def like(self, *parts: Floats) -> Self:
        return type(self)(*parts)

    def times(self, vectors: Floats) -> Floats:
        return matvec(self._matrices, vectors)

    def diagonal(self) -> Floats:
        return self._matrices.diagonal(axis1=1, axis2=2)

    def plus(self, diagonal: Floats) -> Self:
        return self.like(self._matrices + diagonal[:, None] * np.eye(diagonal.shape[1]))

    def solve(self, free: Flags, sides: Floats) -> Floats:
        system = np.where(free[:, :, None] & free[:, None], self._matrices, np.eye(free.shape[1]))
        return np.asarray(np.linalg.solve(system, sides * free[:, :, None]), np.float64)

    def updated(self, step: Floats, change: Floats) -> Self:
        return self.like(bfgs_update(self._matrices, step, change))

    def matrices(self) -> Floats:
        return self._matrices


class DensePattern(Pattern):
    def __init__(self, interact: Flags) -> None:
        shared = np.asarray(interact.all(axis=1))  # each of these is nudged alone
        reveals = interact & (~shared | shared[:, None])
        together: list[list[int]] = []
        for index, row in enumerate(reveals):
            fitting = next((each for each in together if not (reveals[each] & row).any()), None)
            if fitting is None:
                together.append([index])
            else:
                fitting.append(index)
        self.nudges = np.array([np.isin(np.arange(len(shared)), each) for each in together])
        self.size, self._reveals = interact.size, reveals
        self._nudge_of = np.array([np.flatnonzero(own)[0] for own in self.nudges.T], np.intp)

    def measured(self, changes: Floats, nudge: Floats, inside: Flags) -> Hessian:
        seen = 1.0 * self._reveals
        sums = seen * changes[self._nudge_of].swapaxes(0, 1) / nudge[:, :, None]
        hessian = (sums + sums.mT) / np.maximum(seen + seen.T, 1)
        return Dense(made_positive(apart(hessian, inside)))


def apart(matrices: Floats, inside: Flags) -> Floats:
    """Without the interactions of the coordinates that are not inside."""
    kept = (inside[..., None] & inside[..., None, :]) | np.eye(inside.shape[-1], dtype=bool)
    return matrices * kept


def made_positive(matrices: Floats) -> Floats:
    sizes, axes = np.linalg.eigh(np.clip(matrices, -_STEEPEST, _STEEPEST))
    sizes = np.maximum(abs(sizes), _FLATTEST + 1e-13 * abs(sizes).sum(axis=-1, keepdims=True))
    positive: Floats = (axes * sizes[..., None, :]) @ axes.mT
    return positive


def dot(first: Floats, second: Floats) -> Floats:
    product: Floats = np.einsum("bi,bi->b", first, second)
    return product


def bfgs_update(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """BFGS with Powell's damping, which keeps the matrix positive."""
    expected = matvec(hessian, step)
    curvature, seen = np.maximum(dot(step, expected), 1e-300), dot(step, change)
    trust = (0.8 * curvature / np.maximum(curvature - seen, 0.8 * curvature))[:, None]
    change = trust * change + (1 - trust) * expected
    gained = change / np.sqrt(np.maximum(dot(step, change), 1e-300))[:, None]
    lost = expected / np.sqrt(curvature)[:, None]
    new = hessian + gained[:, :, None] * gained[:, None] - lost[:, :, None] * lost[:, None]
    # A little more on the diagonal outweighs rounding, so that the matrix stays invertible.
    size = np.einsum("bii->b", hessian + new)[:, None, None]
    positive: Floats = new + np.eye(step.shape[1]) * (1e-14 * size + 1e-12)
    return positive
