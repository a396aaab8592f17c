"""The Bessel functions of the von Mises density, in numpy alone and without overflow."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import TAU, sd_from_resultant
from imm.models.numerics.piecewise import Axis, Piecewise

# Up to here the midpoint rule is exact to rounding; past it the asymptotic series is.
_SWITCH = 30.0
_NODES = (np.arange(26) + 0.5) * np.pi / 26
_DROPS = np.cos(_NODES) - 1
_RULES = np.array([np.ones(26), np.sin(_NODES) ** 2]) / 26

# Abramowitz & Stegun 9.7.1, for I0 and I1.
_ORDERS = np.arange(1.0, 16.0)
_SERIES = np.cumprod(((2 * _ORDERS - 1) ** 2 - np.array([[0], [4]])) / (8 * _ORDERS), axis=1)


def scaled_i0_and_ratio(kappa: ArrayLike) -> tuple[Floats, Floats]:
    """exp(-κ) I0(κ) and I1(κ) / I0(κ), for any κ from 0 up."""
    kappa = np.asarray(kappa, dtype=np.float64)
    flat = kappa.ravel()
    small = np.minimum(flat, _SWITCH)
    i0, i1 = np.einsum("kn,fn->fk", np.exp(small[:, None] * _DROPS), _RULES)
    i1 *= small
    large = flat > _SWITCH
    if large.any():
        inverse = 1 / flat[large]
        powers = np.cumprod(np.repeat(inverse[:, None], len(_ORDERS), axis=1), axis=1)
        series = 1 + np.einsum("kn,fn->fk", powers, _SERIES)
        i0[large], i1[large] = series * np.sqrt(inverse / TAU)
    return i0.reshape(kappa.shape), (i1 / i0).reshape(kappa.shape)


def sd_from_kappa(kappa: ArrayLike) -> Floats:
    """The circular standard deviation of a von Mises distribution, in radians."""
    return sd_from_resultant(scaled_i0_and_ratio(kappa)[1])


@cache
def _pieces() -> Piecewise:
    """log(exp(-κ) I0(κ) / sqrt(q)) is smooth in q = 1 / (1 + κ), from end to end."""

    def smooth(q: Floats) -> Floats:
        q = np.maximum(q, 1e-30)
        return np.log(scaled_i0_and_ratio(1 / q - 1)[0] / np.sqrt(q))

    return Piecewise(smooth, Axis(0, 1, 1024))


def log_scaled_i0(kappa: Floats) -> tuple[Floats, Floats]:
    """log(exp(-κ) I0(κ)) and its derivative, from a table: quick on large arrays, to 1e-11."""
    q = 1 / (1 + kappa)
    value, derivative = _pieces()(q)
    return value + 0.5 * np.log(q), q * (-0.5 - q * derivative)
