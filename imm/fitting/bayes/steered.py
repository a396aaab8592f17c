"""Chains that move on a surrogate likelihood, and accept each move by the exact one.

Transitions that are reversible for the surrogate's posterior make a proposal, which is accepted
with probability min(1, exp(e' - e)), where e is the exact log-likelihood less the surrogate (the
surrogate transition method of Liu 2001). So the draws are exact however poor the surrogate is, at
one pass over the trials each. If none is good enough to be quick, exact gradients take over.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.spread import Spread
from imm.fitting.bayes.chain_likelihood import ChainLikelihood
from imm.fitting.bayes.hmc import CHAINS
from imm.fitting.bayes.joint import CellLikelihood, Joint
from imm.fitting.bayes.jumps import Jumps
from imm.fitting.bayes.loo_sums import LooSums
from imm.fitting.bayes.surrogates import Surrogates
from imm.fitting.bayes.warmup import HmcChains
from imm.progress import Ticks

_FIRST_DRAWS = 30  # of each chain
_NEARLY_EXACT = 0.3  # the SD of the whole error
_LONGEST_WAIT = 25  # refusals in a row, after which a chain counts as stuck
_MOST_CELLS_TO_JUMP = 16
_SAME_MODE = 0.5  # on the link scale


class _PoorSurrogateError(Exception):
    """Ends a warm-up whose surrogate cannot be mended."""


class SteeredChains(HmcChains):
    def __init__(
        self,
        exact: ChainLikelihood,
        joint: Joint,
        spread: Spread,
        starts: Sequence[Point],
        rng: np.random.Generator,
    ) -> None:
        super().__init__(joint, spread, starts, rng)
        self._exact, self._surrogates = exact, Surrogates(exact, self._parts, rng)
        self._of_trial = self._parts.of_cell[exact.one.design.of_trial]
        self._errors: list[Floats] = []  # (chain, part), at each draw
        self._one_mode = False
        self._jumps: Jumps | None = None

    def warm_up(self) -> Ticks[None]:
        try:
            yield from super().warm_up()
        except _PoorSurrogateError:
            yield from self._start_again()

    def _start_again(self) -> Ticks[None]:
        """With nothing that was tuned to the surrogate."""
        self._surrogates.give_up()
        self._caution, self.sums, self._jumps = 0, None, None
        self._joint = replace(self._joint, likelihood=self._exact)
        self._spread.unit = np.ones(self._spread.effects)
        yield from self.warm_up()

    def _begin(self, modes: Sequence[Point], scale: Floats) -> Ticks[None]:
        self._one_mode = np.ptp([self._predictors(m) for m in modes], axis=0).max() < _SAME_MODE
        if self._one_mode:
            noise = self._rng.standard_normal((_FIRST_DRAWS, CHAINS, len(scale))) * scale
            yield from self._refit(self._coordinates.position(modes[0]) + noise, rough=True)

    def _settled(self, positions: Floats) -> Ticks[None]:
        if self._one_mode:
            yield from self._refit(positions)
            self._hmc.place(self._density, self._hmc.position)

    def _tune_last(self, visited: Floats) -> Ticks[None]:
        is_small = not self._spread.effects and len(self._parts.of_cell) <= _MOST_CELLS_TO_JUMP
        if is_small and self._surrogates.current:
            jumps = Jumps(self._density, visited, self._parts.of_coordinate, self._rng)
            self._jumps = jumps if jumps.are_efficient else None
        if self._jumps is None:
            yield from super()._tune_last(visited)

    def _refit(self, positions: Floats, rough: bool = False) -> Ticks[None]:
        was_steered = self._surrogates.current is not None
        draws = np.array([self._predictors(self._coordinates.point(p)) for p in positions])
        yield from self._surrogates.fit(draws, rough)
        if was_steered and self._surrogates.current is None:
            raise _PoorSurrogateError
        self._joint = replace(self._joint, likelihood=self._surrogates.current or self._exact)
        self._use(self._quadratic)

    def _predictors(self, point: Point) -> Floats:
        return self._joint.predictors(point.coefficients, point.effects)

    def _measure(self, surrogate: CellLikelihood, position: Floats) -> tuple[Point, Floats, Floats]:
        """The point, each trial's log-likelihood there, and each part's error."""
        point = self._coordinates.point(position)
        predictors = self._predictors(point)
        pointwise, cheap = self._exact.pointwise(predictors), surrogate(predictors)[0]
        sums = [np.bincount(self._of_trial, row, self._parts.count) for row in pointwise]
        return point, pointwise, sums - self._parts.of_cells(cheap)

    def draw(self) -> Ticks[tuple[Point, int]]:
        surrogate, mover = self._surrogates.current, self._jumps or self._hmc
        if surrogate is None:
            return (yield from super().draw())
        if self.sums is None:
            self._point, self._pointwise, error = self._measure(surrogate, mover.position)
            self._errors, self._waits = [error], np.zeros(error.shape)
            self.sums = LooSums(self._pointwise[0])
        before, divergences = mover.state, 0
        self.iterations += 1
        # Where a pass over the trials costs many transitions, several of them pay.
        cost = self._coordinates.size + self._surrogates.trials
        for _ in range(int(min(max(math.log10(self._exact.trials / cost), 1), 4))):
            yield from mover.advance()
            divergences += int(mover.divergent.any())
        point, pointwise, error = self._measure(surrogate, mover.position)
        kept = error - self._errors[-1] > np.log(self._rng.random(error.shape))
        if not kept.all():
            mover.keep(kept, before)
            point = self._parts.chosen(point, self._point, kept)
            np.copyto(pointwise, self._pointwise, where=~kept.take(self._of_trial, axis=1))
            error = np.where(kept, error, self._errors[-1])
        self._point, self._pointwise, self._waits = point, pointwise, (self._waits + 1) * ~kept
        self._errors.append(error)
        self.sums.add(pointwise)
        return point, divergences or int(self._is_stuck())

    def _is_stuck(self) -> bool:
        return self._surrogates.current is not None and bool(self._waits.max() > _LONGEST_WAIT)

    def take_more_care(self) -> Ticks[bool]:
        if self._is_stuck():
            yield from self._start_again()
            return True
        if restarted := (yield from super().take_more_care()):
            self.sums = None
        return restarted

    def nearly_exact(self) -> tuple[CellLikelihood, float] | None:
        if (surrogate := self._surrogates.current) is None:
            return None
        errors = np.sum(self._errors, axis=2)
        if not errors.std() < _NEARLY_EXACT:
            return None

        def likelihood(predictors: Floats) -> tuple[Floats, Floats]:
            loglik, gradient = surrogate(predictors)
            return loglik + errors.mean() / loglik.shape[1], gradient

        return likelihood, float(errors.std())
