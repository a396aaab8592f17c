"""The likelihood of a diffusion model, evaluated a block of trials at a time."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from imm.circular import Floats, Ints
from imm.models.diffusion_density import Block, Evaluation
from imm.models.diffusion_search import Search
from imm.models.likelihood import Cells, Likelihood
from imm.models.observations import Displays
from imm.models.starts import in_distance_units

if TYPE_CHECKING:
    from imm.models.diffusion import Diffusion

_BLOCK_TRIALS = 5_500  # a block's arrays stay in the processor's cache


class DiffusionLikelihood(Likelihood):
    def __init__(
        self, model: "Diffusion", displays: Displays, error: Floats, rt: Floats, cells: Cells
    ) -> None:
        self._search = Search(model.names, error, rt, cells)
        self._model, self._displays, self._cells = model, displays, cells
        ranges = self._search.time_ranges()
        self._trials = len(rt)
        self._blocks: list[tuple[Ints, slice, Block]] = []
        order = np.argsort(cells.of_trial, kind="stable")
        for rows in np.array_split(order, -(-len(rt) // _BLOCK_TRIALS)):
            cell = cells.of_trial[rows]
            span = slice(cell[0], cell[-1] + 1)
            own = replace(
                cells, of_trial=cell - span.start, count=span.stop - span.start, group=None
            )
            block = Block(model, displays.take(rows), error[rows], rt[rows], own, ranges[span])
            self._blocks.append((rows, span, block))

    def starts(self) -> list[dict[str, Floats | float]]:
        starts = self._search.starts(self._model.starts)
        return in_distance_units(starts, self._displays, self._cells)

    def restarts(self, best: Floats) -> list[Floats]:
        return self._search.restarts(best)

    def pointwise(self, values: Floats) -> Floats:
        return self._per_trial(values, lambda state: state.log_density)

    def outliers(self, values: Floats) -> Floats:
        return self._per_trial(values, lambda state: 1 - state.genuine / state.density)

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        totals = np.zeros((len(values) + 1, values.shape[1]))
        for _, span, block in self._blocks:
            totals[:, span] += Evaluation(block, values[:, span], gradient=True).by_cell()
        return totals[-1], totals[:-1]

    @np.errstate(all="ignore")
    def _per_trial(self, values: Floats, read: Callable[[Evaluation], Floats]) -> Floats:
        found = np.empty(self._trials)
        for rows, span, block in self._blocks:
            found[rows] = block.strata.unsort(
                read(Evaluation(block, values[:, span], gradient=False))
            )
        return found
