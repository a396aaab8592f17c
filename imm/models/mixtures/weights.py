"""The weights of a von Mises mixture, in the form that all such models share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from imm.arrays import Floats
from imm.models.model import GUESS, TARGET, Components, Model
from imm.models.observations import Displays

Arrays: TypeAlias = Mapping[str, Floats]
Term: TypeAlias = Floats | float


@dataclass(kw_only=True, slots=True)
class Weights:
    """Weights need not add up to 1. A non-target's is `non_target + cued * exp(-decay * d)`.

    The same fields carry the log-likelihood's gradient with respect to these terms.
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


class WeightedModel(Model):
    """A model that picks an item or a guess by weight. A subclass gives the weights."""

    mixes = True
    starts: tuple[Mapping[str, float], ...] = ({},)

    @abstractmethod
    def mix(self, v: Arrays, n: Floats) -> Weights:
        """The weights at set size n."""

    @abstractmethod
    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        """The chain rule for `mix`: the gradient for each parameter that it reads."""

    def swaps(self, v: Arrays) -> bool:
        """Whether a non-target is ever picked."""
        return self.uses_colours
