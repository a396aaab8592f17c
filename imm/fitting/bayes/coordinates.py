"""Coordinates in which the posterior is close to a standard normal.

Were the likelihood Gaussian, the coefficients and participant effects would be Gaussian given the
SDs, with a mean and a Cholesky factor in closed form. The sampler moves the standardised residuals
of that Gaussian, which is worked out afresh at each value of the SDs (in the manner of Kleppe's
dynamically rescaled HMC). So a well-informed effect is centred, a poorly informed one is not, and
the metric is dense, at a cost that is linear in the number of people. The Gaussian only chooses
the coordinates: the density is the exact one, with the Jacobian of the change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from imm.circular import Floats
from imm.fitting.bayes.spread import Spread

# (coefficients, effects) of each chain -> the log-likelihood plus the coefficients' log prior,
# and its gradient in each.
LogJoint: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]


@dataclass(frozen=True)
class Quadratic:
    """The stand-in r'x - x'Hx / 2 for a `LogJoint`, in blocks for people (u) and population (b)."""

    uu: Floats  # person, effect, effect
    ub: Floats  # person, effect, coefficient
    bb: Floats
    u: Floats  # person, effect
    b: Floats


@dataclass(frozen=True)
class Point:
    """Model values, a row per chain. A person's effects are `factor @ standard`."""

    coefficients: Floats
    standard: Floats  # chain, person, effect
    factor: Floats
    free: Floats  # the unconstrained SDs and correlations

    @classmethod
    def flat(cls, coefficients: Floats) -> "Point":
        none = np.empty((len(coefficients), 1, 0))
        return cls(coefficients, none, none[:, :0], none[:, 0])

    @property
    def effects(self) -> Floats:
        return self.standard @ self.factor.mT


class FlatCoordinates:
    """Without participant effects the change is one fixed linear map."""

    def __init__(self, joint: LogJoint, quadratic: Quadratic) -> None:
        self._joint = joint
        self._root = np.linalg.cholesky(quadratic.bb)
        self._inverse = np.linalg.inv(self._root)
        self._log_jacobian = np.log(self._inverse.diagonal()).sum()
        self._mean = np.linalg.solve(quadratic.bb, quadratic.b)
        self.size = len(self._mean)

    def point(self, position: Floats) -> Point:
        return Point.flat(self._mean + position @ self._inverse)

    def position(self, point: Point) -> Floats:
        return np.asarray((point.coefficients - self._mean) @ self._root)

    def __call__(self, position: Floats) -> tuple[Floats, Floats]:
        point = self.point(position)
        density, gradient, _ = self._joint(point.coefficients, point.standard)
        return density + self._log_jacobian, gradient @ self._inverse.T


class _Gaussian:
    """A stack of Gaussians, given by precision = root @ root.T. Vectors are columns."""

    def __init__(self, precision: Floats) -> None:
        self.root = np.linalg.cholesky(precision)
        self.inverse = np.linalg.inv(self.root)
        self.log_jacobian = np.log(self.inverse.diagonal(0, -2, -1)).sum(-1)

    def pull_back(self, d_value: Floats, shift: Floats, z: Floats) -> tuple[Floats, Floats, Floats]:
        """For value = inverse.T @ (shift + z), shift = inverse @ r, plus the log Jacobian:
        the gradients in z, in r, and in the precision (as a symmetric matrix)."""
        d_z = self.inverse @ d_value
        lower = np.tri(z.shape[-2]) - np.eye(z.shape[-2]) / 2
        inner = (z * d_z.mT + np.eye(z.shape[-2])) * lower + d_z * shift.mT
        return d_z, self.inverse.mT @ d_z, self.inverse.mT @ (inner + inner.mT) @ self.inverse / -2


class _Conditional:
    """The stand-in's Gaussian at given factors: coefficients first, then people given those."""

    def __init__(self, quadratic: Quadratic, factor: Floats) -> None:
        turned = factor.mT[:, None]
        self.scaled = quadratic.uu @ factor[:, None]
        self.people = _Gaussian(turned @ self.scaled + np.eye(factor.shape[1]))
        self.whiten = self.people.inverse @ turned
        self.coupling = self.whiten @ quadratic.ub
        self.pull = self.whiten @ quadratic.u[..., None]
        stacked = self.coupling.reshape(len(factor), -1, len(quadratic.b))
        self.population = _Gaussian(quadratic.bb - stacked.mT @ stacked)
        taken = stacked.mT @ self.pull.reshape(len(factor), -1, 1)
        self.shift = self.population.inverse @ (quadratic.b[:, None] - taken)

    def person_shift(self, coefficients: Floats) -> Floats:
        return self.pull - self.coupling @ coefficients[:, None]

    def values(self, z_b: Floats, z_u: Floats) -> tuple[Floats, Floats, Floats]:
        coefficients = self.population.inverse.mT @ (self.shift + z_b)
        shift = self.person_shift(coefficients)
        return coefficients, self.people.inverse.mT @ (shift + z_u), shift


