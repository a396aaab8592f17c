"""The likelihood of a diffusion model, evaluated a block of trials at a time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from imm.arrays import Floats, Ints
from imm.circular import TAU
from imm.models.diffusion.censoring import Censored
from imm.models.diffusion.density import Evaluation, TrialBlock
from imm.models.diffusion.starting_values import StartingValues
from imm.models.diffusion.terms import Terms
from imm.models.likelihood import CellIndex, Likelihood, Strata
from imm.models.mixtures.weights import WeightedModel
from imm.models.numerics.collapse import Form
from imm.models.observations import Displays, Responses
from imm.models.starts import in_distance_units

_BLOCK_TRIALS = 11_000  # a block's arrays stay in the processor's cache
_LOG_TAU = np.log(TAU)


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
        self._form = form
        self._model, self._displays, self._cells = model, displays, cells
        spans = self._search.spans()
        self._trials = len(rt)
        self._blocks: list[tuple[Ints, TrialBlock]] = []
        self._late, self._censored = np.flatnonzero(late), None
        self._late_counts = np.ones(len(self._late))
        if deadline and late.any():
            own = replace(cells, of_trial=cells.of_trial[late])
            lapses = spans.take(late).contaminants_after(deadline)
            self._censored = Censored(model, displays.take(late), own, deadline, lapses, form)
        answered = np.flatnonzero(~late)
        if len(answered):
            own = replace(cells, of_trial=cells.of_trial[answered])
            self._strata = strata = Strata(displays.set_size[answered], own)
            order, stratum = (
                answered[strata.order],
                np.arange(len(strata.cell)).repeat(strata.trials.astype(np.intp)),
            )
            for some in np.array_split(np.arange(len(order)), -(-len(order) // _BLOCK_TRIALS)):
                rows = order[some]
                observed = displays.take(rows), error[rows], rt[rows], spans.take(rows)
                block = TrialBlock(*observed, stratum[some], model.uses_distances)
                self._blocks.append((rows, block))
        self._answered = answered

    def weigh(self, counts: Floats) -> None:
        self._late_counts = counts[self._late]
        for rows, block in self._blocks:
            block.counts = counts[rows]
        if self._blocks:
            self._strata.weigh(counts[self._answered])

    def starts(self) -> list[dict[str, Floats | float]]:
        starts = self._search.starts(self._model.starts)
        return in_distance_units(self._model, starts, self._displays, self._cells)

    def restarts(self, best: Floats) -> list[Floats]:
        return self._search.restarts(best)

    def pointwise(self, values: Floats) -> Floats:
        return self._per_trial(values, lambda state: state.log_density() - _LOG_TAU, 0)

    def outliers(self, values: Floats) -> Floats:
        return self._per_trial(values, lambda state: 1 - state.genuine / state.density, 1)

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        totals = np.zeros((len(values) + 1, values.shape[1]))
        if self._blocks:
            totals += self._of_answered(values)
        if self._censored:
            loglik, _, derivatives = self._censored.evaluate(values, with_gradient=True)
            counted = np.vstack([derivatives, loglik]) * self._late_counts
            np.add.at(totals.T, self._cells.of_trial[self._late], counted.T)
        return totals[-1], totals[:-1]

    def _terms(self, values: Floats) -> Terms:
        return Terms(self._model, self._cells, self._strata, values, self._form)

    def _of_answered(self, values: Floats) -> Floats:
        """The gradient of each cell, a row per parameter, and below it the log-likelihood."""
        terms, strata = self._terms(values), self._strata
        found = [Evaluation(block, terms).sums() for _, block in self._blocks]
        sums = np.zeros((len(found[0]), len(strata.cell)))
        for (_, block), own in zip(self._blocks, found, strict=True):
            sums[:, block.strata] += [*own.values()]
        derivatives = terms.derivatives(dict(zip(found[0], sums, strict=True)))
        rows = np.empty((len(values) + 1, len(strata.cell)))
        for row, name in enumerate((*self._model.names, "loglik")):
            rows[row] = derivatives.get(name, 0.0)
        rows[-1] -= _LOG_TAU * strata.trials
        return strata.by_cell(rows)

    @np.errstate(all="ignore")
    def _per_trial(self, values: Floats, read: Callable[[Evaluation], Floats], part: int) -> Floats:
        """`part` is where the same quantity stands in the evaluation of censored trials."""
        found = np.empty(self._trials)
        if self._censored:
            found[self._late] = self._censored.evaluate(values, with_gradient=False)[part]
        if self._blocks:
            terms = self._terms(values)
            for rows, block in self._blocks:
                found[rows] = read(Evaluation(block, terms, with_sums=False))
        return found
