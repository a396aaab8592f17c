"""The likelihood of a diffusion model, evaluated a block of trials at a time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imm.arrays import Floats, Ints
from imm.models.diffusion.censoring import Censored
from imm.models.diffusion.collapsing import CollapsingEvaluation
from imm.models.diffusion.density import Evaluation, TrialBlock
from imm.models.diffusion.starting_values import StartingValues
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.mixtures.weights import WeightedModel
from imm.models.numerics.collapse import Form
from imm.models.observations import Displays, Responses
from imm.models.starts import in_distance_units

_BLOCK_TRIALS = 5_500  # a block's arrays stay in the processor's cache


class DiffusionLikelihood(Likelihood):
    def __init__(
        self,
        model: WeightedModel,
        displays: Displays,
        responses: Responses,
        cells: CellIndex,
        form: Form,
    ) -> None:
        error, rt, deadline = responses.error, responses.durations, responses.deadline
        late = rt >= deadline if deadline else np.zeros(len(rt), bool)
        self._search = StartingValues(model.names, np.nan_to_num(error), rt, cells, form)
        self._form, self._collapse = form, model.names.index("collapse")
        self._model, self._displays, self._cells = model, displays, cells
        spans = self._search.spans()
        self._trials = len(rt)
        self._blocks: list[tuple[Ints, slice, TrialBlock]] = []
        self._late, self._censored = np.flatnonzero(late), None
        self._late_counts = np.ones(len(self._late))
        if deadline and late.any():
            own = replace(cells, of_trial=cells.of_trial[late])
            lapses = spans.take(late).contaminants_after(deadline)
            self._censored = Censored(model, displays.take(late), own, deadline, lapses, form)
        order = np.argsort(cells.of_trial, kind="stable")
        order = order[~late[order]]
        for rows in np.array_split(order, -(-len(order) // _BLOCK_TRIALS)) if len(order) else ():
            cell = cells.of_trial[rows]
            span = slice(cell[0], cell[-1] + 1)
            own = replace(
                cells, of_trial=cell - span.start, count=span.stop - span.start, group=None
            )
            block = TrialBlock(
                model, displays.take(rows), error[rows], rt[rows], own, spans.take(rows)
            )
            self._blocks.append((rows, span, block))

    def weigh(self, counts: Floats) -> None:
        self._late_counts = counts[self._late]
        for rows, _, block in self._blocks:
            block.strata.weigh(counts[rows])

    def starts(self) -> list[dict[str, Floats | float]]:
        starts = self._search.starts(self._model.starts)
        return in_distance_units(self._model, starts, self._displays, self._cells)

    def restarts(self, best: Floats) -> list[Floats]:
        return self._search.restarts(best)

    def pointwise(self, values: Floats) -> Floats:
        return self._per_trial(values, lambda state: state.log_density, 0)

    def outliers(self, values: Floats) -> Floats:
        return self._per_trial(values, lambda state: 1 - state.genuine / state.density, 1)

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        totals = np.zeros((len(values) + 1, values.shape[1]))
        for _, span, block in self._blocks:
            totals[:, span] += self._evaluate(block, values[:, span], with_gradient=True).by_cell()
        if self._censored:
            loglik, _, derivatives = self._censored.evaluate(values, with_gradient=True)
            counted = np.vstack([derivatives, loglik]) * self._late_counts
            np.add.at(totals.T, self._cells.of_trial[self._late], counted.T)
        return totals[-1], totals[:-1]

    def _evaluate(self, block: TrialBlock, values: Floats, with_gradient: bool) -> Evaluation:
        if values[self._collapse].any():
            return CollapsingEvaluation(block, values, with_gradient, self._form)
        return Evaluation(block, values, with_gradient)

    @np.errstate(all="ignore")
    def _per_trial(self, values: Floats, read: Callable[[Evaluation], Floats], part: int) -> Floats:
        """`part` is where the same quantity stands in the evaluation of censored trials."""
        found = np.empty(self._trials)
        if self._censored:
            found[self._late] = self._censored.evaluate(values, with_gradient=False)[part]
        for rows, span, block in self._blocks:
            found[rows] = block.strata.unsort(
                read(self._evaluate(block, values[:, span], with_gradient=False))
            )
        return found
