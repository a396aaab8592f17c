"""The error of the circular mean of a Poisson number of von Mises angles.

With ξ spikes expected, each of concentration κ, the density is exp(-ξ) H(λ, κ cos x) / 2π. Here
λ = ξ / I0(κ), H(λ, s) is the sum over m of λ^m / m! E exp(s R_m), and R_m is the length of a walk
of m unit steps in uniform directions. Since E J0(t R_m) = J0(t)^m, for s > 0

    H(λ, -s)          = ∫ exp(λ J0(t)) s t / (s² + t²)^(3/2) dt                    over t > 0
    H(λ, s) + H(λ, -s) = 2 exp(λ) + 2 s λ ∫ I1(s sin θ) exp(λ I0(s sin θ)) dθ      up to π / 2

With μ = λ I0(max(s, 0)), log H - μ is a gentle function of μ and s, and is tabulated once.
"""

from functools import cache

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU
from imm.models.numerics.bessel import log_scaled_i0, scaled_i0_and_ratio
from imm.models.numerics.piecewise import Axis, Patchwork

MOST_SPIKES, SHARPEST_TUNING = 1e4, 100.0
_PHASES = (np.arange(4) + 0.5) * np.pi / 4
_COUNT_UNIT, _TILT_UNIT = 0.02, 0.01  # the table is even in logs above these
_COUNTS = Axis(0, float(np.log1p(MOST_SPIKES / _COUNT_UNIT)), 40)
_REACH, _PIECES = float(np.arcsinh(SHARPEST_TUNING / _TILT_UNIT)), 32


def decoding_error(spikes: Floats, kappa: Floats, offsets: Floats) -> Floats:
    """(3, row, offset): the log-density, and its derivatives in log ξ and in κ."""
    spikes, kappa, cosine = spikes[:, None], kappa[:, None], np.cos(offsets)
    tilt = kappa * cosine
    ahead = np.maximum(tilt, 0)
    (scale, by_ahead), (own, by_own) = log_scaled_i0(ahead), log_scaled_i0(kappa)
    count = spikes * np.exp(ahead - kappa + scale - own)
    rest, by_count, by_tilt = _table()(np.log1p(count / _COUNT_UNIT), np.arcsinh(tilt / _TILT_UNIT))
    by_log_count = count * (1 + by_count / (count + _COUNT_UNIT))
    by_kappa = by_log_count * ((1 + by_ahead) * np.maximum(cosine, 0) - 1 - by_own)
    by_kappa += by_tilt * cosine / np.sqrt(tilt**2 + _TILT_UNIT**2)
    return np.array([count + rest - (spikes + np.log(TAU)), by_log_count - spikes, by_kappa])


@cache
def _table() -> Patchwork:
    tilts = Axis(0, _REACH, _PIECES)
    count, tilt = _COUNT_UNIT * np.expm1(_COUNTS.points), _TILT_UNIT * np.sinh(tilts.points)
    behind = np.log(_behind(count, tilt))
    rate = count[:, None] * np.exp(-tilt - log_scaled_i0(tilt)[0])
    mirrored = Patchwork(behind, _COUNTS, tilts)(np.log1p(rate / _COUNT_UNIT), tilts.points[None])
    ahead = np.exp(rate - count[:, None]) * (2 - np.exp(mirrored[0])) + _both_sides(count, tilt)
    samples = np.hstack([behind[:, ::-1], np.log(ahead)])
    return Patchwork(samples, _COUNTS, Axis(-_REACH, _REACH, 2 * _PIECES))


def _behind(rate: Floats, tilt: Floats) -> Floats:
    """exp(-λ) H(λ, -s). Far out, where J0 is a slowly fading wave, its phases are averaged."""
    even = np.arange(-20, 56, 0.2)
    near, far = np.logaddexp(0, even), np.exp(np.arange(2, 11, 0.08))
    phases = np.cos((np.arange(32) + 0.5) * np.pi / 64)
    waves = np.outer(np.sqrt(2 / np.pi / far) * (1 - 1 / (16 * far**2)), np.cos(_PHASES))
    j0 = np.append(np.cos(np.outer(near, phases)).mean(axis=1), waves)
    near_widths = 0.2 / (1 + np.exp(-even)) * np.exp(-((near / 34) ** 6))
    far_widths = 0.08 * far * -np.expm1(-((far / 34) ** 6)) / len(_PHASES)
    t = np.append(near, far.repeat(len(_PHASES)))[:, None]
    widths = np.append(near_widths, far_widths.repeat(len(_PHASES)))[:, None]
    none = np.exp(-rate)[:, None]
    some = np.exp(np.maximum(np.outer(rate, j0 - 1), -300)) - none
    found = none + some @ (widths * tilt * t / np.hypot(tilt, t) ** 3)
    return np.where(tilt > 0, found, 1)


def _both_sides(count: Floats, tilt: Floats) -> Floats:
    """exp(-μ) times the term with the integral over θ, on nodes that crowd towards π / 2."""
    nodes, weights = np.polynomial.legendre.leggauss(48)
    unit = np.pi / 2 / np.sinh(8)
    angles, widths = unit * np.sinh(4 * nodes + 4), unit * np.cosh(4 * nodes + 4) * 4 * weights
    inner = np.outer(tilt, np.cos(angles))
    scaled, ratio = scaled_i0_and_ratio(inner)
    share = np.exp(inner - tilt[:, None]) * scaled / scaled_i0_and_ratio(tilt)[0][:, None]
    falls = np.exp(np.maximum(count[:, None, None] * (share - 1), -300))
    return np.asarray(2 * np.outer(count, tilt) * np.vecdot(falls, share * ratio * widths))
