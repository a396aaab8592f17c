"""Chains that move on a surrogate likelihood, and accept each move by the exact one.

Transitions that are reversible for the surrogate's posterior make a proposal, which is accepted
with probability min(1, exp(e' - e)), where e is the exact log-likelihood less the surrogate (the
surrogate transition method of Liu 2001). So the draws are exact however poor the surrogate is, at
one pass over the trials each. If it is too poor to be quick, exact gradients take over.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.spread import Spread
from imm.fitting.bayes.chain_likelihood import ChainLikelihood
from imm.fitting.bayes.joint import CellLikelihood, Joint
from imm.fitting.bayes.loo_sums import LooSums
from imm.fitting.bayes.surrogate import Surrogate, fit_surrogate, term_count
from imm.fitting.bayes.warmup import HmcChains
from imm.progress import Ticks

_FEWEST_TRIALS = 30  # a cell, on average
_MOST_TERMS = 220
_FIRST_DRAWS = 120
_TESTS = 4  # iterations at which a surrogate's error is measured
_GOOD, _USABLE = 0.15, 0.7  # SDs of that error
_LONGEST_WAIT = 25  # refusals in a row, after which a chain counts as stuck
_SAME_MODE = 0.5  # on the link scale


def can_steer(likelihood: ChainLikelihood) -> bool:
    design = likelihood.one.design
    few_terms = term_count(len(design.matrices), 3) <= _MOST_TERMS
    return few_terms and len(design.of_trial) >= _FEWEST_TRIALS * design.count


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
        self._exact, self._degree, self._given_up = exact, 3, False
        self._surrogate: Surrogate | None = None
        self._errors: list[Floats] = []  # at each draw

    def warm_up(self) -> Ticks[None]:
        try:
            yield from super().warm_up()
        except _PoorSurrogateError:
            yield from self._start_again()

    def _start_again(self) -> Ticks[None]:
        """With exact gradients, and with nothing that was tuned to the surrogate."""
        self._given_up, self._caution, self._surrogate, self.sums = True, 0, None, None
        self._joint = replace(self._joint, likelihood=self._exact)
        self._spread.unit = np.ones(self._spread.effects)
        yield from super().warm_up()

    def _begin(self, modes: Sequence[Point], scale: Floats) -> Ticks[None]:
        apart = np.ptp([self._predictors(mode) for mode in modes], axis=0).max()
        if apart < _SAME_MODE and not self._given_up:
            noise = self._rng.standard_normal((_FIRST_DRAWS, len(scale))) * scale
            yield from self._refit(np.split(self._coordinates.position(modes[0]) + noise, 10))

    def _settled(self, positions: Floats) -> Ticks[None]:
        """Fit the surrogate where the chains are, at higher degrees until it is good."""
        if self._surrogate is None:
            return
        variables = len(self._exact.one.design.matrices)
        degrees = [d for d in range(self._degree, 7) if term_count(variables, d) <= _MOST_TERMS]
        tests = [self._predictors(self._coordinates.point(p)) for p in positions[::-5][:_TESTS]]
        exact = np.concatenate([self._exact.pointwise(each).sum(axis=1) for each in tests])
        for degree in [None, *degrees[:1], *degrees[2::2], *degrees[-1:] * (len(degrees) % 2 == 0)]:
            if degree:
                self._degree = degree
                yield from self._refit(list(positions))
            error = np.std(exact - np.concatenate([self._surrogate(each)[0] for each in tests]))
            if error < _GOOD:
                return
        if not error < _USABLE:
            raise _PoorSurrogateError

    def _refit(self, positions: Sequence[Floats]) -> Ticks[None]:
        draws = np.concatenate([self._predictors(self._coordinates.point(p)) for p in positions])
        found = yield from fit_surrogate(self._exact.by_cell, draws, self._degree, self._rng)
        if found is None:
            raise _PoorSurrogateError
        self._surrogate, self._joint = found, replace(self._joint, likelihood=found)
        self._use(self._quadratic)
        if hasattr(self, "_hmc"):
            self._hmc.place(self._coordinates, self._hmc.position)

    def _predictors(self, point: Point) -> Floats:
        return self._joint.predictors(point.coefficients, point.effects)

    def _measure(self, surrogate: Surrogate) -> tuple[Point, Floats, Floats]:
        """Where the chains are, each trial's log-likelihood there, and the surrogate's error."""
        point = self._coordinates.point(self._hmc.position)
        predictors = self._predictors(point)
        pointwise = self._exact.pointwise(predictors)
        return point, pointwise, pointwise.sum(axis=1) - surrogate(predictors)[0]

    def draw(self) -> Ticks[tuple[Point, int]]:
        surrogate, hmc = self._surrogate, self._hmc
        if surrogate is None:
            return (yield from super().draw())
        if self.sums is None:
            self._point, self._pointwise, error = self._measure(surrogate)
            self._errors, self._waits = [error], np.zeros(len(error))
            self.sums = LooSums(self._pointwise[0])
        before, divergences = hmc.state, 0
        self.iterations += 1
        # Where a pass over the trials costs several transitions, two of them pay.
        for _ in range(1 + (self._pointwise.shape[1] > 100 * self._coordinates.size)):
            yield from hmc.advance()
            divergences += int(hmc.divergent.any())
        point, pointwise, error = self._measure(surrogate)
        kept = error - self._errors[-1] > np.log(self._rng.random(len(error)))
        if not kept.all():
            hmc.go_back(before, ~kept)
            for new, old in zip(vars(point).values(), vars(self._point).values(), strict=True):
                new[~kept] = old[~kept]
            pointwise[~kept], error[~kept] = self._pointwise[~kept], self._errors[-1][~kept]
        self._point, self._pointwise, self._waits = point, pointwise, (self._waits + 1) * ~kept
        self._errors.append(error)
        self.sums.add(pointwise)
        return point, divergences or int(self._is_stuck())

    def _is_stuck(self) -> bool:
        return self._surrogate is not None and bool(self._waits.max() > _LONGEST_WAIT)

    def take_more_care(self) -> Ticks[bool]:
        if self._is_stuck():
            yield from self._start_again()
            return True
        if restarted := (yield from super().take_more_care()):
            self.sums = None
        return restarted

    def nearly_exact(self) -> tuple[CellLikelihood, float] | None:
        if self._surrogate is None or not (error := float(np.std(self._errors))) < 2 * _GOOD:
            return None
        surrogate, shift = self._surrogate, float(np.mean(self._errors))

        def likelihood(predictors: Floats) -> tuple[Floats, Floats]:
            loglik, gradient = surrogate(predictors)
            return loglik + shift, gradient

        return likelihood, error
