"""The weights of a von Mises mixture, in the form that all such models share."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from imm.circular import Floats
from imm.models.model import GUESS, TARGET, Components
from imm.models.observations import Displays

Term: TypeAlias = Floats | float


@dataclass(kw_only=True, slots=True)
class Mix:
    """Weights need not add up to 1. A non-target's is `non_target + cued * exp(-decay * d)`.

    The same fields carry the log-likelihood's slopes with respect to these terms.
    """

    kappa: Term
    target: Term
    guess: Term
    non_target: Term = 0.0
    cued: Term = 0.0
    decay: Term = 0.0
    second: Term = 0.0  # the weight of another peak on the target
    second_kappa: Term = 0.0

    def components(self, displays: Displays, bias: Term, swaps: bool, second: bool) -> Components:
        """Columns: the target, its second peak if any, the non-targets if any, and guessing."""
        others = displays.colours.shape[1] if swaps else 0
        items = np.array([TARGET] * (1 + second) + [*range(1, others + 1), GUESS])
        # Components run down the rows here, so that per-trial terms broadcast as they are.
        weights, centres, kappas = np.zeros((3, len(items), len(displays)))
        weights[0], weights[-1], kappas[:-1] = self.target, self.guess, self.kappa
        if second:
            weights[1], kappas[1] = self.second, self.second_kappa
        if others:
            shown = np.arange(1, others + 1)[:, None] < displays.set_size
            weight = self.non_target
            if displays.distances is not None:
                weight = weight + self.cued * np.exp(-self.decay * displays.distances.T)
            weights[-1 - others : -1] = np.where(shown, weight, 0)
            centres[-1 - others : -1] = np.where(shown, displays.colours.T, 0)
        centres[:-1] += bias
        weights /= weights.sum(axis=0)
        return Components(weights.T, centres.T, kappas.T, items)
