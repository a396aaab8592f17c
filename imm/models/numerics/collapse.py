"""When a driftless Brownian motion first meets a circle that shrinks.

Lengths are in units of the starting radius, and the time w in units of its square. The radius is
r(x) at x = c w, where c is the rate of collapse. A straight collapse has the exact density

    g(u) exp(-c r r' / 2) / (r a),    a = r - x r',    u = w / (r a).

For a curved one that is the density of its tangent. The true one is exp(j² (u - s) / 2 + H(s, c))
times it, where the clock s is the integral of 1 / r² over time, and j the first zero of J0. H is
small and smooth, so it is solved once, for every rate, and kept as a spline.
"""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import NamedTuple

import numpy as np

from imm.arrays import Floats
from imm.errors import InputError
from imm.models.numerics.bridge_survival import log_exit_slopes
from imm.models.numerics.exit_time import log_g_and_derivative, slowest_decay
from imm.models.numerics.surface import Surface

SLOWEST = 1e-12  # stands for a rate of 0, where one is divided by

_CLOSED = 1e-100  # stands for a radius of 0 or less: its density rounds to 0
# The spline's grid is even in log s, from 0.002 to 400, and in log(c + 0.02), from c = 0 to 1e6.
_FIRST_CLOCK, _CLOCK_STEP, _CLOCKS = 0.002, 1 / 14, 172
_RATE_KNEE, _RATE_STEP, _RATES = 0.02, 0.4, 46


class Passage(NamedTuple):
    """The log-density of exit and the radius, with derivatives that hold the other two fixed."""

    log_density: Floats
    by_w: Floats
    by_x: Floats
    by_c: Floats
    radius: Floats
    radius_by_x: Floats | float


class Form(ABC):
    """A way to collapse."""

    name: str
    length_power = 0  # of `collapse`: 1 where it is a speed, and 0 where it is a rate

    def rate(self, threshold: Floats, collapse: Floats) -> Floats:
        """c, from a model's parameters."""
        return collapse * threshold ** (2 - self.length_power)

    @abstractmethod
    def radius(self, x: Floats) -> Floats: ...

    @abstractmethod
    def clock(self, w: Floats, c: Floats) -> Floats: ...

    @abstractmethod
    def time_at(self, s: Floats, c: Floats) -> Floats:
        """The inverse of `clock`."""

    @abstractmethod
    def passage(self, w: Floats, c: Floats) -> Passage: ...


class Linear(Form):
    name, length_power = "linear", 1

    def radius(self, x: Floats) -> Floats:
        return np.maximum(1 - x, _CLOSED)

    def clock(self, w: Floats, c: Floats) -> Floats:
        return w / self.radius(c * w)

    def time_at(self, s: Floats, c: Floats) -> Floats:
        return s / (1 + c * s)

    def passage(self, w: Floats, c: Floats) -> Passage:
        r = self.radius(c * w)
        over, half = 1 / r, r * 0.5
        log_g, by_u = log_g_and_derivative(w * over)
        by_w = by_u * over
        by_x = (by_w * w + 1) * over - c * 0.5
        return Passage(log_g - np.log(r) + c * half, by_w, by_x, half, r, -1.0)


class Curved(Form):
    @abstractmethod
    def slopes(self, r: Floats) -> tuple[Floats, Floats]:
        """The radius's first two derivatives in x, where it is r."""

    def passage(self, w: Floats, c: Floats) -> Passage:
        x = np.maximum(c * w, SLOWEST)
        r, s, decay = self.radius(x), self.clock(w, c), slowest_decay()
        slope, bend = self.slopes(r)
        area = r * (r - x * slope)
        u = w / area
        log_g, by_u = log_g_and_derivative(u)
        h, by_log_s, h_by_c = self._correction(s, c)
        by_log_s -= decay * s
        by_log_u = (by_u + decay) * u
        area_by_x = slope / r - x * bend * r / area
        # The difference cancels at small x, where the clock is w (1 + x).
        clock_by_x = np.where(x > 1e-7, (w / (s * r * r) - 1) / x, 1)
        return Passage(
            log_g + decay * (u - s) + h - np.log(area) - c * r * slope / 2,
            (by_log_u + by_log_s) / w,
            by_log_s * clock_by_x - (by_log_u + 1) * area_by_x - c * (slope**2 + r * bend) / 2,
            h_by_c - r * slope / 2,
            r,
            slope,
        )

    def _correction(self, s: Floats, c: Floats) -> tuple[Floats, Floats, Floats]:
        """H, and its derivatives in log s and in c."""
        value, by_row, by_column = self._surface(
            np.log(s / _FIRST_CLOCK) / _CLOCK_STEP, np.log1p(c / _RATE_KNEE) / _RATE_STEP
        )
        onset = s / (1 + s)
        by_log_s = by_row / _CLOCK_STEP + value / (1 + s)
        return onset * value, onset * by_log_s, onset * by_column / (_RATE_STEP * (c + _RATE_KNEE))

    @cached_property
    def _surface(self) -> Surface:
        """H (1 + s) / s, which stays level before the grid begins."""
        lead = 6  # steps in which the solver forgets how it was started
        s = _FIRST_CLOCK * np.exp(_CLOCK_STEP * np.arange(-lead, _CLOCKS))[:, None]
        c = np.maximum(_RATE_KNEE * np.expm1(_RATE_STEP * np.arange(_RATES)), SLOWEST)
        w = self.time_at(s, c)
        r = self.radius(c * w)
        u = w / (r * (r - c * w * self.slopes(r)[0]))
        tangent = log_g_and_derivative(u)[0] + 0.5 / u + slowest_decay() * u + np.log(u)
        h = log_exit_slopes(s[:, 0], 1 / u) - tangent
        # Without a collapse H is 0, so what is found there is the solver's own error.
        return Surface(((h - h[:, :1]) * (1 + s) / s)[lead:])


class Exponential(Curved):
    name = "exponential"

    def radius(self, x: Floats) -> Floats:
        return np.exp(-np.minimum(x, 100))

    def slopes(self, r: Floats) -> tuple[Floats, Floats]:
        return -r, r

    def clock(self, w: Floats, c: Floats) -> Floats:
        twice = 2 * np.clip(c * w, SLOWEST, 100)
        return np.asarray(w * np.expm1(twice) / twice)

    def time_at(self, s: Floats, c: Floats) -> Floats:
        twice = 2 * np.maximum(c, SLOWEST)
        return np.asarray(np.log1p(twice * s) / twice)


class Hyperbolic(Curved):
    name = "hyperbolic"

    def radius(self, x: Floats) -> Floats:
        return 1 / (1 + x)

    def slopes(self, r: Floats) -> tuple[Floats, Floats]:
        return -r * r, 2 * r * r * r

    def clock(self, w: Floats, c: Floats) -> Floats:
        x = c * w
        return w * (1 + x * (1 + x / 3))

    def time_at(self, s: Floats, c: Floats) -> Floats:
        root = np.cbrt(1 + 3 * c * s)
        return np.asarray(3 * s / (1 + root * (1 + root)))


FORMS: dict[str, Form] = {form.name: form for form in (Linear(), Exponential(), Hyperbolic())}


def form_named(name: str) -> Form:
    if not isinstance(name, str) or name not in FORMS:
        raise InputError(f"There is no collapse form {name!r}. Use one of {', '.join(FORMS)}.")
    return FORMS[name]