class HierarchicalCoordinates:
    """A position is the free SDs and correlations, the coefficients' residuals, and people's."""

    def __init__(self, joint: LogJoint, quadratic: Quadratic, spread: Spread) -> None:
        self._joint, self._quadratic, self._spread = joint, quadratic, spread
        self.size = spread.size + quadratic.b.size + quadratic.u.size

    def _split(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        first, second = self._spread.size, self._spread.size + len(self._quadratic.b)
        z_u = position[:, second:].reshape(len(position), *self._quadratic.u.shape, 1)
        return position[:, :first], position[:, first:second, None], z_u

    def point(self, position: Floats) -> Point:
        free, z_b, z_u = self._split(position)
        factor = self._spread.factor(free)[0]
        coefficients, standard, _ = _Conditional(self._quadratic, factor).values(z_b, z_u)
        return Point(coefficients[..., 0], standard[..., 0], factor, free)

    def position(self, point: Point) -> Floats:
        given = _Conditional(self._quadratic, point.factor)
        coefficients = point.coefficients[..., None]
        z_b = given.population.root.mT @ coefficients - given.shift
        z_u = given.people.root.mT @ point.standard[..., None] - given.person_shift(coefficients)
        return np.hstack([point.free, z_b[..., 0], z_u.reshape(len(z_u), -1)])

    def __call__(self, position: Floats) -> tuple[Floats, Floats]:
        try:
            return self._density(position)
        except np.linalg.LinAlgError:
            # A runaway chain's SDs overflow the factorisation. It must not take the others along.
            if len(position) == 1:
                return np.full(1, -np.inf), np.zeros_like(position)
            densities, gradients = zip(*(self(row[None]) for row in position), strict=True)
            return np.concatenate(densities), np.concatenate(gradients)

    def _density(self, position: Floats) -> tuple[Floats, Floats]:
        quadratic = self._quadratic
        free, z_b, z_u = self._split(position)
        factor, log_prior, free_gradient = self._spread.factor(free)
        given = _Conditional(quadratic, factor)
        coefficients, standard, shift = given.values(z_b, z_u)
        rows = standard[..., 0]
        density, d_b, d_effects = self._joint(coefficients[..., 0], rows @ factor.mT)
        density = density + log_prior - (rows * rows).sum((1, 2)) / 2
        density += given.people.log_jacobian.sum(1) + given.population.log_jacobian

        # Reverse-mode differentiation: through the people's Gaussians, then the population's.
        d_standard = (d_effects @ factor - rows)[..., None]
        d_z_u, d_r, d_precision = given.people.pull_back(d_standard, shift, z_u)
        d_b = d_b[..., None] - (given.coupling.mT @ d_z_u).sum(1)
        d_z_b, d_r_b, d_schur = given.population.pull_back(d_b, given.shift, z_b)

        gain = given.people.inverse.mT @ given.coupling
        alone = given.people.inverse.mT @ given.pull
        moved, weighted = gain @ d_r_b[:, None], gain @ d_schur[:, None]
        crossed = moved * alone.mT
        d_precision += weighted @ gain.mT + (crossed + crossed.mT) / 2
        d_coupling = -2 * weighted - d_r * coefficients[:, None].mT - alone * d_r_b[:, None].mT
        d_factor = (
            2 * given.scaled @ d_precision
            + quadratic.ub @ d_coupling.mT
            + quadratic.u[..., None] * (d_r - moved).mT
        ).sum(1) + d_effects.mT @ rows
        parts = [free_gradient(d_factor), d_z_b[..., 0], d_z_u.reshape(len(position), -1)]
        return density, np.hstack(parts)


Coordinates: TypeAlias = FlatCoordinates | HierarchicalCoordinates


def coordinates_for(joint: LogJoint, quadratic: Quadratic, spread: Spread) -> Coordinates:
    if spread.effects:
        return HierarchicalCoordinates(joint, quadratic, spread)
    return FlatCoordinates(joint, quadratic)
