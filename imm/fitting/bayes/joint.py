"""The likelihood and the coefficients' prior, as a function of coefficients and effects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from imm.circular import Floats, Ints
from imm.fitting.bayes.coordinates import Point
from imm.fitting.bayes.gaussian import Quadratic
from imm.fitting.bayes.priors import JointPrior
from imm.progress import Ticks

# Link-scale predictors (chain, parameter, cell) -> each chain's log-likelihood, and its gradient.
CellLikelihood: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

_NUDGE = 1e-4


@dataclass(frozen=True)
class Columns:
    """Model-matrix columns, stored as (column, cell), and the parameter that each one feeds."""

    matrix: Floats
    owner: Ints


class Predictors:
    """The linear map from coefficients and participant effects to each cell's predictors."""

    def __init__(self, count: int, population: Columns, varying: Columns, person: Ints) -> None:
        self.population, self.varying, self.person = population, varying, person
        self.people = int(person.max()) + 1
        self._feeds = np.eye(count)[:, population.owner]
        self._feeds_varying = np.eye(count)[:, varying.owner]
        self._by_person = np.argsort(person, kind="stable")
        self._firsts = np.searchsorted(person[self._by_person], np.arange(self.people))

    def __call__(self, coefficients: Floats, effects: Floats) -> Floats:
        values = (self._feeds * coefficients[:, None]) @ self.population.matrix
        if effects.size:
            values += self._feeds_varying @ (effects.mT[..., self.person] * self.varying.matrix)
        return values

    def take(self, cells: Ints) -> "Predictors":
        population, varying = (
            Columns(each.matrix[:, cells], each.owner) for each in (self.population, self.varying)
        )
        return Predictors(len(self._feeds), population, varying, self.person[cells])

    def pull_back(self, gradient: Floats) -> tuple[Floats, Floats]:
        """A gradient in the predictors, as gradients in the coefficients and the effects."""
        population = np.vecdot(gradient[:, self.population.owner], self.population.matrix)
        if not self.varying.owner.size:
            return population, np.empty((len(gradient), self.people, 0))
        by_cell = gradient[:, self.varying.owner] * self.varying.matrix
        return population, np.add.reduceat(by_cell[..., self._by_person], self._firsts, axis=2).mT

    def person_curvature(self, by_cell: Floats) -> Floats:
        """(parameter, parameter, cell) curvature, per person over effects then coefficients."""
        matrix = np.vstack([self.varying.matrix, self.population.matrix])
        owner = np.concatenate([self.varying.owner, self.population.owner])
        rows = [
            np.add.reduceat(
                (by_cell[parameter, owner] * matrix * column)[:, self._by_person],
                self._firsts,
                axis=1,
            )
            for parameter, column in zip(owner, matrix, strict=True)
        ]
        return np.reshape(rows, (len(owner), len(owner), self.people)).T


@dataclass(frozen=True)
class Joint:
    """The part of the log posterior that does not involve the effects' SDs."""

    likelihood: CellLikelihood
    predictors: Predictors
    prior: JointPrior

    def __call__(self, coefficients: Floats, effects: Floats) -> tuple[Floats, Floats, Floats]:
        loglik, gradient = self.likelihood(self.predictors(coefficients, effects))
        d_coefficients, d_effects = self.predictors.pull_back(gradient)
        log_prior, d_prior = self.prior(coefficients)
        return loglik + log_prior, d_coefficients + d_prior, d_effects

    def quadratic(self, points: Sequence[Point]) -> Ticks[Quadratic]:
        """The Gaussian stand-in with the mean slope and mean curvature at these points."""
        slopes, curvature = [], np.zeros(())
        for point in points:
            values = self.predictors(point.coefficients, point.effects)
            slopes.append(self.likelihood(values)[1])
            curvature = curvature + (yield from self._bend(values, slopes[-1])) / len(points)
        b = np.concatenate([point.coefficients for point in points])
        u = np.concatenate([point.effects for point in points]).mean(0)
        d_b, d_u = (each.mean(0) for each in self.predictors.pull_back(np.concatenate(slopes)))
        d_b, b = d_b + self.prior(b)[1].mean(0), b.mean(0)

        people = _positive(self.predictors.person_curvature(curvature))
        k = u.shape[1]
        uu, ub = people[:, :k, :k], people[:, :k, k:]
        bb = people[:, k:, k:].sum(0) + np.diag(self.prior.scale**-2.0)
        pull_u = d_u + np.matvec(uu, u) + ub @ b
        return Quadratic(uu, ub, bb, pull_u, d_b + bb @ b + np.vecmat(u, ub).sum(0))

    def _bend(self, values: Floats, slope: Floats) -> Ticks[Floats]:
        # Cells are independent, so one nudge of a parameter gives its curvature in all of them.
        rows = []
        for nudge in np.eye(values.shape[1])[..., None] * _NUDGE:
            with np.errstate(all="ignore"):
                rows.append((slope - self.likelihood(values + nudge)[1]).mean(0) / _NUDGE)
            yield
        return np.where(np.isfinite(rows), rows, 0)


def _positive(matrices: Floats) -> Floats:
    """Away from a mode the likelihood may curve upwards. Only the strength of that is kept."""
    values, vectors = np.linalg.eigh((matrices + matrices.mT) / 2)
    return np.asarray(vectors * np.abs(values)[:, None] @ vectors.mT)
