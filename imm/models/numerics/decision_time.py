"""The time that evidence with a given drift takes to reach a circular threshold.

In units of threshold², with kappa = threshold × drift, its density is I0(kappa) g(u)
exp(-kappa² u / 2). The score w = k sqrt(u) - 1 / sqrt(u), with k² = kappa² + j², j the first zero
of J0, is close to standard normal at every kappa: its density is the normal's times `_tilt`.
Sampling and quantiles both work on that score.
"""

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.numerics.exit_time import log_g, slowest_decay

# u² exp(1 / 2u + j² u / 2) g(u) stays under 1 + 2.4 u + 4.64 u². The first figure is its
# derivative at zero, (j² - 1) / 2, and the second its leading term, j / J1(j), rounded up.
ENVELOPE = (2.4, 4.64)


def draw_decision_times(threshold: Floats, drift: Floats, rng: np.random.Generator) -> Floats:
    """One exact draw for each pair, by rejection. About three proposals in four are kept."""
    rates = rate_of(threshold * drift)
    times = np.empty(len(rates))
    waiting = np.arange(len(rates))
    while len(waiting):
        k = rates[waiting]
        # The tilt is under level + derivative |w|, so propose from a normal mixed with a Rayleigh.
        level, derivative = (1 + (ENVELOPE[0] + ENVELOPE[1] / k) / k) / 2, 1 / np.sqrt(k)
        w = rng.standard_normal(len(k))
        wide = np.flatnonzero(
            rng.random(len(k)) * (level + derivative * np.sqrt(2 / np.pi)) > level
        )
        w[wide] = np.copysign(rng.rayleigh(size=len(wide)), w[wide])
        times[waiting] = u = time_at(w, k)
        waiting = waiting[rng.random(len(k)) * (level + derivative * np.abs(w)) > _tilt(u, k)]
    return times * threshold**2


def decision_time_quantiles(probabilities: ArrayLike, threshold: float, drift: float) -> Floats:
    """The inverse of the distribution function, good to 1e-4 in probability."""
    k = rate_of(np.array(threshold * drift))
    w = np.linspace(-7, 7, 1025)
    density = np.exp(-(w**2) / 2) * _tilt(time_at(w, k), k)
    below = np.append(0, np.cumsum(density[1:] + density[:-1]))
    scores = np.interp(np.asarray(probabilities, dtype=np.float64), below / below[-1], w)
    return time_at(scores, k) * threshold**2


def rate_of(kappa: Floats) -> Floats:
    """The k of the score."""
    return np.asarray(np.hypot(kappa, np.sqrt(2 * slowest_decay())))


def time_at(w: Floats, k: Floats) -> Floats:
    """The u that has the score w."""
    return ((w + np.sqrt(w * w + 4 * k)) / (2 * k)) ** 2


def _tilt(u: Floats, k: Floats) -> Floats:
    # Before this time the height is 1 to seven places, and rounding would swamp the sum.
    time = np.maximum(u, 1e-8)
    height = time * time * np.exp(log_g(time) + 0.5 / time + slowest_decay() * time)
    return np.asarray(height / (np.sqrt(k * u) * (1 + k * u)))
