"""Running sums over draws, from which most trials' leave-one-out densities follow."""

import numpy as np

from imm.arrays import Floats

LOO_DRAWS = 1_000


class LooSums:
    """A draw's weight for a trial is 1 over its likelihood, here relative to `reference`."""

    def __init__(self, reference: Floats) -> None:
        self.reference, self.draws = reference.copy(), 0
        self.weights, self.likelihoods, self.largest = np.zeros((3, len(reference)))

    @np.errstate(all="ignore")
    def add(self, pointwise: Floats) -> None:
        """The log-likelihoods of some draws, as (draw, trial)."""
        if self.draws < LOO_DRAWS:
            weights = np.exp(self.reference - pointwise)
            self.draws += len(weights)
            self.weights += weights.sum(axis=0)
            self.likelihoods += (1 / weights).sum(axis=0)
            np.maximum(self.largest, weights.max(axis=0), out=self.largest)
