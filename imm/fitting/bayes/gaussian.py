"""The Gaussian that a quadratic log-likelihood gives the coefficients and participant effects.

People are independent given the coefficients, so its precision matrix is an arrowhead: it is
factorised person by person, and then for the population. Gradients are worked in reverse mode.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.fitting.bayes.stacks import Stacks, stacks_of


@dataclass(frozen=True)
class Quadratic:
    """The stand-in r'x - x'Hx / 2, in parts for people's effects (u) and the coefficients (b)."""

    uu: Floats  # person, effect, effect
    ub: Floats  # person, effect, coefficient
    bb: Floats
    u: Floats  # person, effect
    b: Floats


class Packed:
    """A quadratic whose effects are sorted into independent sets, padded to one size with zeros.

    Effects for each of 8 set sizes on 4 parameters are 8 problems of size 4, not one of 32.
    People's stacks have a matrix for each (chain, set, person), shared ones for each (chain, set).
    """

    def __init__(self, quadratic: Quadratic, rows: Ints, columns: Ints) -> None:
        """`rows` and `columns` are the pairs of effects whose prior correlates them."""
        self._people, count = quadratic.u.shape
        strength = np.abs(quadratic.uu).sum(0)
        own = np.sqrt(strength.diagonal())
        linked = (strength > 1e-9 * np.outer(own, own)) | np.eye(count, dtype=bool)
        linked[rows, columns] = linked[columns, rows] = True
        sets = np.unique(np.linalg.matrix_power(linked, count), axis=0)
        if len(sets) * sets.sum(1).max() > 2 * count:
            sets = np.ones((1, count), dtype=bool)
        self.members = members = _Selection(sets)
        # A set pulls on a few coefficients. Its own linear term counts as one more, held at -1.
        coupled = np.abs(quadratic.ub).sum(0) > 1e-9 * np.outer(own, quadratic.bb.diagonal() ** 0.5)
        self.reached = _Selection(np.c_[sets @ coupled, np.ones(len(sets), dtype=bool)])
        coupling = np.concatenate([quadratic.ub, quadratic.u[..., None]], axis=2)
        coupling = members.picks @ coupling[:, None] @ self.reached.picks.mT
        self._of_one_chain = [
            each.swapaxes(0, 1).reshape(-1, *each.shape[2:])
            for each in (members.picks @ quadratic.uu[:, None] @ members.picks.mT, coupling)
        ]
        self._tiled: dict[int, list[Floats]] = {}
        self.stacks = stacks_of(sets.sum(1).max())
        self.bb, self.b = quadratic.bb, quadratic.b[:, None]

    def curvature_and_coupling(self, chains: int) -> list[Floats]:
        if chains not in self._tiled:
            tiled = (np.tile(each, (chains, 1, 1)) for each in self._of_one_chain)
            self._tiled[chains] = [self.stacks.repeated(each, 1) for each in tiled]
        return self._tiled[chains]

    def for_everyone(self, shared: Floats) -> Floats:
        return self.stacks.repeated(shared.reshape(-1, *shared.shape[2:]), self._people)

    def over_people(self, stack: Floats) -> Floats:
        """Sums, as (chain, set, row, column)."""
        shape = -1, len(self.members.picks), self._people, *stack.shape[1:]
        return np.asarray(np.einsum("cspij->csij", stack.reshape(shape)))

    def columns(self, effects: Floats) -> Floats:
        """(chain, person, effect) as a stack of columns."""
        picked = self.members.picks @ effects.mT[:, None]
        return self.stacks.repeated(picked.mT.reshape(-1, picked.shape[2], 1), 1)

    def effects(self, columns: Floats) -> Floats:
        """The inverse of `columns`."""
        sets, size, _ = self.members.picks.shape
        by_person = columns.reshape(-1, sets, self._people, size).swapaxes(1, 2)
        return by_person.reshape(*by_person.shape[:2], -1) @ self.members.flat


class _Selection:
    """Takes some entries of a vector, or rows and columns of a matrix, for each set."""

    def __init__(self, chosen: Flags) -> None:
        count = chosen.shape[1]
        places = np.sort(np.where(chosen, np.arange(count), count))[:, : chosen.sum(1).max()]
        self.picks: Floats = np.eye(count + 1, count)[places]  # set, place, entry
        self.flat: Floats = self.picks.reshape(-1, count)

    def blocks(self, matrices: Floats) -> Floats:
        return self.picks @ matrices[:, None] @ self.picks.mT

    def whole(self, blocks: Floats) -> Floats:
        """Adds each set's block at its places."""
        return self.flat.T @ (blocks @ self.picks).reshape(len(blocks), *self.flat.shape)


