"""Draw until every coefficient has converged, or until the cap."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imm.arrays import Floats, Stored
from imm.design.bayesian.predictors import Point
from imm.fitting.bayes.diagnostics import describe
from imm.fitting.bayes.joint import CellLikelihood
from imm.fitting.bayes.loo_sums import LooSums
from imm.progress import Ticks
from imm.results.posterior import TARGET_ESS, Coefficient

LEAST_DRAWS = 500  # of each chain
_SLOW = 0.1  # effective draws for each iteration of all the chains


class Chains(ABC):
    """Markov chains whose stationary distribution is the posterior."""

    warmup: int
    iterations = 0  # warm-up and draws so far
    sums: LooSums | None = None  # if the draws' pointwise log-likelihoods come for free

    @abstractmethod
    def warm_up(self) -> Ticks[None]: ...
    @abstractmethod
    def draw(self) -> Ticks[tuple[Point, int]]: ...
    @abstractmethod
    def take_more_care(self) -> Ticks[bool]: ...
    @abstractmethod
    def go_further(self) -> None: ...

    def nearly_exact(self) -> tuple[CellLikelihood, float] | None:
        """A cheap likelihood and the SD of its error over the draws, if that is small."""
        return None


@dataclass(frozen=True)
class Sample:
    draws: Stored  # chain, draw, coefficient
    summaries: list[Coefficient]
    divergences: int
    warmup: int


class Sampler:
    """A run. Its draws so far can be read at any tick."""

    def __init__(
        self,
        chains: Chains,
        report: Callable[[Point], Floats],
        cap: int,
        least: int = LEAST_DRAWS,
        population: int = 0,
    ) -> None:
        self._chains, self._report, self._cap = chains, report, cap
        self._goal, self._population = min(least, cap), population
        self._rows: list[Stored] = []
        self._fresh = 0  # rows drawn since the last tuning
        self._warmup = self._divergences = 0

    @property
    def count(self) -> int:
        return len(self._rows)

    @property
    def iterations(self) -> tuple[int, int]:
        """How many transitions have been made, and how many are planned in all."""
        done = self._chains.iterations
        return done, max(self._chains.warmup, done - self._fresh) + self._goal

    def run(self) -> Ticks[Sample]:
        yield from self._chains.warm_up()
        while True:
            while self._fresh < self._goal:
                yield from self._draw()
            sample = yield from self.so_far(until_failure=self._goal < self._cap)
            if self._goal >= self._cap or all(each.converged for each in sample.summaries):
                return sample
            least = min(each.ess for each in sample.summaries)
            if least < _SLOW * self._goal:
                self._chains.go_further()
            longer = np.clip(1.1 * TARGET_ESS / max(least, 1), 1.25, 3)
            self._goal = min(self._cap, math.ceil(self._goal * longer / 50) * 50)

    def so_far(self, until_failure: bool = False) -> Ticks[Sample]:
        sample = Sample(np.stack(self._rows, axis=1), [], self._divergences, self._warmup)
        for column in np.moveaxis(sample.draws, 2, 0):
            sample.summaries.append(describe(column))
            # The population comes first, and has the slowest coefficients.
            enough = until_failure and len(sample.summaries) >= self._population
            if enough and not all(each.converged for each in sample.summaries):
                break
            yield
        return sample

    def _draw(self) -> Ticks[None]:
        point, divergences = yield from self._chains.draw()
        if divergences and (yield from self._chains.take_more_care()):
            # The draws so far become warm-up, once there are new ones to replace them.
            self._fresh = 0
            return
        if not self._fresh:
            self._rows, self._warmup = [], self._chains.iterations - 1
        self._rows.append(self._report(point).astype(np.float32))
        self._fresh += 1
        self._divergences += divergences
