"""What a model expects of the errors on some displays: curves and statistics, without sampling."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU, sd_from_resultant, wrap
from imm.display import Display
from imm.models.model import GUESS, TARGET, Model
from imm.models.observations import Displays

_LADDER = np.pi * 2.0 ** -np.arange(520)  # down to the width of the narrowest peak there can be
_STEPS = np.arange(129) / 128
_POOLED_BINS = 180


class Peak:
    """One symmetric peak at 0, integrated on knots that follow its width, however narrow."""

    @np.errstate(all="ignore")
    def __init__(self, log_height: Callable[[Floats], Floats]) -> None:
        self._log_height = log_height
        drops = -log_height(_LADDER)
        self.width = float(_LADDER[drops >= min(0.5, drops[0] / 2)][-1]) if drops[0] else np.pi
        core = min(12 * self.width, np.pi)
        knots = core * _STEPS
        if core < np.pi:
            knots = np.concatenate([knots, core * (np.pi / core) ** _STEPS[1:]])
        points = np.array([knots[:-1], (knots[:-1] + knots[1:]) / 2, knots[1:]])
        heights = np.exp(log_height(points))
        simpson = heights * np.outer([1, 4, 1], np.diff(knots) / 6)
        self._area = 2 * simpson.sum()
        simpson /= self._area
        self.resultant = 1 - 4 * float((simpson * np.sin(points / 2) ** 2).sum())
        self._knots = knots
        self._density = np.append(heights[0], heights[2, -1]) / self._area
        self._beyond = _sums_from_the_right(simpson.sum(axis=0))
        self._excess = _sums_from_the_right((simpson * points).sum(axis=0)) - knots * self._beyond

    @np.errstate(over="ignore")
    def density(self, offset: Floats) -> Floats:
        return np.asarray(np.exp(self._log_height(offset)) / self._area)

    def mass_within(self, centres: Floats, limit: float) -> Floats:
        """The probability of an error within ±limit, when the peak stands at each centre."""
        ends = np.array([limit - centres, -limit - centres])
        offsets = wrap(ends)
        beyond = self._between_knots(self._beyond, self._density, np.abs(offsets))
        below = np.sign(offsets) * (0.5 - beyond) + np.round((ends - offsets) / TAU)
        return np.asarray(below[0] - below[1])

    def mean_distance(self, centres: Floats) -> Floats:
        """The mean |error|: that of the centre, plus what folds back at 0, less what does at π."""
        away = np.abs(wrap(centres))
        folds = self._between_knots(self._excess, self._beyond, np.array([away, np.pi - away]))
        return np.asarray(away + 2 * (folds[0] - folds[1]))

    def quantiles(self, probabilities: Floats) -> Floats:
        side = probabilities - 0.5
        return np.copysign(np.interp(np.abs(side), 0.5 - self._beyond, self._knots), side)

    def _between_knots(self, values: Floats, falls: Floats, at: Floats) -> Floats:
        """Cubic interpolation of a function whose rate of fall is known too."""
        left = self._knots[1:-1].searchsorted(at, side="right")
        table = np.array([self._knots, values, falls])
        (start, value, fall), (end, next_value, next_fall) = table[:, left], table[:, left + 1]
        step, rise = end - start, next_value - value
        t = (at - start) / step
        curvature = t * (rise + step * next_fall) - (1 - t) * (rise + step * fall)
        return np.asarray(value + t * (rise + (1 - t) * curvature))


def _sums_from_the_right(parts: Floats) -> Floats:
    return np.append(parts[::-1].cumsum()[::-1], 0)


@lru_cache(maxsize=64)
def _peak(model: Model, kappa: float, shape: tuple[tuple[str, float], ...]) -> Peak:
    return Peak(lambda offset: model.log_peak(offset, kappa, dict(shape)))


class Prediction:
    """A model's errors for one set of values. Statistics are means over the displays."""

    def __init__(self, model: Model, values: Mapping[str, float], displays: Displays) -> None:
        self.components = parts = model.components(values, displays)
        self.model, self._displays = model, displays
        self._shape = shape = () if model.von_mises else tuple(values.items())
        self._flat_weights = (parts.weights * (parts.kappas == 0)).sum(axis=1)
        peaked = (parts.kappas > 0) & (parts.weights > 0)
        self._peaks = [
            (_peak(model, kappa, shape), peaked & (parts.kappas == kappa))
            for kappa in sorted(set(parts.kappas[peaked].tolist()))
        ]

    def weights(self) -> Floats:
        """The probability of reporting each item, target first, and last that of guessing."""
        owners = np.append(np.arange(self._displays.set_size.max()), GUESS)
        owned = self.components.items == owners[:, None]
        return np.asarray((owned * self.components.weights.mean(axis=0)).sum(axis=1))

    def target_weights(self) -> Floats:
        """The probability of reporting the target, on each display."""
        return np.asarray(self.components.weights[:, self.components.items == TARGET].sum(axis=1))

    def shares_within(self, limit: float) -> Floats:
        """The probability of an error within ±limit, on each display."""
        return self._total(lambda peak, at: peak.mass_within(at, limit), limit / np.pi)

    def peak_within(self, limit: float) -> float:
        """The share of the target's own peak that lies within ±limit of its centre."""
        column = int((self.components.weights[0] * (self.components.items == TARGET)).argmax())
        peak = _peak(self.model, float(self.components.kappas[0, column]), self._shape)
        return float(peak.mass_within(np.zeros(1), limit)[0])

    def mean_absolute_error(self) -> float:
        return float(self._total(Peak.mean_distance, np.pi / 2).mean())

    def circular_sd(self) -> float:
        x = self._total(lambda peak, at: peak.resultant * np.cos(at), 0).mean()
        y = self._total(lambda peak, at: peak.resultant * np.sin(at), 0).mean()
        return float(sd_from_resultant(np.hypot(x, y)))

    def density(self, errors: Floats) -> Floats:
        """Per radian. Over many displays, peaks move to the nearest 2° to share their work."""
        total = np.full(len(errors), self._flat_weights.sum() / TAU)
        for peak, chosen in self._peaks:
            centres, weights = self.components.centres[chosen], self.components.weights[chosen]
            if len(centres) > _POOLED_BINS:
                grid = centres[0] + np.arange(_POOLED_BINS) * TAU / _POOLED_BINS
                bins = np.round((centres - centres[0]) / TAU * _POOLED_BINS).astype(np.intp)
                centres, weights = grid, np.bincount(bins % _POOLED_BINS, weights, _POOLED_BINS)
            total += (peak.density(errors[:, None] - centres) * weights).sum(axis=1)
        return np.asarray(total / len(self._displays))

    def curve(self, points: int = 241) -> tuple[Floats, Floats]:
        """Errors from -π to π and their density, with further points on each narrow peak."""
        errors = np.linspace(-np.pi, np.pi, points)
        narrow = [pair for pair in self._peaks if pair[0].width < 4 * TAU / points]
        for peak, chosen in narrow:
            centres = self.components.centres[chosen][:16, None]
            errors = np.append(errors, wrap(centres + peak.width * np.linspace(-5, 5, 31)))
        if narrow:
            errors.sort()
        return errors, self.density(errors)

    def sample(self, uniforms: Floats) -> tuple[Ints, Floats]:
        """Components and errors on the first display, each a fixed function of a pair of uniforms.

        So a sample changes smoothly with the values, and comes back when they do.
        """
        edges = self.components.weights[0].cumsum()
        picked = np.searchsorted(edges[:-1], uniforms[0] * edges[-1], side="right")
        offsets = (uniforms[1] - 0.5) * TAU
        for peak, chosen in self._peaks:
            rows = chosen[0][picked]
            offsets[rows] = peak.quantiles(uniforms[1][rows])
        return picked, wrap(self.components.centres[0][picked] + offsets)

    def _total(self, of_peak: Callable[[Peak, Floats], Floats], of_guess: float) -> Floats:
        parts = np.zeros_like(self.components.weights)
        for peak, chosen in self._peaks:
            parts[chosen] = of_peak(peak, self.components.centres[chosen])
        weighted = (parts * self.components.weights).sum(axis=1)
        return np.asarray(weighted + of_guess * self._flat_weights)


def stacked(displays: Sequence[Display]) -> Displays:
    """Displays as the models take them."""
    sizes = np.array([display.set_size for display in displays])
    colours, distances = np.full((2, len(displays), sizes.max() - 1), np.nan)
    for row, display in enumerate(displays):
        colours[row, : display.set_size - 1] = display.colours[1:]
        distances[row, : display.set_size - 1] = display.distances()[1:]
    return Displays(sizes, colours, distances)
