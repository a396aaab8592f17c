"""The one form of likelihood that densities, fits, samplers and planning all use."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats, Ints
from imm.models.contaminants import Spans


@dataclass(frozen=True)
class CellIndex:
    """Trials in one cell share every parameter value."""

    of_trial: Ints
    count: int
    group: Ints | None = None  # of each cell, where separate fits are evaluated together
    free: frozenset[str] | None = None  # only these need a gradient; None means all
    outlier_density: float | None = None
    spans: Spans | None = None  # for trials that are only a part of their fit

    def needs(self, name: str) -> bool:
        return self.free is None or name in self.free


class Likelihood(ABC):
    """Prepared trials. Values are natural, a row per parameter of the model, a column per cell."""

    @abstractmethod
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood of each cell, and its gradient, shaped like the values."""

    @abstractmethod
    def pointwise(self, values: Floats) -> Floats:
        """The log-likelihood of each trial, in the order in which the trials were given."""

    @abstractmethod
    def weigh(self, counts: Floats) -> None:
        """From now on, count each trial this many times in the cells' sums."""

    @abstractmethod
    def starts(self) -> list[dict[str, Floats | float]]:
        """Where to search from: a number or one per cell. Others take their declared start."""

    def restarts(self, best: Floats) -> list[Floats]:
        """Other values that are worth a search, given the best so far."""
        return []

    def outliers(self, values: Floats) -> Floats | None:
        """Each trial's probability of being an outlier, if the model has such a component."""
        return None


class Strata:
    """Trials sorted into runs of one set size and one cell, so that sums are over slices."""

    def __init__(self, set_size: Ints, cells: CellIndex) -> None:
        key = set_size.astype(np.int64) * cells.count + cells.of_trial
        self.order = np.argsort(key, kind="stable")
        self.first = np.flatnonzero(np.diff(key[self.order], prepend=-1))
        self._lengths = np.diff(self.first, append=len(key))
        self.trials = self._lengths.astype(np.float64)
        self._counts: Floats | None = None
        self.cell = cells.of_trial[self.order[self.first]]
        self.set_size = set_size[self.order[self.first]].astype(np.float64)
        self._cells = cells.count
        self._bins: dict[int, Ints] = {}

    def weigh(self, counts: Floats) -> None:
        """Count each trial this many times in `total` and `trials`."""
        self._counts = counts[self.order]
        self.trials = np.add.reduceat(self._counts, self.first)

    def spread(self, per_stratum: Floats) -> Floats:
        """From strata to sorted trials, along the last axis."""
        return per_stratum.repeat(self._lengths, axis=-1)

    def total(self, per_trial: Floats) -> Floats:
        """From sorted trials to strata, along the last axis."""
        counted = per_trial if self._counts is None else per_trial * self._counts
        return np.add.reduceat(counted, self.first, axis=-1)

    def by_cell(self, rows: Floats) -> Floats:
        """From strata to cells, for each row."""
        count = len(rows)
        if count not in self._bins:
            self._bins[count] = (np.arange(count)[:, None] * self._cells + self.cell).ravel()
        sums = np.bincount(self._bins[count], rows.ravel(), count * self._cells)
        return np.asarray(sums, dtype=np.float64).reshape(count, self._cells)

    def unsort(self, per_trial: Floats) -> Floats:
        """From sorted trials to the order in which they were given."""
        given = np.empty_like(per_trial)
        given[self.order] = per_trial
        return given
