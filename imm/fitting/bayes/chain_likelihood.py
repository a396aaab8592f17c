"""The model's likelihood for any number of chains."""

import numpy as np

from imm.arrays import Floats
from imm.data.trials import Trials
from imm.design.bayesian.regression import Regression
from imm.fitting.batch import Batch, Groups
from imm.fitting.bayes.warmup import CHAINS

_MOST_TRIALS_STACKED = 8_000  # beyond this, the saving in calls is lost in the processor's cache


class ChainLikelihood:
    """Predictors are (chain, parameter, cell)."""

    def __init__(self, regression: Regression, trials: Trials) -> None:
        groups = Groups.one(regression.design, trials)
        self.one = Batch(groups)
        stack = len(trials) <= _MOST_TRIALS_STACKED
        self._all = Batch(groups.take([0] * CHAINS)) if stack else None

    def __call__(self, predictors: Floats) -> tuple[Floats, Floats]:
        loglik, gradient = self.by_cell(predictors)
        return loglik.sum(axis=1), gradient

    def by_cell(self, predictors: Floats) -> tuple[Floats, Floats]:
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
