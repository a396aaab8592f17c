"""Coordinates in which the posterior is close to a standard normal.

Were the likelihood Gaussian, the coefficients and participant effects would be Gaussian given the
SDs, with a mean and a Cholesky factor in closed form. The sampler moves the standardised residuals
of that Gaussian, which is worked out afresh at each value of the SDs (in the manner of Kleppe's
dynamically rescaled HMC). So a well-informed effect is centred, a poorly informed one is not, and
the metric is dense, at a cost that is linear in the number of people. The Gaussian only chooses
the coordinates: the density is the exact one, with the Jacobian of the change.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.spread import Spread
from imm.fitting.bayes.gaussian import Conditional, Packed, Quadratic

# (coefficients, effects) of each chain -> the log-likelihood plus the coefficients' log prior,
# and its gradient in each.
LogJoint: TypeAlias = Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]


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


class HierarchicalCoordinates:
    """A position is the free SDs and correlations, the coefficients' residuals, and people's."""

    def __init__(self, joint: LogJoint, quadratic: Quadratic, spread: Spread) -> None:
        self._joint, self._spread = joint, spread
        self._packed = Packed(quadratic, spread.rows, spread.columns)
        self._people_from = spread.size + quadratic.b.size
        self.size = self._people_from + quadratic.u.size

    def _split(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        free, z_b, z_u = np.split(position, [self._spread.size, self._people_from], axis=1)
        return free, z_b, z_u.reshape(len(position), -1, self._spread.effects)

    def point(self, position: Floats) -> Point:
        free, z_b, z_u = self._split(position)
        factor = self._spread.factor(free)[0]
        coefficients, standard, _ = Conditional(self._packed, factor).values(z_b, z_u)
        return Point(coefficients, standard, factor, free)

    def position(self, point: Point) -> Floats:
        given = Conditional(self._packed, point.factor)
        z_b, z_u = given.residuals(point.coefficients, point.standard)
        return np.hstack([point.free, z_b, z_u.reshape(len(z_u), -1)])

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
        free, z_b, z_u = self._split(position)
        factor, log_prior, free_gradient = self._spread.factor(free)
        given = Conditional(self._packed, factor)
        coefficients, standard, pull_back = given.values(z_b, z_u)
        density, d_coefficients, d_effects = self._joint(coefficients, standard @ factor.mT)
        density = density + log_prior + given.log_jacobian - np.square(standard).sum((1, 2)) / 2
        d_z_b, d_z_u, d_factor = pull_back(d_coefficients, d_effects @ factor - standard)
        d_free = free_gradient(d_factor + d_effects.mT @ standard)
        return density, np.hstack([d_free, d_z_b, d_z_u.reshape(len(position), -1)])


Coordinates: TypeAlias = FlatCoordinates | HierarchicalCoordinates


def coordinates_for(joint: LogJoint, quadratic: Quadratic, spread: Spread) -> Coordinates:
    if spread.effects:
        return HierarchicalCoordinates(joint, quadratic, spread)
    return FlatCoordinates(joint, quadratic)
