"""What every model offers to the explorer, the fitters and the tests."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats, Ints
from imm.errors import InputError
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.observations import Displays, Responses
from imm.models.parameter import Parameter

Values: TypeAlias = Mapping[str, ArrayLike]  # natural scale: a number, or one for each trial

TARGET, GUESS = 0, -1
LARGEST = 1e300  # sums and products of larger values would overflow


@dataclass(frozen=True)
class Components:
    """The peaks that a response may come from: a row per trial, a column per component."""

    weights: Floats  # each row adds up to 1; 0 past the set size
    centres: Floats
    kappas: Floats  # 0 for guessing
    items: Ints  # of each column: TARGET, a non-target counted from 1, or GUESS
    drifts: Floats | None = None

    def choose(self, rng: np.random.Generator) -> tuple[Ints, Ints]:
        """Draw a component for each trial, as an index into the arrays above."""
        edges = self.weights.cumsum(axis=1)
        draws = rng.random((len(edges), 1)) * edges[:, -1:]
        return np.arange(len(edges)), (draws >= edges[:, :-1]).sum(axis=1)


class Model(ABC):
    name: str
    title: str
    summary: str
    source: str
    parameters: tuple[Parameter, ...]
    uses_colours = False  # of the non-targets
    uses_distances = False
    uses_set_size = False
    uses_times = False
    von_mises = True  # kappa is the concentration of a von Mises peak
    rest = "guessing"  # what the share parameters leave over
    relative: tuple[str, ...] = ()  # scaling these together changes nothing

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    def parameter(self, name: str) -> Parameter:
        if name not in self.names:
            known = ", ".join(self.names)
            raise InputError(f"{self.name} has no parameter {name!r}. Use one of {known}.")
        return self.parameters[self.names.index(name)]

    def complete(self, values: Values) -> dict[str, Floats]:
        """Every parameter as an array, with the defaults of those that are usually fixed."""
        given = {p.name: values.get(p.name, p.fixed) for p in self.parameters}
        missing = [name for name, value in given.items() if value is None]
        if missing:
            raise InputError(f"{self.name} needs a value for {', '.join(missing)}.")
        return {name: np.asarray(value, dtype=np.float64) for name, value in given.items()}

    def check(self, values: Values) -> None:
        """Refuse values that have no meaning. Parameters that are left out are not checked."""
        given = {name: np.asarray(value, dtype=np.float64) for name, value in values.items()}
        for name, value in given.items():
            low, high = (min(max(end, -LARGEST), LARGEST) for end in self.parameter(name).valid)
            if not ((value >= low) & (value <= high)).all():
                raise InputError(f"{name} must be a number from {low:g} to {high:g}.")
        shares = [name for name in given if self.parameter(name).link == "share"]
        if shares and np.any(sum(given[name] for name in shares) > 1 + 1e-12):
            raise InputError(f"{' and '.join(shares)} must add up to at most 1.")
        if self.relative and np.any(sum(given.get(name, 1) for name in self.relative) == 0):
            raise InputError(f"At least one of {', '.join(self.relative)} must be above 0.")

    @abstractmethod
    def components(self, values: Values, displays: Displays) -> Components:
        """The mixture that each trial's response comes from."""

    def log_peak(self, offset: Floats, kappa: ArrayLike, values: Values) -> Floats:
        """The log-height of one component at an offset from its centre, where it is 0."""
        height: Floats = np.multiply(kappa, -2 * np.sin(offset / 2) ** 2)
        return height

    @abstractmethod
    def simulate(self, values: Values, displays: Displays, rng: np.random.Generator) -> Responses:
        """One response to each display."""

    @abstractmethod
    def likelihood(self, displays: Displays, responses: Responses, cells: CellIndex) -> Likelihood:
        """Prepare these trials for many evaluations."""

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        """For each parameter, the rising values at which the likelihood has a corner."""
        return {}

    def log_density(self, values: Values, displays: Displays, responses: Responses) -> Floats:
        """The log-density of each response."""
        table = np.array(np.broadcast_arrays(*map(np.atleast_1d, self.complete(values).values())))
        count = table.shape[1]
        cells = CellIndex(np.arange(len(responses)) % count, count, free=frozenset())
        return self.likelihood(displays, responses, cells).pointwise(table)
