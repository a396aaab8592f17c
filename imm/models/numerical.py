"""A gradient and a simulator for a model that gives only its log-density, which they also check."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU, wrap
from imm.errors import InputError
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.observations import Displays, Responses

_STEP = 1e-5  # of a difference, relative to the distance from the nearer end of the range
_GRID, _FINE_GRID = 512, 2**16  # points on the circle
_TOLERANCE = 1e-4  # of the area: it shifts the log-likelihood by 0.1 in 1,000 trials
_AT_ONCE = 2**16  # evaluations in one call, to bound the memory
_HIGHEST = 2e3  # rejection sampling needs 2π times as many proposals as the density is high


class _Declared(SimpleNamespace):
    """Displays with only what the model declares, since trials are checked for that alone."""

    def __getattr__(self, name: str) -> NoReturn:
        if name in ("colours", "distances"):
            raise InputError(f"The model reads displays.{name}. Give it uses_{name} = True.")
        raise AttributeError(name)

    def __len__(self) -> int:
        return len(self.set_size)


@dataclass(frozen=True)
class Density:
    """Calls to a model's own methods. Values have a row per parameter and a column per trial."""

    model: Any  # a Model, whose file imports this one

    def call(self, method: str, values: Floats, displays: Displays, last: object) -> Any:
        seen = _Declared(set_size=displays.set_size)
        if self.model.uses_colours:
            seen.colours = displays.colours
        if self.model.uses_distances:  # trials of set size 1 may come without any
            lacking = displays.distances is None
            seen.distances = displays.colours * np.nan if lacking else displays.distances
        named = dict(zip(self.model.names, values.copy(), strict=True))
        with np.errstate(all="ignore"):
            return getattr(self.model, method)(named, seen, last)

    def per_trial(self, given: Any, method: str, values: Floats) -> Floats:
        if np.shape(given) != values.shape[1:]:
            raise InputError(
                f"The {method} of {self.model.name} must give one number for each trial, "
                f"in the shape {values.shape[1:]}, but it gave the shape {np.shape(given)}."
            )
        return np.asarray(given, dtype=np.float64)

    def __call__(self, values: Floats, displays: Displays, error: Floats) -> Floats:
        given = self.call("log_density", values, displays, Responses(error))
        logs = self.per_trial(given, "log_density", values)
        if not (logs < np.inf).all():
            # A sampler may stray past the bounds, and it rejects such a step by itself.
            low, high = np.transpose([p.bounds for p in self.model.parameters])[..., None]
            inside = (values >= low) & (values <= high) | (values == 0) | (values == 1)
            for trial in np.flatnonzero(~(logs < np.inf) & inside.all(axis=0)):
                raise InputError(
                    f"The log_density of {self._at(values, displays, trial)} is {logs[trial]}. "
                    "Colours and distances are NaN past the set size. If a value is too extreme "
                    "for the formula, narrow that parameter's bounds."
                )
        return logs

    def _at(self, values: Floats, displays: Displays, trial: int | np.integer[Any]) -> str:
        pairs = zip(self.model.names, values[:, trial], strict=True)
        listed = ", ".join(f"{name} = {value:.4g}" for name, value in pairs)
        return f"{self.model.name} at {listed} and set size {displays.set_size[trial]}"

    def _on_grid(self, values: Floats, displays: Displays, trials: Ints, points: int) -> Floats:
        """The highest density of each of these trials, and its area."""
        grid, found = np.linspace(-np.pi, np.pi, points, endpoint=False), []
        for some in np.array_split(trials, -(-len(trials) * points // _AT_ONCE)):
            rows = some.repeat(points)
            logs = self(values[:, rows], displays.take(rows), np.tile(grid, len(some)))
            heights = np.exp(np.minimum(logs, 600)).reshape(-1, points)
            found.append([heights.max(axis=1), TAU * heights.mean(axis=1)])
        return np.hstack(found)

    def checked_heights(self, values: Floats, displays: Displays, trials: Ints) -> Floats:
        """The highest density of each of these trials. Refuses an area other than 1."""
        heights, areas = self._on_grid(values, displays, trials, _GRID)
        misses = np.nan_to_num(np.abs(areas - 1))
        for row in np.argsort(-misses)[: min(3, (misses > _TOLERANCE).sum())]:
            height, area = self._on_grid(values, displays, trials[[row]], _FINE_GRID)[:, 0]
            # A jump or a spike can cost the grid about one point's share of the area.
            if abs(area - 1) > _TOLERANCE + 2 * height * TAU / _FINE_GRID:
                raise InputError(
                    f"The density of {self._at(values, displays, trials[row])} integrates to "
                    f"{area:.5g}, not 1. log_density must give the natural logarithm of a density "
                    "per radian, over errors from -π to π, with its normalising constant."
                )
        return np.asarray(heights)

    def simulate(
        self, named: Mapping[str, Floats], displays: Displays, rng: np.random.Generator
    ) -> Responses:
        values = np.array([np.broadcast_to(value, len(displays)) for value in named.values()])
        given = self.call("draw_errors", values, displays, rng)
        drawn = self._by_rejection(values, displays, rng) if given is None else given
        return Responses(wrap(self.per_trial(drawn, "draw_errors", values)))

    def _by_rejection(self, values: Floats, displays: Displays, rng: np.random.Generator) -> Floats:
        """Trials of one kind share a ceiling. If a proposal tops it, they all start again."""
        keys = np.vstack([values, displays.set_size])
        order = np.lexsort(keys)
        is_first = np.diff(keys[:, order], prepend=np.nan).any(axis=0)
        kind = (is_first.cumsum() - 1)[order.argsort()]
        ceilings = 1.25 * self.checked_heights(values, displays, order[is_first])
        errors = np.full(len(displays), np.nan)
        while len(waiting := np.flatnonzero(np.isnan(errors))[:_AT_ONCE]):
            for trial in np.flatnonzero(~((ceilings > 0) & (ceilings < _HIGHEST))[kind]):
                raise InputError(
                    f"The density of {self._at(values, displays, trial)} is too narrow to "
                    "simulate numerically. Narrow the bounds, or give the model draw_errors."
                )
            rows = waiting.repeat(int(np.clip(TAU * np.median(ceilings[kind[waiting]]) / 4, 1, 16)))
            proposed = rng.uniform(-np.pi, np.pi, len(rows))
            heights = np.exp(self(values[:, rows], displays.take(rows), proposed))
            accepted = rng.random(len(rows)) * ceilings[kind[rows]] < heights
            errors[rows[accepted]] = proposed[accepted]
            if (over := ~(heights <= ceilings[kind[rows]])).any():
                np.maximum.at(ceilings, kind[rows[over]], 1.25 * heights[over])
                errors[np.isin(kind, kind[rows[over]])] = np.nan
        return errors


class NumericalLikelihood(Likelihood):
    """Central differences stand in for each part of the gradient that the model leaves out."""

    def __init__(self, model: Any, displays: Displays, responses: Responses, cells: CellIndex):
        self._density, self._parameters = Density(model), model.parameters
        self._displays, self._error, self._cells = displays, responses.error, cells
        self._counts = np.ones(len(responses))

    def weigh(self, counts: Floats) -> None:
        self._counts = counts

    def pointwise(self, values: Floats) -> Floats:
        return self._density(values[:, self._cells.of_trial], self._displays, self._error)

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        given, gradient = self._given_gradient(values), np.zeros_like(values)
        for row, p in enumerate(self._parameters):
            if self._cells.needs(p.name):
                derivatives = given[p.name] if p.name in given else self._differences(values, row)
                gradient[row] = self._by_cell(derivatives)
        return self._by_cell(self.pointwise(values)), gradient

    def _by_cell(self, per_trial: Floats) -> Floats:
        counted = np.where(self._counts > 0, per_trial * self._counts, 0)
        return np.asarray(np.bincount(self._cells.of_trial, counted, self._cells.count), np.float64)

    def _given_gradient(self, values: Floats) -> dict[str, Floats]:
        density, values = self._density, values[:, self._cells.of_trial]
        given = density.call("gradient", values, self._displays, Responses(self._error))
        return {name: density.per_trial(each, "gradient", values) for name, each in given.items()}

    def _differences(self, values: Floats, row: int) -> Floats:
        """Near an end of the range the step on that side shrinks, so that it stays inside."""
        p, value = self._parameters[row], values[row]
        shares = [each.link == "share" for each in self._parameters]
        below = value - p.valid[0]
        above = np.maximum(p.valid[1] - (values[shares].sum(0) if shares[row] else value), 0)
        least = 1e-3 * (p.start * p.knee or 1 if p.link == "log" else 1)
        room = np.maximum(np.minimum(below, above), least)
        step = _STEP * (
            np.maximum(np.abs(value), abs(p.start) or 1) if np.isinf(p.valid[0]) else room
        )
        up, down = values.copy(), values.copy()
        up[row] += np.minimum(step, above / 2)
        down[row] -= np.minimum(step, below / 2)
        span = (up[row] - down[row])[self._cells.of_trial]
        return np.asarray((self.pointwise(up) - self.pointwise(down)) / span)

    def starts(self) -> list[dict[str, Floats | float]]:
        """The declared start, and two around it, in case the likelihood has several peaks."""
        starts: list[dict[str, Floats | float]] = []
        for shift in (0.0, 1.3, -1.1):
            start: dict[str, Floats | float] = {}
            for row, p in enumerate(self._parameters):
                own = shift * (-1) ** row
                factor = np.exp(own if p.link == "log" else min(own / 2, 0))
                moved = p.start + own / 2 if p.link == "identity" else p.start * factor
                start[p.name] = float(np.clip(moved, *p.bounds))
            values = np.outer(np.array([*start.values()]), np.ones(self._cells.count))
            self._check_area(values)
            self._check_gradient(values)
            starts.append(start)
        return starts

    def restarts(self, best: Floats) -> list[Floats]:
        self._check_area(best)
        return []

    def _check_area(self, values: Floats) -> None:
        """On one trial of each set size, and on a few others."""
        first = np.unique(self._displays.set_size, return_index=True)[1]
        trials = np.union1d(first, np.linspace(0, len(self._error) - 1, 8).astype(np.intp))
        self._density.checked_heights(values[:, self._cells.of_trial], self._displays, trials)

    @np.errstate(all="ignore")
    def _check_gradient(self, values: Floats) -> None:
        model = self._density.model
        for name, given in self._given_gradient(values).items():
            expected = self._differences(values, model.parameters.index(model.parameter(name)))
            # A few trials may lie on a corner of the density.
            if np.isclose(given, expected, rtol=1e-3, atol=1e-5).mean() < 0.95:
                raise InputError(
                    f"The gradient of {model.name} in {name} is not that of its log_density. "
                    f"Give the derivative in {name} itself, not on the link scale, or leave it out."
                )
