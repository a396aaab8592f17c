"""Summaries of trials, computed alike for the data and for data sets simulated from a fit."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from imm.arrays import Floats, Ints
from imm.circular import NEAR, TAU, wrap
from imm.data.trials import Trials
from imm.models.observations import Responses
from imm.models.wheel import COARSE

CHANCE_OF_NEAR = NEAR / np.pi
RT_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
ERROR_SIZE_EDGES = np.array([0, 10, 20, 30, 45, 65, 90, 135, 180])
MOST_CONDITIONS = 16
_MOST_DISTANCES = 8
_FEWEST_FOR_A_BAND = 39
_FEWEST_FOR_A_MEAN = 5


@dataclass(frozen=True)
class Check:
    """A summary of the data, and its mean and central 95% over the simulated data sets."""

    observed: Floats
    predicted: Floats | None = None
    band: Floats | None = None  # lower and upper, along a new first axis


def _known(values: Floats, *labels: Ints) -> tuple[Any, ...]:
    """The values and their labels, less the trials that have none because they timed out."""
    unknown = np.isnan(values)
    return tuple(each[~unknown] if unknown.any() else each for each in (values, *labels))


def level_text(level: object) -> str:
    return f"{level:g}" if isinstance(level, float) else str(level)


@dataclass(frozen=True)
class Checks:
    """Each summary has a row per condition, which is a cell of `columns`."""

    trials: Trials
    columns: Sequence[str]
    simulated: Sequence[Responses] = ()
    person_column: str | None = None

    @cached_property
    def _conditions(self) -> tuple[Ints, list[tuple[object, ...]]]:
        cells = self.trials.table.groupby(list(self.columns), dropna=False, observed=True)
        levels = cells.size().index.to_frame().itertuples(index=False, name=None)
        return np.asarray(cells.ngroup(), np.intp), list(levels)

    @property
    def condition_of_trial(self) -> Ints:
        return self._conditions[0]

    @property
    def levels(self) -> list[tuple[object, ...]]:
        return self._conditions[1]

    @property
    def names(self) -> list[str]:
        return ["Set size" if c == self.trials.set_size_column else c for c in self.columns]

    @cached_property
    def labels(self) -> list[str]:
        return [
            ", ".join(f"{n} {level_text(v)}" for n, v in zip(self.names, cell, strict=True))
            for cell in self.levels
        ]

    @property
    def scale(self) -> float:
        """The task's degrees in one degree of the model's circle."""
        return self.trials.period / 360

    @property
    def window(self) -> str:
        """What counts as near an item, in the task's degrees."""
        return f"±{np.degrees(NEAR) * self.scale:.3g}°"

    @cached_property
    def chance_of_near(self) -> float:
        """How often a guess lands near a non-target. On a coarse wheel, options are counted."""
        if not self._options or not len(self._pair_colours):
            return float(CHANCE_OF_NEAR)
        offsets = _known(self._from_non_targets(self.trials.responses))[0]
        turns = np.arange(self._options) * TAU / self._options
        return float(np.mean([self._near(wrap(offsets + turn)).mean() for turn in turns]))

    def _bins(self, most: int) -> int:
        """On a coarse wheel, every bin holds as many options."""
        even = (n for n in range(most, most // 2, -1) if self._options % n == 0)
        return next(even, self._options)

    @cached_property
    def _options(self) -> int:
        """How many there are, if all trials share one coarse wheel. Otherwise 0."""
        step = self.trials.responses.step
        if step is None or np.ptp(step) > 0 or step[0] <= COARSE:
            return 0
        return round(TAU / float(step[0]))

    @property
    def has_times(self) -> bool:
        return all(each.rt is not None for each in [self.trials.responses, *self.simulated])

    @cached_property
    def _person(self) -> Ints:
        if self.person_column is None:
            return np.zeros(len(self.trials), np.intp)
        return pd.factorize(self.trials.table[self.person_column], use_na_sentinel=False)[0]

    @property
    def people(self) -> int:
        return int(self._person.max()) + 1

    @cached_property
    def _pairs(self) -> tuple[Ints, Ints]:
        """The trial and the column of every non-target that was shown."""
        trial, column = np.nonzero(np.isfinite(self.trials.displays.colours))
        return trial, column

    def _check(self, summary: Callable[[Responses], Floats]) -> Check:
        # An empty bin gives NaN, which the figures skip.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            observed = summary(self.trials.responses)
            if not self.simulated:
                return Check(observed)
            each = np.array([summary(responses) for responses in self.simulated])
            # This method keeps the stated coverage with few data sets.
            band = np.nanquantile(each, [0.025, 0.975], axis=0, method="weibull")
            mean = np.nanmean(each, axis=0)
        return Check(observed, mean, band if len(each) >= _FEWEST_FOR_A_BAND else None)

    def _totals(self, rows: Ints, columns: Ints, width: int, values: Floats | None) -> Floats:
        """Sums, or counts, in a table with a row per condition."""
        sums = np.bincount(rows * width + columns, values, len(self.levels) * width)
        return sums.reshape(-1, width).astype(np.float64)

    def _histogram(self, condition: Ints, angles: Floats, count: int) -> Floats:
        """Shares in bins centred from -180° to 180°: the first and the last are the same bin."""
        angles, condition = _known(angles, condition)
        # Whole turns are added to keep the values positive, where a cast rounds down.
        place = angles * (count / TAU) + (2.5 * count + 0.5)
        # Whole degrees fall on edges, and are then shared between two bins.
        counts = sum(
            self._totals(condition, (place + nudge).astype(np.intp) % count, count, None)
            for nudge in (-1e-4, 1e-4)
        )
        shares = counts / np.sum(counts, axis=1, keepdims=True)
        return np.column_stack([shares, shares[:, 0]])

    def _near(self, angles: Floats) -> Floats:
        # Exactly 20° counts half, or whole-degree data would have 41 values in a 40° window.
        beyond = np.abs(np.pi - np.abs(np.pi - np.abs(angles))) - NEAR
        return np.where(np.abs(beyond) < 1e-5, 0.5, beyond < 0)

    def _share_near(self, condition: Ints, bins: Ints, width: int, angles: Floats) -> Floats:
        angles, condition, bins = _known(angles, condition, bins)
        hits = self._totals(condition, bins, width, self._near(angles))
        return hits / self._totals(condition, bins, width, None)

    @cached_property
    def _pair_colours(self) -> Floats:
        return self.trials.displays.colours[self._pairs]

    def _from_non_targets(self, responses: Responses) -> Floats:
        return responses.error[self._pairs[0]] - self._pair_colours

    @cached_property
    def around_target(self) -> Check:
        """A histogram of the errors."""
        bins = self._bins(36 if len(self.trials) >= 200 * len(self.levels) else 18)
        return self._check(lambda r: self._histogram(self._conditions[0], r.error, bins))

    @cached_property
    def around_non_targets(self) -> Check:
        """The same, measured from each non-target in turn. NaN where there are none."""
        condition = self._conditions[0][self._pairs[0]]
        bins = self._bins(18)
        return self._check(lambda r: self._histogram(condition, self._from_non_targets(r), bins))

    def near(self, item: Literal["target", "non-target"]) -> Check:
        """The share of responses within `window` of the target, or of any one non-target."""
        rows = self._conditions[0] if item == "target" else self._conditions[0][self._pairs[0]]
        angles = (lambda r: r.error) if item == "target" else self._from_non_targets
        return self._check(lambda r: self._share_near(rows, rows * 0, 1, angles(r))[:, 0])

    @cached_property
    def distance_bins(self) -> tuple[Ints, Floats]:
        """Each non-target's bin, and each bin's mean distance."""
        distances = np.asarray(self.trials.displays.distances)[self._pairs]
        rounded = np.round(distances / (distances.max() or 1), 3)
        edges = np.unique(rounded)
        if len(edges) > _MOST_DISTANCES:
            edges = np.unique(np.quantile(rounded, np.arange(6) / 6, method="lower"))
        bins = np.searchsorted(edges, rounded, side="right") - 1
        return bins, np.bincount(bins, distances) / np.bincount(bins)

    @cached_property
    def swaps_by_distance(self) -> Check:
        """The share of responses within `window` of a non-target, by its distance from the cue."""
        bins, centres = self.distance_bins
        rows = self._conditions[0][self._pairs[0]]
        return self._check(
            lambda r: self._share_near(rows, bins, len(centres), self._from_non_targets(r))
        )

    def _mean_and_error(self, values: Floats) -> Floats:
        """Columns: the mean and its standard error, over people or else over one's trials."""
        values, condition, person = _known(values, self._conditions[0], self._person)
        if self.people > 1:
            sums = self._totals(condition, person, self.people, values)
            values = (sums / self._totals(condition, person, self.people, None)).ravel()
            condition = np.arange(len(values)) // self.people
        groups = pd.Series(values).groupby(condition)
        return groups.agg(["mean", "sem"]).reindex(range(len(self.levels))).to_numpy(np.float64)

    @cached_property
    def mean_error(self) -> Check:
        """The mean absolute error in the task's degrees, and its standard error."""
        return self._check(lambda r: self._mean_and_error(np.degrees(np.abs(r.error)) * self.scale))

    def bias_by(self, column: int) -> tuple[Floats, Check]:
        """Bins of a column of `Displays.context`, and the errors' mean direction in each.

        Both are in the task's degrees, and all conditions are pooled into one row.
        """
        angle = np.asarray(self.trials.displays.context)[:, column]
        rows, count = np.flatnonzero(np.isfinite(angle)), 24 if len(angle) >= 2000 else 12
        bins = ((wrap(angle[rows]) / TAU + 0.5) * count).astype(np.intp) % count

        def summary(responses: Responses) -> Floats:
            error, own = _known(responses.error[rows], bins)
            sine, cosine = (np.bincount(own, wave(error), count) for wave in (np.sin, np.cos))
            enough = np.bincount(own, minlength=count) >= _FEWEST_FOR_A_MEAN
            return np.where(enough, np.degrees(np.arctan2(sine, cosine)) * self.scale, np.nan)[None]

        return ((np.arange(count) + 0.5) / count - 0.5) * self.trials.period, self._check(summary)

    @cached_property
    def mean_rt(self) -> Check:
        """The mean response time, and its standard error."""
        return self._check(lambda r: self._mean_and_error(np.asarray(r.rt)))

    @cached_property
    def rt_quantiles(self) -> Check:
        """Each person's `RT_QUANTILES`, averaged over people."""
        cell = self._conditions[0] * self.people + self._person

        def summary(responses: Responses) -> Floats:
            each = pd.Series(responses.rt).groupby(cell).quantile(np.array(RT_QUANTILES)).unstack()
            return each.groupby(each.index // self.people).mean().to_numpy()

        return self._check(summary)

    @cached_property
    def rt_by_error(self) -> Check:
        """The mean response time in each bin of `ERROR_SIZE_EDGES`, with all people pooled."""
        condition, width = self._conditions[0], len(ERROR_SIZE_EDGES) - 1

        def summary(responses: Responses) -> Floats:
            size = np.degrees(np.abs(responses.error))
            bins = np.searchsorted(ERROR_SIZE_EDGES[1:-1] + 1e-3, size)
            rt, rows, bins = _known(np.asarray(responses.rt), condition, bins)
            counts = self._totals(rows, bins, width, None)
            means = self._totals(rows, bins, width, rt) / counts
            return np.where(counts >= _FEWEST_FOR_A_MEAN, means, np.nan)

        return self._check(summary)


def condition_columns(trials: Trials, wanted: Sequence[str]) -> list[str]:
    """The set size, then as many of `wanted` as leave few enough conditions to draw."""
    table, size = trials.table, trials.set_size_column
    columns = [size] if table[size].nunique() > 1 else []
    for name in dict.fromkeys(wanted):
        if name != size and table[name].nunique() > 1:
            cells = len(table[[*columns, name]].drop_duplicates())
            columns += [name] * (cells <= MOST_CONDITIONS)
    return columns or [size]
