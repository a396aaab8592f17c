"""The marginal likelihood by bridge sampling (Meng & Wong 1996; Gronau et al. 2017).

Half of the draws shape a proposal, and the other half are bridged to it. With participant effects
that is done in the sampler's coordinates, where hundreds of them are close to independent normals.
The error is that of Frühwirth-Schnatter (2004).
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from imm.arrays import Floats
from imm.fitting.bayes.coordinates import coordinates_for
from imm.fitting.bayes.visited import Visited, stacked
from imm.progress import Ticks
from imm.results.evidence import MarginalLikelihood

_AT_ONCE = 10  # iterations
_ROUNDS = 8  # each bridges another share of the draws, until the error is small enough
_SMALL_ENOUGH = 0.1
_LOG_ROOT_TAU = np.log(2 * np.pi) / 2


def marginal_likelihood(
    visited: Visited, rng: np.random.Generator
) -> Ticks[MarginalLikelihood | None]:
    """None if the proposal misses the posterior."""
    prior, spread, points = visited.regression.prior, visited.regression.spread, visited.points
    coordinates = coordinates_for(visited.joint, visited.quadratic, spread)
    positions = []
    for first in range(0, len(points), _AT_ONCE):
        point = spread.with_positive_sds(stacked(points[first : first + _AT_ONCE]))
        positions.append(coordinates.position(point))
        yield
    draws = np.concatenate(positions).reshape(len(points), -1, coordinates.size)
    shaping, bridged = np.array_split(draws, 2)
    try:
        proposal = _Proposal(shaping.reshape(-1, coordinates.size), spread.effects)
    except np.linalg.LinAlgError:  # the chains hardly moved
        return None
    found = yield from _bridge(coordinates, proposal, bridged, rng)
    constant = prior.log_constant() + spread.log_constant()
    constant -= points[0].standard[0].size * _LOG_ROOT_TAU
    return found and replace(found, log=float(found.log + constant))


class _Proposal:
    """A normal with the draws' moments. Its first `folded` values, the SDs, lose their sign."""

    def __init__(self, draws: Floats, folded: int) -> None:
        self._folded, self._mean, self._scale = folded, draws.mean(0), draws.std(0)
        second, fourth = (np.mean(draws[:, :folded] ** power, axis=0) for power in (2, 4))
        self._mean[:folded] = np.maximum((3 * second**2 - fourth) / 2, 0) ** 0.25
        self._scale[:folded] = np.sqrt(second - self._mean[:folded] ** 2)
        self._root = None if folded else np.linalg.cholesky(np.atleast_2d(np.corrcoef(draws.T)))

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        z = rng.standard_normal((count, len(self._mean)))
        values = self._mean + self._scale * (z if self._root is None else z @ self._root.T)
        values[:, : self._folded] = abs(values[:, : self._folded])
        return np.asarray(values)

    def __call__(self, values: Floats) -> Floats:
        z, scale = (values - self._mean) / self._scale, self._scale
        if self._root is not None:
            z, scale = np.linalg.solve(self._root, z.T).T, scale * self._root.diagonal()
        mirrored = (-2 * values * self._mean / self._scale**2)[:, : self._folded]
        each = -np.square(z) / 2 - np.log(scale) - _LOG_ROOT_TAU
        return np.asarray(each.sum(1) + np.logaddexp(0, mirrored).sum(1))


def _bridge(
    density: Callable[[Floats], Floats],
    proposal: _Proposal,
    draws: Floats,
    rng: np.random.Generator,
) -> Ticks[MarginalLikelihood | None]:
    """`draws` are (iteration, chain, coordinate), and `density` is the unnormalised log one."""
    ratios: dict[int, list[Floats]] = {}
    for first in (0, 4, 2, 6, 1, 5, 3, 7):
        for index in range(first, len(draws), _ROUNDS):
            both = draws[index], proposal.draw(draws.shape[1], rng)
            with np.errstate(all="ignore"):
                ratios[index] = [density(each) - proposal(each) for each in both]
            yield
        own, proposed = np.stack([ratios[index] for index in sorted(ratios)], axis=1)
        if not np.isfinite(own).all():
            return None
        found = _solve(own.T, np.where(np.isfinite(proposed), proposed, -np.inf).ravel())
        if found is None or found.error < _SMALL_ENOUGH:
            break
    return found


def _solve(own: Floats, proposed: Floats) -> MarginalLikelihood | None:
    """From log(posterior / proposal) at the (chain, draw) draws, and at as many proposed values."""
    from arviz_stats.base import array_stats

    def imbalance(log: float) -> float:
        return float(expit(proposed - log).mean() - expit(log - own).mean())

    low, high = own.min() - 100, own.max() + 100
    if not imbalance(low) > 0 > imbalance(high):
        return None
    log = brentq(imbalance, low, high)
    at_proposed, at_own = expit(proposed - log), expit(log - own)
    independent = min(float(array_stats.ess(at_own, method="mean")), own.size)
    variance = at_proposed.var() / at_proposed.mean() ** 2 / proposed.size
    variance += at_own.var() / at_own.mean() ** 2 / independent
    return MarginalLikelihood(float(log), float(np.sqrt(variance)))
