"""When a driftless Brownian motion, started at the centre, first leaves the unit disc.

Its density g(u) underlies the circular diffusion model. We write

    log g(u) = h(u) - 1 / 2u - 2 log u,

which leaves in h a gentle function with h(0) = 0. A cubic spline holds h to about 1e-11. Its
knots are computed on first use, in a few milliseconds.
"""

from functools import cache

import numpy as np

from imm.arrays import Floats

# The series of g is sum of j / J1(j) exp(-j² u / 2) over the zeros j of J0.
_TERMS = 14
_SERIES_FROM = 0.07  # before this time the terms cancel
_ONE_TERM_FROM = 3.0  # from here the second term is under 1e-15 of the first
_PIECES = 1024
_STEP = _ONE_TERM_FROM / _PIECES


def log_g(u: Floats) -> Floats:
    """The log-density of exit at the positive times u."""
    return log_g_and_derivative(u)[0]


def log_g_and_derivative(u: Floats) -> tuple[Floats, Floats]:
    """log g and its derivative, at positive times."""
    exponent, divisor, slope = split_g(u)
    return exponent - 2 * np.log(divisor), slope


def split_g(u: Floats) -> tuple[Floats, Floats, Floats]:
    """An exponent and a divisor, with g = exp(exponent) / divisor², and the derivative of log g."""
    # Most of a diffusion fit's time passes here, so the arithmetic is done in place.
    early = np.minimum(u, _ONE_TERM_FROM)
    x = early * (1 / _STEP)
    whole = np.floor(x)
    x -= whole
    value, c1, c2, slope = _spline().take(whole.astype(np.intp), axis=1, mode="clip")
    # Horner's rule for the cubic, and for its derivative from the same sums.
    slope *= x
    c2 += slope
    slope += c2
    c2 *= x
    c1 += c2
    slope *= x
    slope += c1
    slope *= 1 / _STEP
    c1 *= x
    value += c1
    half_rate = 0.5 / early
    value -= half_rate
    value -= slowest_decay() * (u - early)
    half_rate -= 2
    half_rate /= early
    slope += half_rate
    return value, early, slope


@cache
def slowest_decay() -> float:
    """The rate of the exponential that g ends in."""
    return float(_series_terms()[1][0])


@cache
def _spline() -> Floats:
    """The four coefficients of each cubic piece of h, which matches h and h' at both ends."""
    u = _STEP * np.arange(1, _PIECES + 2, dtype=np.float64)
    early = u < _SERIES_FROM
    log, derivative = np.hstack([_by_contour(u[early]), _by_series(u[~early])])
    h = np.append(0, log + 0.5 / u + 2 * np.log(u))
    # g(u) = u^-2 exp(-1 / 2u) (1 - u / 2 + ...), so h'(0) = -1 / 2.
    dh = _STEP * np.append(-0.5, derivative - 0.5 / u**2 + 2 / u)
    rise, left, right = np.diff(h), dh[:-1], dh[1:]
    return np.array([h[:-1], left, 3 * rise - 2 * left - right, left + right - 2 * rise])


def _by_series(u: Floats) -> Floats:
    heights, rates = _series_terms()
    terms = heights * np.exp(-np.outer(u, rates))
    g = terms.sum(axis=1)
    return np.array([np.log(g), -(terms @ rates) / g])


def _by_contour(u: Floats) -> Floats:
    """Invert the Laplace transform of g, 1 / I0(z) at z² / 2, along the line through its saddle.

    At z = 1 / u + iy the integrand is a Gaussian in y times a slow factor, so nothing cancels and
    the trapezoid rule is exact to rounding.
    """
    step = 0.5
    sds = np.arange(step / 2, 9, step)
    z = 1 / u[:, None] + 1j * sds / np.sqrt(u)[:, None]
    scaled_i0 = np.exp(z[..., None] * (np.cos(_half_turn(96)) - 1)).mean(axis=-1)
    terms = np.exp(-(sds**2) / 2) * z / scaled_i0
    total = terms.real.sum(axis=1)
    log = np.log(total * step / (np.pi * np.sqrt(u))) - 0.5 / u
    return np.array([log, (terms * z**2 / 2).real.sum(axis=1) / total])


@cache
def _series_terms() -> tuple[Floats, Floats]:
    """The height and the decay rate of each term."""
    zeros = np.pi * (np.arange(_TERMS) + 0.75)
    for _ in range(5):  # Newton's method, with J0' = -J1
        zeros += _bessel_j(0, zeros) / _bessel_j(1, zeros)
    return zeros / _bessel_j(1, zeros), zeros**2 / 2


def _bessel_j(order: int, x: Floats) -> Floats:
    angle = _half_turn(64)
    return np.asarray(np.cos(order * angle - np.outer(x, np.sin(angle))).mean(axis=1))


def _half_turn(points: int) -> Floats:
    """Midpoints on 0 to π. A mean over them integrates a smooth periodic function exactly."""
    return np.asarray((np.arange(points) + 0.5) * np.pi / points, dtype=np.float64)
