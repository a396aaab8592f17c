"""Swaps for a model that has a likelihood of its own, exact and quicker, while there are none."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np

from imm.arrays import Floats
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.mixtures.weights import Arrays
from imm.models.model import Model, Values
from imm.models.numerics.offset_grids import LinearGrid, SplineGrid
from imm.models.observations import Displays, Responses
from imm.models.resources import swaps
from imm.models.resources.peak_likelihood import Differentiated, PeakLikelihood, Starts

HIDDEN_SWAP = replace(swaps.SWAP, slider=None)  # the explorer shows these models in their own form


class OptionalSwaps(Model):
    grid: LinearGrid = SplineGrid(64, 0.02)
    limits: ClassVar[Mapping[str, float]] = {}

    @abstractmethod
    def plain_likelihood(
        self, displays: Displays, responses: Responses, cells: CellIndex
    ) -> Likelihood:
        """That without swaps."""

    @abstractmethod
    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        """As `PeakModel.peak`."""

    def peak_starts(self, cells: CellIndex) -> Starts:
        return ({},)

    def stored(self, v: Arrays, n: Floats) -> Differentiated:
        return np.ones_like(n), {}

    def likelihood(self, displays: Displays, responses: Responses, cells: CellIndex) -> Likelihood:
        plain = self.plain_likelihood(displays, responses, cells)
        swapping = PeakLikelihood(self, displays, responses, cells)
        return _Either(plain, swapping, self.names.index("swap"), cells.needs("swap"))

    @np.errstate(divide="ignore")
    def log_density(self, values: Values, displays: Displays, responses: Responses) -> Floats:
        swap, plain = self.complete(values)["swap"], super().log_density
        if not swap.any():
            return plain(values, displays, responses)
        around = [
            plain({**values, "swap": 0}, displays, Responses(responses.error - colour))
            for colour in swaps.centres(displays).T
        ]
        weights = np.log(swaps.item_weights(swap, displays)).T
        return np.asarray(np.logaddexp.reduce(weights + around))


class _Either(Likelihood):
    def __init__(self, plain: Likelihood, swapping: Likelihood, row: int, free: bool) -> None:
        self._plain, self._swapping, self._row, self._free = plain, swapping, row, free

    def _for(self, values: Floats) -> Likelihood:
        return self._swapping if self._free or values[self._row].any() else self._plain

    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        return self._for(values)(values)

    def pointwise(self, values: Floats) -> Floats:
        return self._for(values).pointwise(values)

    def weigh(self, counts: Floats) -> None:
        self._plain.weigh(counts)
        self._swapping.weigh(counts)

    def starts(self) -> list[dict[str, Floats | float]]:
        return (self._swapping if self._free else self._plain).starts()

    def restarts(self, best: Floats) -> list[Floats]:
        return self._plain.restarts(best)
