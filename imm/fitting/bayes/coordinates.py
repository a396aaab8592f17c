"""Coordinates in which the posterior is close to a standard normal.

Were the likelihood Gaussian, the coefficients and participant effects would be Gaussian given the
SDs, with a mean and a Cholesky factor in closed form. The sampler moves the standardised residuals
of that Gaussian, which is worked out afresh at each value of the SDs (in the manner of Kleppe's
dynamically rescaled HMC). So a well-informed effect is centred, a poorly informed one is not, and
the metric is dense, at a cost that is linear in the number of people. The Gaussian only chooses
the coordinates: the density is the exact one, with the Jacobian of the change.
"""

from abc import ABC, abstractmethod

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.spread import Spread
from imm.fitting.bayes.gaussian import Conditional, Packed, Quadratic
from imm.fitting.bayes.joint import Joint


class Coordinates(ABC):
    """Positions are (chain, coordinate)."""

    size: int

    @abstractmethod
    def point(self, position: Floats) -> Point: ...
    @abstractmethod
    def position(self, point: Point) -> Floats: ...
    @abstractmethod
    def terms(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        """The log-likelihood by cell, the rest of the log-density by coordinate, the gradient."""

    def __call__(self, position: Floats) -> Floats:
        """Each chain's log-density."""
        return np.asarray(np.hstack(self.terms(position)[:2]).sum(axis=1))


class FlatCoordinates(Coordinates):
    """Without participant effects the change is one fixed linear map."""

    def __init__(self, joint: Joint, quadratic: Quadratic) -> None:
        self._joint = joint
        self._root = np.linalg.cholesky(quadratic.bb)
        self._inverse = np.linalg.inv(self._root)
        self._log_jacobian = np.log(self._inverse.diagonal())
        self._mean = np.linalg.solve(quadratic.bb, quadratic.b)
        self.size = len(self._mean)

    def point(self, position: Floats) -> Point:
        return Point.flat(self._mean + position @ self._inverse)

    def position(self, point: Point) -> Floats:
        return np.asarray((point.coefficients - self._mean) @ self._root)

    def terms(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        point = self.point(position)
        loglik, log_prior, gradient, _ = self._joint.terms(point.coefficients, point.standard)
        return loglik, log_prior + self._log_jacobian, gradient @ self._inverse.T


class HierarchicalCoordinates(Coordinates):
    """A position is the free SDs and correlations, the coefficients' residuals, and people's."""

    def __init__(self, joint: Joint, quadratic: Quadratic, spread: Spread) -> None:
        self._joint, self._spread = joint, spread
        self._packed = Packed(quadratic, spread.rows, spread.columns)
        self._people_from = spread.size + quadratic.b.size
        self.size = self._people_from + quadratic.u.size

    def _split(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        held, people = self._spread.size, self._people_from
        z_u = position[:, people:].reshape(len(position), -1, self._spread.effects)
        return position[:, :held], position[:, held:people], z_u

    def point(self, position: Floats) -> Point:
        free, z_b, z_u = self._split(position)
        factor = self._spread.factor(free)[0]
        coefficients, standard, _ = Conditional(self._packed, factor).values(z_b, z_u)
        return Point(coefficients, standard, factor, free)

    def position(self, point: Point) -> Floats:
        given = Conditional(self._packed, point.factor)
        z_b, z_u = given.residuals(point.coefficients, point.standard)
        return np.hstack([point.free, z_b, z_u.reshape(len(z_u), -1)])

    def terms(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        try:
            return self._terms(position)
        except np.linalg.LinAlgError:
            # A runaway chain's SDs overflow the factorisation. It must not take the others along.
            if len(position) == 1:
                nowhere = np.full((1, len(self._joint.predictors.person)), -np.inf)
                return nowhere, np.zeros_like(position), np.zeros_like(position)
            rows = (self.terms(row[None]) for row in position)
            loglik, rest, gradient = map(np.concatenate, zip(*rows, strict=True))
            return loglik, rest, gradient

    def _terms(self, position: Floats) -> tuple[Floats, Floats, Floats]:
        free, z_b, z_u = self._split(position)
        factor, of_free, free_gradient = self._spread.factor(free)
        given = Conditional(self._packed, factor)
        coefficients, standard, pull_back = given.values(z_b, z_u)
        effects, flat = standard @ factor.mT, (len(position), -1)
        loglik, log_prior, d_coefficients, d_effects = self._joint.terms(coefficients, effects)
        of_coefficients, of_people = given.log_jacobians()
        of_people = (of_people - standard * standard / 2).reshape(flat)
        rest = np.concatenate([of_free, log_prior + of_coefficients, of_people], axis=1)
        d_z_b, d_z_u, d_factor = pull_back(d_coefficients, d_effects @ factor - standard)
        d_free = free_gradient(d_factor + d_effects.mT @ standard)
        return loglik, rest, np.concatenate([d_free, d_z_b, d_z_u.reshape(flat)], axis=1)


def coordinates_for(joint: Joint, quadratic: Quadratic, spread: Spread) -> Coordinates:
    if spread.effects:
        return HierarchicalCoordinates(joint, quadratic, spread)
    return FlatCoordinates(joint, quadratic)
