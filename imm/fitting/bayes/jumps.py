"""Transitions that jump across a small posterior in one step, where its density is cheap.

Each tries several independent values from a multivariate t and picks one by its weight, density
over proposal (multiple-try Metropolis; Liu, Liang & Wong 2000). No try depends on where the chains
are, so a thousand are evaluated in one call, and a transition costs less than one gradient.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import softmax

from imm.arrays import Flags, Floats, Ints
from imm.fitting.bayes.hmc import CHAINS, LogDensity
from imm.progress import Ticks

_DF = 5
_AT_ONCE = 1_024  # tries
_LEAST_EFFICIENCY = 0.3  # effective tries for each one made
_TRIES = 8  # of each chain in a transition


class Jumps:
    """Each independent part jumps by itself. `part` is that of each coordinate."""

    def __init__(
        self, density: LogDensity, visited: Floats, part: Ints, rng: np.random.Generator
    ) -> None:
        """The proposal starts from the `visited` positions (iteration, chain, coordinate)."""
        self._density, self._part, self._rng = density, part, rng
        self._members = np.eye(part.max() + 1)[part]
        draws = visited.reshape(-1, len(part))
        self._shape(draws, np.full((len(draws), part.max() + 1), 1 / len(draws)))
        tries, logs = self._tries(_AT_ONCE)
        self._shape(tries, softmax(logs, axis=0))
        shares = softmax(self._tries(_AT_ONCE)[1], axis=0)
        effective = 1 / np.square(shares).sum(axis=0).max()
        self.are_efficient = bool(effective > _LEAST_EFFICIENCY * _AT_ONCE)
        self.position = visited[-1]
        self._log_weight = self._log_weights(self.position)
        self._coming = self._candidates()
        self.divergent: Flags = np.zeros(len(self.position), dtype=bool)

    def _shape(self, draws: Floats, shares: Floats) -> None:
        """`shares` are (draw, part). The ridge keeps a few heavy ones from flattening a part."""
        each = shares[:, self._part]
        self._mean = (each * draws).sum(axis=0)
        apart = (draws - self._mean) * np.sqrt(each)
        covariance = apart.T @ apart * (self._members @ self._members.T)
        self._root = np.linalg.cholesky(covariance + 1e-4 * np.eye(len(covariance)))
        self._whiten = np.linalg.inv(self._root)

    def _tries(self, count: int) -> tuple[Floats, Floats]:
        divisors = np.sqrt(self._rng.chisquare(_DF, (count, self._members.shape[1])) / _DF)
        t = self._rng.standard_normal((count, len(self._part))) / divisors[:, self._part]
        tries = self._mean + t @ self._root.T
        return tries, self._log_weights(tries)

    @np.errstate(all="ignore")
    def _log_weights(self, positions: Floats) -> Floats:
        squares = np.square((positions - self._mean) @ self._whiten.T) @ self._members
        proposal = -(_DF + self._members.sum(axis=0)) / 2 * np.log1p(squares / _DF)
        logs = self._density(positions)[0] - proposal
        return np.where(np.isfinite(logs), logs, -1e300)

    def _candidates(self) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Each transition's pick, its log weight, and the log of the other tries' total."""
        shape = _TRIES, _AT_ONCE // (_TRIES * CHAINS), CHAINS, -1
        while True:
            tries, logs = (each.reshape(shape) for each in self._tries(_AT_ONCE))
            pick = (logs + self._rng.gumbel(size=logs.shape)).argmax(axis=0)[None]
            picked = np.take_along_axis(logs, pick, axis=0)[0]
            np.put_along_axis(logs, pick, -np.inf, axis=0)
            positions = np.take_along_axis(tries, pick[..., self._part], axis=0)[0]
            yield from zip(positions, picked, np.logaddexp.reduce(logs), strict=True)

    @property
    def state(self) -> tuple[Floats, ...]:
        return self.position, self._log_weight

    def keep(self, parts: Flags, otherwise: tuple[Floats, ...]) -> None:
        """These (chain, part) stay where they are, and the others go back to an earlier state."""
        self.position = np.where(parts.take(self._part, axis=1), self.position, otherwise[0])
        self._log_weight = np.where(parts, self._log_weight, otherwise[1])

    def advance(self) -> Ticks[None]:
        before, (position, picked, others) = self.state, next(self._coming)
        gain = np.logaddexp(others, picked) - np.logaddexp(others, self._log_weight)
        self.position, self._log_weight = position, picked
        self.keep(gain > -self._rng.standard_exponential(gain.shape), before)
        yield
