"""Which prepared trials serve the searches that are still running.

Preparing costs several evaluations. So searches take turns on trials that are prepared already,
and finished searches ride along until they waste too much.
"""

from functools import cached_property

import numpy as np

from imm.arrays import Floats, Ints
from imm.fitting.batch import Batch, Groups

_WORTH_A_CALL = 16_000  # trials, beside which a call's own cost is small
_FULL = 1.15  # turns that cost more than this, over what is needed, are not begun


class Copies:
    """All of a space's groups, `count` times over. `idle` are predictors for unused places."""

    def __init__(self, groups: Groups, once: Batch, idle: Floats) -> None:
        self.groups, self.once, self._idle = groups, once, idle
        self.count = max(_WORTH_A_CALL // int(groups.sizes.sum()), 1)
        self.trials = self.count * int(groups.sizes.sum())

    @cached_property
    def _batch(self) -> Batch:
        every = np.tile(np.arange(len(self._idle)), self.count)
        return self.once if self.count == 1 else Batch(self.groups.take(every))

    def turns(self, group: Ints) -> int:
        return -(-int(np.bincount(group).max()) // self.count)

    def __call__(self, predictors: Floats, group: Ints) -> tuple[Floats, Floats]:
        order, copy = np.argsort(group, kind="stable"), np.empty_like(group)
        copy[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
        turns, place = self.turns(group), copy * len(self._idle) + group
        filled = np.tile(self._idle, (turns * self.count, 1, 1))
        filled[place] = predictors
        logliks, gradients = zip(*map(self._batch, np.split(filled, turns)), strict=True)
        return np.concatenate(logliks)[place], np.concatenate(gradients)[place]


class Evaluator:
    """Search i fits group `group[i]`. Once a search has been left out, it cannot come back."""

    def __init__(self, copies: Copies, group: Ints) -> None:
        self._copies, self._group = copies, group
        self._prepared: Ints | None = None
        self._slack = _FULL
        self._batch, self._last = copies.once, np.zeros(0)

    def __call__(self, predictors: Floats, running: Ints) -> tuple[Floats, Floats]:
        """Each running search's log-likelihood, and its gradient in the predictors."""
        copies, group, slack = self._copies, self._group[running], self._slack
        self._slack = copies.groups.design.model.prepares_again
        if self._prepared is None:
            if copies.turns(group) * copies.trials < slack * copies.groups.sizes[group].sum():
                return copies(predictors, group)
        elif slack * len(running) > len(self._prepared):
            places = np.searchsorted(self._prepared, running)
            self._last[places] = predictors
            loglik, gradient = self._batch(self._last)
            return loglik[places], gradient[places]
        whole = np.array_equal(group, np.arange(len(copies.groups.sizes)))
        self._batch = copies.once if whole else Batch(copies.groups.take(group))
        self._prepared, self._last = running, predictors
        return self._batch(predictors)
