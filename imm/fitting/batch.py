"""Many fits of one design, evaluated in the same numpy calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats, Ints
from imm.data.trials import Trials
from imm.design.cell_design import Design
from imm.models.contaminants import Spans
from imm.models.likelihood import CellIndex
from imm.models.observations import Displays, Responses
from imm.models.wheel import likelihood_on_wheel


@dataclass(frozen=True)
class Groups:
    """The trials of groups that share a design, one group after another."""

    design: Design
    displays: Displays
    responses: Responses
    cell: Ints  # of each trial
    sizes: Ints  # of each group
    spans: Spans | None = None  # for trials that are only some of their group's

    @classmethod
    def one(cls, design: Design, trials: Trials) -> "Groups":
        """The trials from which the design was made."""
        sizes = np.array([len(trials)])
        return cls(design, trials.displays, trials.responses, design.of_trial, sizes)

    def take(self, which: Ints | Sequence[int]) -> "Groups":
        """These groups, each as often as it is named."""
        sizes = self.sizes[which]
        rows = np.arange(sizes.sum()) + np.repeat(
            self.sizes.cumsum()[which] - sizes.cumsum(), sizes
        )
        displays, responses = self.displays.take(rows), self.responses.take(rows)
        spans = self.spans and self.spans.take(rows)
        return Groups(self.design, displays, responses, self.cell[rows], sizes, spans)

    def some_trials(self, rows: Ints) -> "Groups":
        """Of a single group. Each trial has the likelihood that it has among them all."""
        timed = self.design.model.uses_times
        spans = Spans.of(self.responses.durations).take(rows) if timed else None
        observed = self.displays.take(rows), self.responses.take(rows)
        return Groups(self.design, *observed, self.cell[rows], np.array([len(rows)]), spans)


class Batch:
    """A likelihood of link-scale predictors, shaped (group, free parameter, cell)."""

    def __init__(self, groups: Groups) -> None:
        self.design = design = groups.design
        self.responses, self._count = groups.responses, len(groups.sizes)
        members = np.arange(self._count)
        cells = CellIndex(
            of_trial=members.repeat(groups.sizes) * design.count + groups.cell,
            count=self._count * design.count,
            group=members.repeat(design.count),
            free=frozenset(design.matrices),
            outlier_density=design.settings.outlier_density,
            spans=groups.spans,
        )
        self.likelihood = likelihood_on_wheel(
            design.model, groups.displays, groups.responses, cells
        )

    def __call__(self, predictors: Floats) -> tuple[Floats, Floats]:
        """Each group's log-likelihood, and its gradient."""
        loglik, gradient = self.by_cell(predictors)
        return loglik.sum(axis=1), gradient

    @np.errstate(all="ignore")
    def by_cell(self, predictors: Floats) -> tuple[Floats, Floats]:
        values = self.design.links.values(predictors)
        loglik, gradient = self.likelihood(self.flat(values))
        by_predictor = self.design.links.pull_back(values, self.stacked(gradient))
        return loglik.reshape(self._count, -1), by_predictor

    def flat(self, values: Floats) -> Floats:
        """(group, parameter, cell) as the model's likelihood takes it."""
        return values.swapaxes(0, 1).reshape(values.shape[1], -1)

    def stacked(self, values: Floats) -> Floats:
        return values.reshape(len(values), self._count, -1).swapaxes(0, 1)

    def starts(self) -> Floats:
        """Predictors to search from: (start, group, free parameter, cell)."""
        parameters, shape = self.design.model.parameters, self._count * self.design.count
        tables = [
            np.array([np.broadcast_to(start.get(p.name, p.start), shape) for p in parameters])
            for start in self.likelihood.starts()
        ]
        return self.design.links.predictors(np.array([self.stacked(table) for table in tables]))
