"""The model's likelihood for any number of chains."""

import numpy as np

from imm.arrays import Floats
from imm.fitting.batch import Batch, Groups
from imm.fitting.bayes.hmc import CHAINS

_MOST_STACKED = 32_000  # trials; beyond this, the saving in calls is lost in the processor's cache


class ChainLikelihood:
    """Predictors are (chain, parameter, cell)."""

    def __init__(self, group: Groups, counts: Floats | None = None) -> None:
        self._group, self._counts, self.trials = group, counts, len(group.cell)
        self._batches: dict[int, Batch] = {}
        self.one = self._batch(1)

    def weighted(self, counts: Floats) -> "ChainLikelihood":
        """With each trial counted so many times. Those that do not count cost nothing."""
        rows = np.flatnonzero(counts)
        return ChainLikelihood(self._group.some_trials(rows), counts[rows])

    def _batch(self, copies: int) -> Batch:
        if copies not in self._batches:
            self._batches[copies] = batch = Batch(self._group.take([0] * copies))
            if self._counts is not None:
                batch.likelihood.weigh(np.tile(self._counts, copies))
        return self._batches[copies]

    def _portions(self, predictors: Floats) -> tuple[Batch, list[Floats]]:
        """Batches hold a power of `CHAINS` copies of the trials, so that few are ever prepared."""
        copies, count = 1, len(predictors)
        while count % (copies * CHAINS) == 0 and self.trials * copies * CHAINS <= _MOST_STACKED:
            copies *= CHAINS
        return self._batch(copies), [predictors[i : i + copies] for i in range(0, count, copies)]

    def __call__(self, predictors: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood as (chain, cell), and its gradient."""
        batch, portions = self._portions(predictors)
        logliks, gradients = zip(*map(batch.by_cell, portions), strict=True)
        return np.concatenate(logliks), np.concatenate(gradients)

    @np.errstate(all="ignore")
    def pointwise(self, predictors: Floats) -> Floats:
        """The log-likelihood as (chain, trial)."""
        batch, portions = self._portions(self.one.design.links.values(predictors))
        found = [batch.likelihood.pointwise(batch.flat(values)) for values in portions]
        return np.concatenate(found).reshape(len(predictors), -1)
