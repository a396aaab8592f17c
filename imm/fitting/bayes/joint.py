"""The likelihood and the coefficients' prior, as a function of coefficients and effects."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point, Predictors
from imm.design.bayesian.priors import JointPrior
from imm.fitting.bayes.gaussian import Quadratic
from imm.progress import Ticks

# Link-scale predictors (chain, parameter, cell) -> the log-likelihood (chain, cell), and gradient.
CellLikelihood: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

_NUDGE = 1e-4


@dataclass(frozen=True)
class Joint:
    """The part of the log posterior that does not involve the effects' SDs."""

    likelihood: CellLikelihood
    predictors: Predictors
    prior: JointPrior

    def __call__(self, coefficients: Floats, effects: Floats) -> Floats:
        """Each chain's log-density."""
        loglik, log_prior, *_ = self.terms(coefficients, effects)
        return np.asarray(loglik.sum(axis=1) + log_prior.sum(axis=1))

    def terms(self, coefficients: Floats, effects: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """The log-likelihood by cell, the log prior by coefficient, and the gradients of their
        sum in the coefficients and the effects."""
        loglik, gradient = self.likelihood(self.predictors(coefficients, effects))
        d_coefficients, d_effects = self.predictors.pull_back(gradient)
        log_prior, d_prior = self.prior.terms(coefficients)
        return loglik, log_prior, d_coefficients + d_prior, d_effects

    def quadratic(self, points: Sequence[Point]) -> Ticks[Quadratic]:
        """The Gaussian stand-in with the mean gradient and mean curvature at these points."""
        gradients, curvature = [], np.zeros(())
        for point in points:
            values = self.predictors(point.coefficients, point.effects)
            gradients.append(self.likelihood(values)[1])
            curvature = curvature + (yield from self._curvature(values, gradients[-1])) / len(
                points
            )
        b = np.concatenate([point.coefficients for point in points])
        u = np.concatenate([point.effects for point in points]).mean(0)
        d_b, d_u = (each.mean(0) for each in self.predictors.pull_back(np.concatenate(gradients)))
        d_b, b = d_b + self.prior(b)[1].mean(0), b.mean(0)

        people = _positive(self.predictors.person_curvature(curvature))
        k = u.shape[1]
        uu, ub = people[:, :k, :k], people[:, :k, k:]
        bb = people[:, k:, k:].sum(0) + np.diag(self.prior.scale**-2.0)
        pull_u = d_u + np.einsum("pij,pj->pi", uu, u) + ub @ b
        return Quadratic(uu, ub, bb, pull_u, d_b + bb @ b + np.einsum("pi,pij->j", u, ub))

    def _curvature(self, values: Floats, gradient: Floats) -> Ticks[Floats]:
        # Cells are independent, so one nudge of a parameter gives its curvature in all of them.
        rows = []
        for nudge in np.eye(values.shape[1])[..., None] * _NUDGE:
            with np.errstate(all="ignore"):
                rows.append((gradient - self.likelihood(values + nudge)[1]).mean(0) / _NUDGE)
            yield
        return np.where(np.isfinite(rows), rows, 0)


def _positive(matrices: Floats) -> Floats:
    """Away from a mode the likelihood may curve upwards. Only the strength of that is kept."""
    values, vectors = np.linalg.eigh((matrices + matrices.mT) / 2)
    return np.asarray(vectors * np.abs(values)[:, None] @ vectors.mT)
