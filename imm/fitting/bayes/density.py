"""A posterior's density at zero, from its draws.

The estimate is a Gaussian fitted to the draws near the point: local quadratic likelihood (Loader
1996) with a Gaussian kernel, which has a closed form. It has no bias for a Gaussian posterior at
any bandwidth, and follows skew and heavy tails as closely as the number of draws allows.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from imm.arrays import Floats

_BANDWIDTHS = 0.35 * 1.25 ** np.arange(16)  # in posterior SDs
_NEAR, _NEAR_EACH = 20, 40  # effective draws under the kernel: in all, and for each dimension
_BEYOND = 5  # draws that must lie further out than a point, for the density there to be known
_BATCHES = 12


@dataclass(frozen=True)
class Density:
    log: float
    error: float  # the Monte Carlo SE of `log`
    is_bound: bool  # zero lies beyond the draws, and the density there is at most this


def density_at_zero(draws: Floats, tail_df: float) -> Density:
    """`draws` are (draw, dimension), in the chains' order.

    Beyond the last draws, the density is taken to fall at least as fast as a t with `tail_df`.
    """
    size = draws.shape[1]
    root = np.linalg.cholesky(np.atleast_2d(np.cov(draws.T)))
    whiten = np.linalg.inv(root).T
    standard, zero = (draws - draws.mean(0)) @ whiten, -draws.mean(0) @ whiten
    distance = np.linalg.norm(zero)
    # With one dimension, a long tail on the far side says nothing of the side that zero is on.
    reach = standard @ zero / distance if size == 1 else np.linalg.norm(standard, axis=1)
    edge = min(distance, np.sort(reach)[-_BEYOND])
    log, error = _with_error(standard - zero * edge / distance)
    log -= np.log(root.diagonal()).sum()
    if edge == distance:
        return Density(log, error, False)
    fall = (tail_df + size) / 2 * np.log((tail_df + distance**2) / (tail_df + edge**2))
    return Density(log + 2 * error - fall, np.nan, True)


def effective_count(log_weights: Floats) -> float:
    """How many equal weights would give as precise a mean."""
    return float(1 / np.square(softmax(log_weights)).sum())


def _with_error(offsets: Floats) -> tuple[float, float]:
    """The log density at the origin, and its jackknife SE over stretches of the chains."""
    squares, size = np.square(offsets).sum(1), offsets.shape[1]
    wanted = min(_NEAR + _NEAR_EACH * size**2, len(offsets) / 2)
    enough = (h for h in _BANDWIDTHS if effective_count(-squares / 2 / h**2) > wanted)
    bandwidth = next(enough, _BANDWIDTHS[-1])
    kernel = -squares / 2 / bandwidth**2
    batch = np.arange(len(offsets)) * _BATCHES // len(offsets)
    partial = [_local_fit(offsets[batch != i], kernel[batch != i]) for i in range(_BATCHES)]
    return _local_fit(offsets, kernel), float(np.std(partial) * np.sqrt(_BATCHES - 1))


def _local_fit(offsets: Floats, log_kernel: Floats) -> float:
    """Kernel times density is a Gaussian with the weighted draws' mass, mean and covariance."""
    weights = softmax(log_kernel)
    mean = weights @ offsets
    covariance = (offsets - mean).T * weights @ (offsets - mean)
    height = mean @ np.linalg.solve(covariance, mean) + np.linalg.slogdet(2 * np.pi * covariance)[1]
    return float(logsumexp(log_kernel) - np.log(len(offsets)) - height / 2)
