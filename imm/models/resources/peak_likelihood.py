"""The likelihood of a `PeakModel`.

All trials of a stratum share one peak. It is computed on a small grid of offsets and interpolated
to each item of each trial. The gradient goes back the same way: from the items to the grid, and
through the peak's derivatives there to the parameters.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Protocol, TypeAlias

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU
from imm.models.likelihood import CellIndex, Likelihood, Strata
from imm.models.mixtures.weights import Arrays
from imm.models.numerics.offset_grids import LinearGrid, derivative, read, read_back
from imm.models.numerics.peaks import LARGEST_EXPONENT
from imm.models.observations import Displays, Responses
from imm.models.resources import swaps
from imm.models.starts import mean_direction

Differentiated: TypeAlias = tuple[Floats, dict[str, Floats]]  # with derivatives by parameter
Starts: TypeAlias = tuple[Mapping[str, float], ...]

_ITEMS_AT_ONCE = 48_000  # such arrays stay in the processor's cache
_UNDERFLOW = 1e-280


class Peaked(Protocol):
    """What this likelihood reads of a `PeakModel`."""

    grid: LinearGrid

    @property
    def names(self) -> tuple[str, ...]: ...
    @property
    def limits(self) -> Mapping[str, float]: ...
    def peak_starts(self, cells: CellIndex) -> Starts: ...
    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated: ...
    def stored(self, v: Arrays, n: Floats) -> Differentiated: ...


class PeakLikelihood(Likelihood):
    """It reads the non-targets only once there are swaps, and works through runs of cells."""

    def __init__(
        self, model: Peaked, displays: Displays, responses: Responses, cells: CellIndex
    ) -> None:
        self._model, self._displays, self._error = model, displays, responses.error
        self._cells = cells
        self._limits = np.array([[model.limits.get(name, np.inf)] for name in model.names])
        self._counts: Floats | None = None
        self._prepared: dict[bool, list[tuple[slice, Ints, _Run]]] = {}

    def _runs(self, values: Floats) -> list[tuple[slice, Ints, "_Run"]]:
        swapping = self._cells.needs("swap") or bool(values[self._model.names.index("swap")].any())
        if swapping not in self._prepared:
            self._prepared = {swapping: self._prepare(swapping)}
            if self._counts is not None:
                self.weigh(self._counts)
        return self._prepared[swapping]

    def _prepare(self, swapping: bool) -> list[tuple[slice, Ints, "_Run"]]:
        cells, runs = self._cells, []
        items = self._displays.set_size if swapping else np.full(len(self._error), 3)
        work = (np.bincount(cells.of_trial, items, cells.count) + 8).cumsum()
        run = (work * (np.ceil(work[-1] / _ITEMS_AT_ONCE) / (work[-1] + 1))).astype(np.intp)
        edges = np.flatnonzero(np.diff(run, prepend=-1, append=-1)).tolist()
        for first, last in pairwise(edges):
            rows = np.flatnonzero((cells.of_trial >= first) & (cells.of_trial < last))
            if len(rows):
                own = replace(cells, of_trial=cells.of_trial[rows] - first, count=last - first)
                shown, error = self._displays.take(rows), self._error[rows]
                made = _Run(self._model, shown, error, own, swapping)
                runs.append((slice(first, last), rows, made))
        return runs

    def weigh(self, counts: Floats) -> None:
        self._counts = counts
        for runs in self._prepared.values():
            for _, rows, run in runs:
                run.weigh(counts[rows])

    def starts(self) -> list[dict[str, Floats | float]]:
        found: dict[str, Floats | float] = {"swap": swaps.FIRST_SWAP}
        if self._cells.needs("bias"):
            found["bias"] = mean_direction(self._error, self._cells)
        return [found | dict(start) for start in self._model.peak_starts(self._cells)]

    def _within_limits(self, values: Floats) -> Floats:
        return np.asarray(np.minimum(np.where(np.isnan(values), 1.0, values), self._limits))

    @np.errstate(all="ignore")
    def pointwise(self, values: Floats) -> Floats:
        logs, usable = np.empty(len(self._error)), self._within_limits(values)
        for cells, rows, run in self._runs(values):
            logs[rows] = run.pointwise(usable[:, cells])
        return np.where(np.isnan(values.sum(axis=0))[self._cells.of_trial], np.nan, logs)

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        totals, usable = np.zeros((len(values) + 1, values.shape[1])), self._within_limits(values)
        for cells, _, run in self._runs(values):
            totals[:, cells] = run.totals(usable[:, cells])
        loglik = np.where(np.isnan(values).any(axis=0), np.nan, totals[-1])
        return loglik, np.where(values > self._limits, 0, totals[:-1])


class _Run:
    """Trials sorted by set size. Items are all the targets, then all first non-targets, and so on.

    So the trials that have a given item are always the last ones.
    """

    def __init__(
        self, model: Peaked, displays: Displays, error: Floats, cells: CellIndex, swapping: bool
    ) -> None:
        self._model, self._cells, self._grid = model, cells, model.grid
        self._strata = strata = Strata(displays.set_size, cells)
        self._counts: Floats | float = 1.0
        error, self._trials = error[strata.order], len(error)
        stratum = np.arange(len(strata.cell)).repeat(strata.trials.astype(np.intp))
        angles, owners = [error], [stratum]
        self._others: list[tuple[slice, slice]] = []  # where among the items, and among the trials
        if swapping:
            sizes, colours = displays.set_size[strata.order], swaps.centres(displays)
            for item in range(1, colours.shape[1]):
                first, done = int(sizes.searchsorted(item, "right")), sum(map(len, angles))
                angles.append(error[first:] - colours[strata.order[first:], item])
                owners.append(stratum[first:])
                self._others.append((slice(done, done + len(angles[-1])), slice(first, None)))
        self._angles, self._stratum = np.concatenate(angles), np.concatenate(owners)
        # With a cell for nearly every trial, as under a continuous predictor, grids cost most.
        self._thin = len(strata.cell) * 8 > len(error)

    def weigh(self, counts: Floats) -> None:
        self._counts = counts[self._strata.order]

    def _locate(self, angles: Floats) -> tuple[Floats, Ints, Floats]:
        offsets = angles - TAU * np.rint(angles / TAU)
        piece, t = self._grid.locate(abs(offsets))
        return offsets, piece if self._thin else piece + self._stratum * self._grid.pieces, t

    @cached_property
    def _unbiased(self) -> tuple[Floats, Ints, Floats]:
        return self._locate(self._angles)

    def _forward(self, values: Floats) -> "_State":
        strata, grid, state = self._strata, self._grid, _State()
        table, n = values[:, strata.cell], strata.set_size
        state.v = v = dict(zip(self._model.names, table, strict=True))
        biased = v["bias"].any()
        located = (
            self._locate(self._angles - v["bias"][self._stratum]) if biased else self._unbiased
        )
        state.offsets, state.index, state.t = located
        rows: Ints | slice = slice(None)
        if self._thin:
            shaping = [each for name, each in v.items() if name not in ("bias", "swap")]
            rows, of_stratum = distinct_columns(np.array([n, *shaping]))
            state.index = state.index + (of_stratum * grid.pieces)[self._stratum]
        own = {name: each[rows] for name, each in v.items()}
        state.curve, state.derivatives = self._model.peak(own, n[rows], grid.offsets[None])
        if not grid.in_logs:
            state.curve = np.exp(state.curve)
        state.table = grid.table(state.curve)
        state.stored, state.by_stored = self._model.stored(v, n)
        state.target, state.each = swaps.item_shares(v["swap"], n)
        shares = [state.stored * state.target, state.stored * state.each, (1 - state.stored) / TAU]
        state.weights = strata.spread(np.array(shares))
        self._sum_items(state, 0.0)
        if grid.in_logs and state.mass.min() < _UNDERFLOW:
            self._sum_items(state, self._highest(state))
        return state

    def _sum_items(self, state: "_State", shift: Floats | float) -> None:
        heights, state.floor = read(state.table, state.index, state.t), 1.0
        if not isinstance(shift, float):
            heights = np.minimum(heights - self._to_items(shift, shift), LARGEST_EXPONENT)
            state.floor = np.exp(np.minimum(-shift, LARGEST_EXPONENT))
        state.heights = np.exp(heights, out=heights) if self._grid.in_logs else heights
        state.own, state.others = heights[: self._trials], self._over_others(heights)
        target, each, guess = state.weights
        state.mass = target * state.own + each * state.others + guess * state.floor
        state.logs = np.log(state.mass) + shift

    def _highest(self, state: "_State") -> Floats:
        """With no guessing a far response underflows, unless heights are relative to this."""
        logs, (target, each, guess) = read(state.table, state.index, state.t), state.weights
        logs[self._to_items(target, each) == 0] = -np.inf
        highest = np.maximum(logs[: self._trials], np.where(guess > 0, 0, -np.inf))
        for items, trials in self._others:
            np.maximum(highest[trials], logs[items], out=highest[trials])
        return highest

    def _to_items(self, of_target: Floats, of_others: Floats) -> Floats:
        return np.concatenate([of_target, *(of_others[trials] for _, trials in self._others)])

    def _over_others(self, per_item: Floats) -> Floats:
        sums = np.zeros(self._trials)
        for items, trials in self._others:
            sums[trials] += per_item[items]
        return sums

    def _by_stratum(self, per_item: Floats) -> Floats:
        return self._strata.total(per_item[: self._trials] + self._over_others(per_item))

    def pointwise(self, values: Floats) -> Floats:
        return self._strata.unsort(self._forward(values).logs)

    def totals(self, values: Floats) -> Floats:
        """Each cell's gradient, and in the last row its log-likelihood."""
        state, strata, n = self._forward(values), self._strata, self._strata.set_size
        by_mass = self._counts / state.mass
        own, others, floor = (
            strata.total(each * by_mass) for each in (state.own, state.others, state.floor)
        )
        by_reading = self._to_items(state.weights[0] * by_mass, state.weights[1] * by_mass)
        if self._grid.in_logs:
            by_reading *= state.heights
        found = {"swap": state.stored * (others - (n - 1) * own) * (state.target > 0)}
        if self._cells.needs("bias"):
            slope = read(derivative(state.table), state.index, state.t) * np.sign(state.offsets)
            slope *= self._grid.stretch(abs(state.offsets))
            found["bias"] = -self._by_stratum(by_reading * slope)
        found |= self._through_peak(state, by_reading)
        by_stored = state.target * own + state.each * others - floor / TAU
        rows = np.zeros((len(values) + 1, len(n)))
        for row, name in enumerate(self._model.names):
            rows[row] = found.get(name, 0)
            if name in state.by_stored:
                rows[row] += by_stored * state.by_stored[name]
        rows[-1] = strata.total(state.logs * self._counts)
        return strata.by_cell(rows)

    def _through_peak(self, state: "_State", by_reading: Floats) -> dict[str, Floats]:
        grid, at = self._grid, (state.index, state.t)
        changes = {
            name: change if grid.in_logs else change * state.curve
            for name, change in state.derivatives.items()
            if self._cells.needs(name)
        }
        if self._thin:
            return {
                name: self._by_stratum(by_reading * read(grid.table(change), *at))
                for name, change in changes.items()
            }
        by_curve = grid.pull_back(read_back(by_reading, *at, state.table.shape))
        return {name: np.vecdot(by_curve, change) for name, change in changes.items()}


def distinct_columns(table: Floats) -> tuple[Ints, Ints]:
    """One column of each kind, and the kind of each column."""
    order = np.lexsort(table)
    ordered, kind = table[:, order], np.empty(len(order), np.intp)
    new = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0))
    kind[order] = new.cumsum() - 1
    return order[new], kind


class _State:
    """One evaluation."""

    # For each stratum
    v: dict[str, Floats]
    stored: Floats
    by_stored: dict[str, Floats]  # the derivatives of `stored`
    target: Floats  # the share of reports that aim at it
    each: Floats  # and at each non-target
    # For each peak
    curve: Floats  # on the grid: the density, or its log if the grid is in logs
    derivatives: dict[str, Floats]  # of the log-density
    table: Floats
    # For each item
    offsets: Floats
    index: Ints
    t: Floats
    heights: Floats
    # For each trial
    weights: Floats  # of `own`, `others` and `floor` in the mass
    own: Floats
    others: Floats
    floor: Floats | float
    mass: Floats
    logs: Floats
