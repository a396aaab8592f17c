"""The covariance of the participant effects, as a function of unconstrained numbers.

An SD is `unit * sinh(t)`, where `unit` is the standard error of one person's effect. That is
linear while the SD is too small for the data to resolve and logarithmic beyond, so the posterior
of t is close to normal in both regimes. Its sign is free, since t and -t give the same model,
which removes the boundary at zero. Row i of a correlation's Cholesky factor is the unit vector
along (sinh(w_i1), ..., 1), on which the LKJ density (Lewandowski, Kurowicka & Joe 2009) is a
power of the row's length.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.priors import JointPrior


@dataclass(frozen=True)
class CorrelatedEffects:
    """Effects that correlate, in rising order, under an LKJ(eta) prior."""

    members: Sequence[int]
    eta: float


class Spread:
    """SDs and correlations. Arrays have a row per chain: all t, then all w."""

    def __init__(self, prior: JointPrior, blocks: Sequence[CorrelatedEffects]) -> None:
        self.prior = prior
        self.effects = len(prior.priors)
        self.unit = np.ones(self.effects)
        pairs = [
            (row, column)
            for block in blocks
            for place, row in enumerate(block.members)
            for column in block.members[:place]
        ]
        self.rows, self.columns = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        self.size = self.effects + len(pairs)
        self._power = np.zeros(self.effects)
        for block in blocks:
            self._power[list(block.members)] = len(block.members) + 2 * block.eta - 1

    @classmethod
    def none(cls) -> "Spread":
        return cls(JointPrior([]), [])

    def factor(self, free: Floats) -> tuple[Floats, Floats, Callable[[Floats], Floats]]:
        """The covariance's factor L, the log prior's terms, and the map from dL to the gradient."""
        k, unit = self.effects, self.unit
        sinh, cosh = np.sinh(free), np.cosh(free)
        sd = unit * sinh[:, :k]
        directions, lengths = self._directions(sinh[:, k:])
        of_sds, slope = self.prior.terms(np.abs(sd))
        density = np.log(cosh)
        density[:, :k] += of_sds - np.log(lengths) * self._power

        def gradient(d_factor: Floats) -> Floats:
            along = (d_factor * directions).sum(2)
            d_rows = sd[..., None] * (d_factor - along[..., None] * directions)
            d_rows = (d_rows - self._power[:, None] * directions) / lengths[..., None]
            d_sd = along + slope * np.sign(sd)
            d_sinh = np.hstack([d_sd * unit, d_rows[:, self.rows, self.columns]])
            return np.asarray(d_sinh * cosh + sinh / cosh)

        return sd[..., None] * directions, density, gradient

    def _directions(self, below: Floats) -> tuple[Floats, Floats]:
        rows = np.tile(np.eye(self.effects), (len(below), 1, 1))
        rows[:, self.rows, self.columns] = below
        lengths = np.sqrt((rows * rows).sum(2))
        return rows / lengths[..., None], lengths

    def with_positive_sds(self, point: Point) -> Point:
        """The same covariance and effects, with no t below zero."""
        signs = np.where(point.free[:, : self.effects] < 0, -1.0, 1.0)
        free = point.free * np.hstack([signs, signs[:, self.rows] * signs[:, self.columns]])
        flips = signs[:, None]
        return Point(point.coefficients, point.standard * flips, point.factor * flips, free)

    def log_constant(self) -> float:
        """What the log prior of `factor` leaves out, if no t is below zero."""
        below = np.bincount(self.rows, minlength=self.effects)
        rows = (
            math.lgamma(power / 2) - math.lgamma((power - size) / 2) - size / 2 * math.log(math.pi)
            for power, size in zip(self._power, below, strict=True)
            if size
        )
        return float(self.prior.log_constant(above=0) + np.log(self.unit).sum() + sum(rows))

    def summary(self, factor: Floats) -> Floats:
        """The SDs, then the correlations."""
        sd = np.sqrt((factor * factor).sum(2))
        covariance = (factor[:, self.rows] * factor[:, self.columns]).sum(2)
        return np.hstack([sd, covariance / (sd[:, self.rows] * sd[:, self.columns])])

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Factors drawn from the prior."""
        # Under the LKJ prior, the part of a row below the diagonal is a multivariate t.
        df = self._power - np.bincount(self.rows, minlength=self.effects)
        divisor = np.sqrt(rng.chisquare(np.where(df > 0, df, 1), (count, self.effects)))
        below = rng.standard_normal((count, len(self.rows))) / divisor[:, self.rows]
        return self.prior.draw(count, rng, above=0)[..., None] * self._directions(below)[0]
