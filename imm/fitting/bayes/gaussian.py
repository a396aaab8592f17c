"""The Gaussian that a quadratic log-likelihood gives the coefficients and participant effects.

People are independent given the coefficients, so its precision matrix is an arrowhead: it is
factorised person by person, and then for the population. Gradients are worked in reverse mode.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats, Ints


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
    """

    def __init__(self, quadratic: Quadratic, rows: Ints, columns: Ints) -> None:
        """`rows` and `columns` are the pairs of effects whose prior correlates them."""
        count = quadratic.u.shape[1]
        strength = np.abs(quadratic.uu).sum(0)
        own = np.sqrt(strength.diagonal())
        linked = (strength > 1e-9 * np.outer(own, own)) | np.eye(count, dtype=bool)
        linked[rows, columns] = linked[columns, rows] = True
        sets = np.unique(np.linalg.matrix_power(linked, count), axis=0)
        if len(sets) * sets.sum(1).max() > 2 * count:
            sets = np.ones((1, count), dtype=bool)
        members = np.sort(np.where(sets, np.arange(count), count))[:, : sets.sum(1).max()]
        self._real, self._members = members < count, members % count
        self._places = np.argsort(members, axis=None)[:count]
        self._pairs = self._members[:, :, None], self._members[:, None]
        self._real_pairs = self._real[:, :, None] & self._real[:, None]
        self._together = sets.T @ sets
        self.uu, self.u = self.matrices(quadratic.uu), self.columns(quadratic.u)
        self.ub = quadratic.ub[:, self._members] * self._real[..., None]
        self.bb, self.b = quadratic.bb, quadratic.b[:, None]

    def columns(self, vectors: Floats) -> Floats:
        """(..., effect) as (..., set, member, 1)."""
        return np.asarray(vectors[..., self._members] * self._real)[..., None]

    def vectors(self, columns: Floats) -> Floats:
        return columns.reshape(*columns.shape[:-3], -1)[..., self._places]

    def matrices(self, whole: Floats) -> Floats:
        """(any, effect, effect) as (any, set, member, member)."""
        return np.asarray(whole[:, *self._pairs] * self._real_pairs)

    def whole(self, matrices: Floats) -> Floats:
        size = matrices.shape[-1]
        rows = matrices.reshape(len(matrices), -1, size)[:, self._places]
        return np.asarray(rows[..., self._places % size] * self._together)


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


class Conditional:
    """Given each chain's covariance factor L: the coefficients, then each person's L⁻¹ effects.

    People's arrays are (chain, person, set, member, ...).
    """

    def __init__(self, packed: Packed, factor: Floats) -> None:
        self._packed, chains = packed, len(factor)
        factor = packed.matrices(factor)[:, None]
        self._scaled = packed.uu @ factor
        self._people = _Gaussian(factor.mT @ self._scaled + np.eye(factor.shape[-1]))
        whiten = self._people.inverse @ factor.mT
        self._coupling, self._pull = whiten @ packed.ub, whiten @ packed.u
        self._stacked = self._coupling.reshape(chains, -1, len(packed.b))
        self._population = _Gaussian(packed.bb - self._stacked.mT @ self._stacked)
        taken = self._stacked.mT @ self._pull.reshape(chains, -1, 1)
        self._shift = self._population.inverse @ (packed.b - taken)
        self.log_jacobian = self._people.log_jacobian.sum((1, 2)) + self._population.log_jacobian

    def _coupled(self, columns: Floats) -> Floats:
        return np.asarray(self._stacked @ columns).reshape(*self._pull.shape[:-1], -1)

    def residuals(self, coefficients: Floats, standard: Floats) -> tuple[Floats, Floats]:
        """The inverse of `values`."""
        b, u = coefficients[..., None], self._packed.columns(standard)
        z_b = self._population.root.mT @ b - self._shift
        z_u = self._people.root.mT @ u - self._pull + self._coupled(b)
        return z_b[..., 0], self._packed.vectors(z_u)

    def values(
        self, z_b: Floats, z_u: Floats
    ) -> tuple[Floats, Floats, Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]]:
        """The values at these standardised residuals, and the map from a gradient in the values
        to those in the residuals and the factor. The map adds the log Jacobian's gradient."""
        packed, people, population = self._packed, self._people, self._population
        z_b, z_u = z_b[..., None], packed.columns(z_u)
        b = population.inverse.mT @ (self._shift + z_b)
        shift = self._pull - self._coupled(b)

        def pull_back(d_b: Floats, d_standard: Floats) -> tuple[Floats, Floats, Floats]:
            d_z_u, d_r, d_precision = people.pull_back(packed.columns(d_standard), shift, z_u)
            d_b = d_b[..., None] - self._stacked.mT @ d_z_u.reshape(len(b), -1, 1)
            d_z_b, d_r_b, d_schur = population.pull_back(d_b, self._shift, z_b)
            back = people.inverse.mT
            alone, moved = back @ self._pull, back @ self._coupled(d_r_b)
            weighted = self._coupled(d_schur)
            crossed = moved * alone.mT
            d_precision += back @ (weighted @ self._coupling.mT) @ back.mT
            d_precision += (crossed + crossed.mT) / 2
            ub = packed.ub.reshape(-1, len(packed.b))
            d_factor = (
                2 * (self._scaled @ d_precision - packed.ub @ weighted.mT @ back.mT)
                + (packed.u - (ub @ b).reshape(shift.shape)) * d_r.mT
                - (ub @ d_r_b).reshape(shift.shape) * alone.mT
                - packed.u * moved.mT
            )
            return d_z_b[..., 0], packed.vectors(d_z_u), packed.whole(d_factor.sum(1))

        return b[..., 0], packed.vectors(people.inverse.mT @ (shift + z_u)), pull_back
