"""Draw until every coefficient has converged, or until the cap."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from imm.arrays import Floats, Stored
from imm.design.bayesian.predictors import Point
from imm.fitting.bayes.diagnostics import describe
from imm.progress import Ticks
from imm.results.posterior import TARGET_ESS, Coefficient

LEAST_DRAWS = 500  # of each chain
_SLOW = 0.1  # effective draws for each iteration of all the chains


class Chains(Protocol):
    """Markov chains whose stationary distribution is the posterior."""

    warmup: int

    @property
    def iterations(self) -> int: ...
    def warm_up(self) -> Ticks[None]: ...
    def draw(self) -> Ticks[tuple[Point, int]]: ...
    def take_more_care(self) -> Ticks[bool]: ...
    def go_further(self) -> None: ...


@dataclass(frozen=True)
class Sample:
    draws: Stored  # chain, draw, coefficient
    summaries: list[Coefficient]
    divergences: int
    warmup: int


class Sampler:
    """A run. Its draws so far can be read at any tick."""

    def __init__(
        self, chains: Chains, report: Callable[[Point], Floats], cap: int, least: int = LEAST_DRAWS
    ) -> None:
        self._chains, self._report, self._cap = chains, report, cap
        self._goal = min(least, cap)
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
            sample = yield from self.so_far()
            if self._goal >= self._cap or all(each.converged for each in sample.summaries):
                return sample
            least = min(each.ess for each in sample.summaries)
            if least < _SLOW * self._goal:
                self._chains.go_further()
            longer = np.clip(1.1 * TARGET_ESS / max(least, 1), 1.5, 3)
            self._goal = min(self._cap, math.ceil(self._goal * longer / 50) * 50)

    def so_far(self) -> Ticks[Sample]:
        sample = Sample(np.stack(self._rows, axis=1), [], self._divergences, self._warmup)
        for column in np.moveaxis(sample.draws, 2, 0):
            sample.summaries.append(describe(column))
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
