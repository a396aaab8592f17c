"""Draw until every coefficient has converged, or until the cap."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from imm.circular import Floats
from imm.fitting.bayes.coordinates import Point
from imm.fitting.bayes.diagnostics import describe
from imm.fitting.bayes.hmc import Ticks
from imm.fitting.bayes.posterior import TARGET_ESS, Coefficient, Stored

FIRST_CHECK = 500  # draws a chain
_SLOW_ESS = 100  # at the first check


class Chains(Protocol):
    """Markov chains whose stationary distribution is the posterior."""

    warmup: int

    @property
    def iterations(self) -> int: ...
    def warm_up(self) -> Ticks[None]: ...
    def draw(self) -> Ticks[tuple[Point, int]]: ...
    def take_more_care(self) -> Ticks[bool]: ...
    def go_further(self) -> None: ...


class Sampler:
    """A run. Its draws so far can be read at any tick."""

    def __init__(self, chains: Chains, report: Callable[[Point], Floats], cap: int) -> None:
        self._chains, self._report, self._cap = chains, report, cap
        self._goal = min(FIRST_CHECK, cap)
        self._rows: list[Stored] = []
        self._fresh = 0
        self.warmup = chains.warmup
        self.divergences = 0
        self.summaries: list[Coefficient] = []

    @property
    def count(self) -> int:
        return len(self._rows)

    @property
    def iterations(self) -> tuple[int, int]:
        """How many transitions have been made, and how many are planned in all."""
        return self._chains.iterations, max(
            self.warmup, self._chains.iterations - self._fresh
        ) + self._goal

    def draws(self) -> Stored:
        return np.stack(self._rows, axis=1)

    def run(self) -> Ticks[None]:
        yield from self._chains.warm_up()
        while True:
            while self._fresh < self._goal:
                yield from self._draw()
            more = yield from self._shortfall()
            if not more:
                return
            self._goal = min(self._cap, int(self._goal * more))

    def summarise(self) -> Ticks[None]:
        self.summaries = []
        for column in np.moveaxis(self.draws(), 2, 0):
            self.summaries.append(describe(column))
            yield

    def _draw(self) -> Ticks[None]:
        point, divergences = yield from self._chains.draw()
        if divergences and (yield from self._chains.take_more_care()):
            # The draws so far become warm-up, once there are new ones to replace them.
            self._fresh = 0
            return
        if not self._fresh:
            self._rows, self.warmup = [], self._chains.iterations - 1
        self._rows.append(self._report(point).astype(np.float32))
        self._fresh += 1
        self.divergences += divergences

    def _shortfall(self) -> Ticks[float]:
        """By what factor to lengthen the run; 0 when it is over."""
        yield from self.summarise()
        if self._goal >= self._cap or all(each.converged for each in self.summaries):
            return 0
        least = min(each.ess for each in self.summaries)
        if least < _SLOW_ESS * self._goal / FIRST_CHECK:
            self._chains.go_further()
        return float(np.clip(1.1 * TARGET_ESS / max(least, 1), 1.4, 3))
