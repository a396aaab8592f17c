"""One drift under a collapsing threshold, tabulated for drawing: its times, and errors at each."""

from functools import cached_property, lru_cache

import numpy as np

from imm.arrays import Floats
from imm.models.diffusion.decision_times import Collapse, quantiles
from imm.models.numerics.bessel import scaled_i0_and_ratio
from imm.models.numerics.collapse import Form

_BLENDED = 6  # every so many of the grid's nodes are enough for a smooth integral
_OFFSETS = 48


class Course:
    def __init__(self, form: Form, threshold: float, collapse: float, drift: float) -> None:
        self._unit, self._kappa = threshold**2, threshold * drift
        numbers = np.array([threshold, collapse, drift, 0.0])
        self._process = Collapse.of(form, *numbers[:, None, None])
        self._grid = self._process.grid()
        time, self._radius, self._logs = (each[0] for each in self._process.at(self._grid))
        shares = np.exp(self._logs - self._logs.max())
        self.mean = float(time @ shares / shares.sum()) * self._unit

    def radius(self, decision: Floats) -> Floats:
        """As a share of the threshold."""
        return self._process.form.radius(self._process.rate[0] * decision / self._unit)

    def quantiles(self, levels: Floats) -> Floats:
        rows = np.zeros(len(levels), np.intp)
        return self._time(quantiles(self._grid, self._logs[None], rows, levels))

    def density(self, decision: Floats) -> Floats:
        clock = self._process.form.clock(decision / self._unit, self._process.rate)
        _, radius, logs = self._process.at(np.log(np.minimum(clock, 1e3)))
        return np.asarray(np.exp(logs) / (clock * radius**2 * self._unit)).ravel()

    def error_density(self, offsets: Floats, decision: Floats) -> Floats:
        """At each offset from the drift's angle, given each time: the last axis."""
        kappa = self._kappa * self.radius(decision)
        heights = np.exp(np.multiply.outer(np.cos(offsets) - 1, kappa))
        return np.asarray(heights / (2 * np.pi * scaled_i0_and_ratio(kappa)[0]))

    def log_peak(self, at_start: Floats) -> Floats:
        """The errors' log-height, from that of a peak with the starting threshold's kappa."""
        logs, radius = self._logs_at_centre[::_BLENDED], self._radius[::_BLENDED]
        weights = np.exp(logs - logs.max())
        blend = np.exp(np.multiply.outer(at_start, radius)) @ (weights / weights.sum())
        return np.asarray(np.log(np.maximum(blend, 1e-300)) * (at_start < 0))

    def times_given(self, offsets: Floats, levels: Floats) -> Floats:
        """Quantiles of the times of errors with these offsets, between those of a few offsets."""
        step = np.log1p(2 * self._kappa + 1e-9) / (_OFFSETS - 1)
        falls = np.expm1(step * np.arange(_OFFSETS))
        logs = self._logs_at_centre - np.outer(falls, self._radius)
        place = np.log1p(self._kappa * (1 - np.cos(offsets))) / step
        row = np.minimum(place.astype(np.intp), _OFFSETS - 2)
        grid = self._grid.repeat(_OFFSETS, axis=0)
        near, far = quantiles(grid, logs, np.array([row, row + 1]), levels)
        return self._time(near + (place - row) * (far - near))

    @cached_property
    def _logs_at_centre(self) -> Floats:
        return np.asarray(self._logs - np.log(scaled_i0_and_ratio(self._kappa * self._radius)[0]))

    def _time(self, log_clock: Floats) -> Floats:
        return self._process.form.time_at(np.exp(log_clock), self._process.rate[0]) * self._unit


course = lru_cache(maxsize=8)(Course)
