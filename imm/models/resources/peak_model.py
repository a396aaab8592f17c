"""Models in which an item is either stored, and reported with an even peak of errors, or guessed.

A subclass gives the peak and draws from it. Swaps, bias, the likelihood with its gradient and the
explorer's curves follow here.
"""

from abc import abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import TAU, wrap
from imm.display import MAX_SET_SIZE
from imm.errors import InputError
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.mixtures.weights import Arrays
from imm.models.model import GUESS, TARGET, Components, Model, Values
from imm.models.numerics.offset_grids import LinearGrid, SplineGrid, read
from imm.models.observations import Displays, Responses
from imm.models.resources import swaps
from imm.models.resources.peak_likelihood import Differentiated, PeakLikelihood, Starts

_TRIALS_AT_ONCE = 512


class PeakModel(Model):
    family = "Resources"
    mixes = lists_items = True
    von_mises = False
    prepares_again = 1.5  # an evaluation costs about as much
    # Log-densities from this grid are right to about 1e-5, down to peaks with an SD of 0.3°.
    grid: LinearGrid = SplineGrid(56, 0.02)
    limits: ClassVar[Mapping[str, float]] = {}  # the largest values that `peak` is right for

    @abstractmethod
    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        """(row, offset): a stored item's log-density. The offsets have one row, or one for each."""

    def peak_starts(self, cells: CellIndex) -> Starts:
        """Where to search from. Parameters that are left out take their declared start."""
        return ({},)

    def stored(self, v: Arrays, n: Floats) -> Differentiated:
        """The probability that an item is stored."""
        return np.ones_like(n), {}

    @abstractmethod
    def draw(self, v: Arrays, n: Floats, rng: np.random.Generator) -> Floats:
        """An error around the reported item for each trial, guesses included."""

    def check(self, values: Values) -> None:
        for name in self.limits.keys() & values.keys():
            if np.any(np.greater(values[name], self.limits[name])):
                raise InputError(f"{name} must be a number from 0 to {self.limits[name]:g}.")
        super().check(values)

    def per_trial(self, values: Values, displays: Displays) -> tuple[dict[str, Floats], Floats]:
        """The values and the set size of each trial."""
        n = displays.set_size.astype(np.float64)
        return {name: value + np.zeros_like(n) for name, value in self.complete(values).items()}, n

    def own_components(self, values: Values, displays: Displays) -> Components:
        """Without swaps. A peak's "kappa" is the set size, which `log_peak` needs."""
        v, n = self.per_trial(values, displays)
        stored, none = self.stored(v, n)[0], np.zeros_like(n)
        sizes = n if self.uses_set_size else none + 1
        parts = np.array([[stored, 1 - stored], [v["bias"], none], [sizes, none]]).mT
        return Components(parts[0], parts[1], parts[2], np.array([TARGET, GUESS]))

    def components(self, values: Values, displays: Displays) -> Components:
        swap = self.complete(values)["swap"]
        return swaps.with_swaps(self.own_components(values, displays), swap, displays)

    def log_peak(self, offset: Floats, kappa: ArrayLike, values: Values) -> Floats:
        n = int(np.asarray(kappa))
        numbers = tuple(map(float, self.complete(values).values()))
        table = _tables(self, numbers, max(n, MAX_SET_SIZE) if self.uses_set_size else 1)
        piece, t = self.grid.locate(np.minimum(abs(offset), abs(wrap(offset))))
        found, top = read(table, piece + (n - 1) * self.grid.pieces, t), table[0, n - 1, 0]
        return np.asarray(found - top if self.grid.in_logs else np.log(found / top))

    def simulate(self, values: Values, displays: Displays, rng: np.random.Generator) -> Responses:
        v, n = self.per_trial(values, displays)
        errors = v["bias"] + self.draw(v, n, rng)
        return Responses(wrap(errors + swaps.reported_colours(v["swap"], displays, rng)))

    def likelihood(self, displays: Displays, responses: Responses, cells: CellIndex) -> Likelihood:
        return PeakLikelihood(self, displays, responses, cells)

    @np.errstate(all="ignore")
    def log_density(self, values: Values, displays: Displays, responses: Responses) -> Floats:
        """With one evaluation a grid saves nothing, so the peak is computed at each offset."""
        v, n = self.per_trial(values, displays)
        offsets, weights = (responses.error - v["bias"])[:, None], np.ones((len(n), 1))
        if v["swap"].any():
            offsets = offsets - swaps.centres(displays)
            weights = swaps.item_weights(v["swap"], displays)
        logs = np.log(weights)
        for first in range(0, len(n), _TRIALS_AT_ONCE):
            rows = slice(first, first + _TRIALS_AT_ONCE)
            some = {name: value[rows] for name, value in v.items()}
            logs[rows] += self.peak(some, n[rows], offsets[rows])[0]
        stored, peaks = self.stored(v, n)[0], np.logaddexp.reduce(logs, axis=1)
        return np.asarray(np.logaddexp(np.log(stored) + peaks, np.log((1 - stored) / TAU)))


@lru_cache(maxsize=8)
@np.errstate(all="ignore")
def _tables(model: PeakModel, numbers: tuple[float, ...], largest: int) -> Floats:
    """The peaks at set sizes 1 to `largest`, which the explorer needs together."""
    v = {name: np.full(largest, value) for name, value in zip(model.names, numbers, strict=True)}
    logs = model.peak(v, np.arange(1.0, largest + 1), model.grid.offsets[None])[0]
    return model.grid.table(logs if model.grid.in_logs else np.exp(logs))