@cache
def _triangle(size: int) -> tuple[Floats, Floats]:
    return np.eye(size), np.tri(size) - np.eye(size) / 2


def _mirrored(by_inverse: Floats) -> Floats:
    """With W the inverse root of a precision, from dW @ W.T to Q, where the gradient in the
    precision is -W.T @ Q @ W / 2. The gradient of log det W is added. The argument is spent."""
    identity, lower = _triangle(by_inverse.shape[-1])
    by_inverse += identity
    by_inverse *= lower
    return np.add(by_inverse, by_inverse.mT, out=np.empty_like(by_inverse))


class Conditional:
    """Given each chain's covariance factor L: the coefficients, then each person's L⁻¹ effects.

    With H a person's curvature, G their coupling and W the inverse root of L'HL + I, their
    standardised effects are W'(z - N b), where N = W L'G and b ends in -1.
    """

    def __init__(self, packed: Packed, factor: Floats) -> None:
        self._packed, times = packed, packed.stacks.times
        curvature, self._g = packed.curvature_and_coupling(len(factor))
        factor = packed.for_everyone(packed.members.blocks(factor))
        self._hl = times(curvature, factor)
        self._precision = times(factor.mT, self._hl)
        self._precision += _triangle(factor.shape[-1])[0]
        self._w = packed.stacks.inverse_root(self._precision)
        self._n = times(times(self._w, factor.mT), self._g)
        taken = packed.reached.whole(packed.over_people(times(self._n.mT, self._n)))
        self._schur = packed.bb - taken[:, :-1, :-1]
        self._population = Stacks.inverse_root(self._schur)
        self._shift = self._population @ (packed.b - taken[:, :-1, -1:])

    def log_jacobians(self) -> tuple[Floats, Floats]:
        """The terms for each coefficient, and for each person's effects."""
        population, people = (np.log(w.diagonal(0, 1, 2)) for w in (self._population, self._w))
        return population, self._packed.effects(people)

    def _reached(self, b: Floats) -> Floats:
        extended = np.concatenate([b, np.full((len(b), 1, 1), -1.0)], axis=1)
        return self._packed.for_everyone(self._packed.reached.picks @ extended[:, None])

    def residuals(self, coefficients: Floats, standard: Floats) -> tuple[Floats, Floats]:
        """The inverse of `values`."""
        packed, times, b = self._packed, self._packed.stacks.times, coefficients[..., None]
        z_b = self._population @ self._schur @ b - self._shift
        z_u = times(self._w, times(self._precision, packed.columns(standard)))
        return z_b[..., 0], packed.effects(z_u + times(self._n, self._reached(b)))

    def values(
        self, z_b: Floats, z_u: Floats
    ) -> tuple[Floats, Floats, Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]]:
        """The values at these standardised residuals, and the map from a gradient in the values
        to those in the residuals and the factor. The map adds the log Jacobian's gradient."""
        packed, times = self._packed, self._packed.stacks.times
        w, n, population = self._w, self._n, self._population
        whitened_b = self._shift + z_b[..., None]
        b = population.mT @ whitened_b
        reached = self._reached(b)
        whitened = packed.columns(z_u) - times(n, reached)

        def pull_back(d_b: Floats, d_standard: Floats) -> tuple[Floats, Floats, Floats]:
            d_z_u = times(w, packed.columns(d_standard))
            d_reached = packed.over_people(times(n.mT, d_z_u)).reshape(len(b), -1)
            d_z_b = population @ (d_b - d_reached @ packed.reached.flat[:, :-1])[..., None]
            inner = _mirrored(whitened_b * d_z_b.mT + d_z_b * self._shift.mT)
            d_taken = np.zeros((len(b), b.shape[1] + 1, b.shape[1] + 1))  # twice the gradient
            d_taken[:, :-1, :-1] = population.mT @ inner @ population
            d_taken[:, :-1, -1] = d_taken[:, -1, :-1] = -(population.mT @ d_z_b)[..., 0]
            d_n = times(n, packed.for_everyone(packed.reached.blocks(d_taken)))
            d_n -= times(d_z_u, reached.mT)
            inner = times(d_n, n.mT)
            inner += times(whitened, d_z_u.mT)
            d_factor = times(self._g, d_n.mT) - times(times(self._hl, w.mT), _mirrored(inner))
            d_factor = packed.members.whole(packed.over_people(times(d_factor, w)))
            return d_z_b[..., 0], packed.effects(d_z_u), d_factor

        return b[..., 0], packed.effects(times(w.mT, whitened)), pull_back
