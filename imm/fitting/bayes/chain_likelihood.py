"""The model's likelihood for any number of chains."""

import numpy as np

from imm.arrays import Floats
from imm.fitting.batch import Batch, Groups
from imm.fitting.bayes.hmc import CHAINS

_MOST_TRIALS_STACKED = 8_000  # beyond this, the saving in calls is lost in the processor's cache


class ChainLikelihood:
    """Predictors are (chain, parameter, cell)."""

    def __init__(self, group: Groups, counts: Floats | None = None) -> None:
        self._group, self.one = group, Batch(group)
        stack = len(group.cell) <= _MOST_TRIALS_STACKED
        self._all = Batch(group.take([0] * CHAINS)) if stack else None
        if counts is not None:
            self.one.likelihood.weigh(counts)
            if self._all:
                self._all.likelihood.weigh(np.tile(counts, CHAINS))

    def weighted(self, counts: Floats) -> "ChainLikelihood":
        """With each trial counted so many times. Those that do not count cost nothing."""
        rows = np.flatnonzero(counts)
        return ChainLikelihood(self._group.some_trials(rows), counts[rows])

    def __call__(self, predictors: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood as (chain, cell), and its gradient."""
        if len(predictors) == CHAINS and self._all:
            return self._all.by_cell(predictors)
        parts = (self.one.by_cell(each[None]) for each in predictors)
        logliks, gradients = zip(*parts, strict=True)
        return np.concatenate(logliks), np.concatenate(gradients)

    @np.errstate(all="ignore")
    def pointwise(self, predictors: Floats) -> Floats:
        """The log-likelihood as (chain, trial)."""
        values = self.one.design.links.values(predictors)
        if len(predictors) == CHAINS and self._all:
            return self._all.likelihood.pointwise(self._all.flat(values)).reshape(CHAINS, -1)
        return np.array([self.one.likelihood.pointwise(each) for each in values])
