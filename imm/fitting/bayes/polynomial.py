"""The cheapest stand-in for the likelihood, good where the trials pin their cell down.

A cell's log-likelihood is a smooth function of its few predictors. With z those predictors
standardised by their posterior mean and covariance, it is approximated by

    g'z - z'Hz / 2  +  a polynomial in u,    u = R tanh(z / R).

The polynomial is bounded and H is not negative, so the stand-in has no peak far from the draws.
Every cell is probed at the same values of z, and so one least-squares solution serves them all.
"""

from functools import cache
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from imm.arrays import Floats, Ints
from imm.fitting.bayes.joint import CellLikelihood
from imm.progress import Ticks

_REACH = 6.0  # R, in posterior SDs
_WIDTHS = (0.9, 1.2, 1.5, 1.9)  # of the probes, in posterior SDs
_EQUATIONS_A_TERM = 3.5
_NARROWEST = 1e-4  # on the link scale, for a predictor that is held


def term_count(variables: int, degree: int) -> int:
    return comb(variables + degree, degree)


class _Monomials:
    """All products of up to `degree` variables. Each is an earlier one times a variable."""

    def __init__(self, variables: int, degree: int) -> None:
        terms = [
            term
            for order in range(degree + 1)
            for term in combinations_with_replacement(range(variables), order)
        ]
        place = {term: index for index, term in enumerate(terms)}
        self.count = len(terms)
        self._steps: list[tuple[slice, Ints, Ints]] = []
        for order in range(1, degree + 1):
            span = slice(term_count(variables, order - 1), term_count(variables, order))
            earlier, last = np.transpose([(place[term[:-1]], term[-1]) for term in terms[span]])
            self._steps.append((span, earlier, last))
        # Maps coefficients to those of the polynomial itself, and of each of its derivatives.
        self.with_derivatives = np.zeros((1 + variables, self.count, self.count))
        self.with_derivatives[0] = np.eye(self.count)
        for index, term in enumerate(terms):
            for at, variable in enumerate(term):
                self.with_derivatives[1 + variable, place[term[:at] + term[at + 1 :]], index] += 1

    def __call__(self, values: Floats) -> Floats:
        """From (variable, ...) to (term, ...)."""
        found = np.empty((self.count, *values.shape[1:]))
        found[0] = 1
        for span, earlier, last in self._steps:
            np.multiply(found.take(earlier, axis=0), values.take(last, axis=0), out=found[span])
        return found

    def equations(self, values: Floats) -> Floats:
        """Each term's value and derivatives at some probes: (1 + variable, probe, term)."""
        return self(values).T @ self.with_derivatives


_monomials = cache(_Monomials)


class Polynomial:
    """Arrays run over cells first, and over chains last."""

    def __init__(self, mean: Floats, root: Floats, z: Floats, found: Floats, degree: int) -> None:
        """`found` is (1 + variable, probe, cell): the log-likelihood, then its gradient in z."""
        self._mean, self._whiten = mean, np.linalg.inv(root)
        count, (level, found) = len(z), (found[0].mean(0), found.copy())
        found[0] -= level
        self._level = level
        # Far probes keep the tails right, but must not spoil the bulk.
        weights = np.outer([1] + [0.7] * count, 1 / (1 + np.square(z).sum(0) / (2 * count)))[
            ..., None
        ]

        def solved(equations: Floats) -> Floats:
            left = (equations * weights).reshape(-1, equations.shape[2])
            normal = left.T @ left
            normal += 1e-10 * np.diag(normal.diagonal())
            right = left.T @ (found * weights).reshape(len(left), -1)
            return np.asarray(np.linalg.solve(normal, right))

        second = _monomials(count, 2)
        gradient = (second.with_derivatives[1:, : 1 + count] @ solved(second.equations(z))).T
        sizes, axes = np.linalg.eigh(-gradient[:, 1:])
        self._slope = gradient[:, 0, :, None]
        self._curvature = axes * np.maximum(sizes, 0)[:, None] @ axes.mT
        value, by_z = self._quadratic(z)
        found[0] -= value.T
        found[1:] -= by_z.transpose(1, 2, 0)

        self._terms, squashed = _monomials(count, degree), np.tanh(z / _REACH)
        equations = self._terms.equations(squashed)
        equations[1:] *= ((1 - squashed**2) / _REACH)[..., None]
        rows = self._terms.with_derivatives @ solved(equations)
        self._coefficients = np.ascontiguousarray(rows.transpose(2, 0, 1))

    def _quadratic(self, z: Floats) -> tuple[Floats, Floats]:
        gradient = self._slope - self._curvature @ z
        return ((self._slope + gradient) * z).sum(axis=1) / 2, gradient

    def __call__(self, predictors: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood (chain, cell) and its gradient, from (chain, parameter, cell)."""
        z = self._whiten @ (predictors.T - self._mean)
        value, gradient = self._quadratic(z)
        squashed = np.tanh(z * (1 / _REACH))
        rest = self._coefficients @ self._terms(squashed.swapaxes(0, 1)).swapaxes(0, 1)
        gradient += rest[:, 1:] * (1 - squashed * squashed) * (1 / _REACH)
        return (value + rest[:, 0]).T + self._level, (self._whiten.mT @ gradient).T


def fit_polynomial(
    exact: CellLikelihood, draws: Floats, degree: int, rng: np.random.Generator
) -> Ticks[Polynomial | None]:
    """Around draws of the predictors (draw, parameter, cell). None where a probe is impossible."""
    count, mean = draws.shape[1], draws.mean(0).T[..., None]
    apart = draws.T - mean
    root = np.linalg.cholesky(apart @ apart.mT / len(draws) + _NARROWEST**2 * np.eye(count))
    rounds = 2 + int(_EQUATIONS_A_TERM * term_count(count, degree) / (1 + count) / len(_WIDTHS))
    probes, found = rng.standard_normal((rounds, count, len(_WIDTHS))) * _WIDTHS, []
    for z in probes:
        with np.errstate(all="ignore"):
            loglik, gradient = exact((mean + root @ z).T)
        found.append(np.concatenate([loglik[None], (root.mT @ gradient.T).transpose(1, 2, 0)]))
        yield
    if not np.isfinite(found).all():
        return None
    return Polynomial(mean, root, np.hstack(list(probes)), np.concatenate(found, axis=1), degree)
