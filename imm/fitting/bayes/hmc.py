"""Hamiltonian Monte Carlo (Neal 2011), with all chains advanced by the same numpy calls.

The chains, and the independent parts of each, share a trajectory's number of steps and nothing
else. Generators here yield after every gradient, so that a caller can report progress however slow
a gradient is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from imm.arrays import Flags, Floats, Ints
from imm.progress import Ticks

# Positions (chain, coordinate) -> the log-density (chain, part), and its gradient.
LogDensity: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

CHAINS = 4
_DIVERGENT_ENERGY = 1000.0  # Stan's threshold
_MOST_STEPS = 128
_QUARTER_TURN = np.pi / 2  # takes a standard normal to an independent draw


@dataclass(frozen=True)
class Metric:
    """A square root of the inverse mass matrix: a matrix, or its diagonal."""

    root: Floats

    def velocity(self, momentum: Floats) -> Floats:
        return momentum @ self.root.T if self.root.ndim == 2 else momentum * self.root

    def force(self, gradient: Floats) -> Floats:
        return gradient @ self.root if self.root.ndim == 2 else gradient * self.root


def fit_metric(
    positions: Floats, gradients: Floats, scale: Floats, part: Ints, dense: bool
) -> tuple[Metric, Floats]:
    """The metric that balances the spread of draws against that of gradients, and the widest SD
    that it leaves in each part. It is exact for a normal target.

    Inputs are (draw, chain, coordinate), and `part` is that of each coordinate.
    """
    root, widths = np.zeros((len(scale),) * (1 + dense)), []
    for own in part == np.arange(part.max() + 1)[:, None]:
        x, g = (
            (each - each.mean(0)).reshape(-1, len(scale))[:, own]
            for each in (positions / scale, gradients * scale)
        )
        # A little of the old `scale` keeps a short or stuck window from giving a singular metric.
        if dense:
            wide, steep = ((each.T @ each + np.eye(x.shape[1])) / len(x) for each in (x, g))
            half = np.linalg.cholesky(wide)
            values, vectors = np.linalg.eigh(half.T @ steep @ half)
            root[np.ix_(own, own)] = scale[own, None] * half @ vectors * values**-0.25
            widths.append(values.max() ** 0.25)
        else:
            wide, steep = ((np.square(each).sum(0) + 1) / len(x) for each in (x, g))
            root[own] = scale[own] * (wide / steep) ** 0.25
            # Among many dimensions, the very widest is mostly noise.
            widths.append(np.quantile(wide * steep, 0.98) ** 0.25)
    return Metric(root), np.array(widths)


class Hmc:
    """The chains' current positions, and the tuning that moves them."""

    def __init__(
        self,
        density: LogDensity,
        position: Floats,
        part: Ints,
        metric: Metric,
        rng: np.random.Generator,
    ) -> None:
        """`part` is that of each coordinate."""
        self.place(density, position)
        self.metric, self._part, self._rng = metric, part, rng
        self._halves = np.eye(part.max() + 1)[part] / 2
        self.step = np.tile(np.bincount(part) ** -0.25, (len(position), 1))
        self.width = np.ones(part.max() + 1)
        self.divergent: Flags = np.zeros(len(position), dtype=bool)

    def place(self, density: LogDensity, position: Floats) -> None:
        """Carry on from here, perhaps in new coordinates."""
        self._density, self.position = density, position
        self._log_density, self.gradient = density(position)

    @property
    def state(self) -> tuple[Floats, ...]:
        return self.position, self.gradient, self._log_density

    def keep(self, parts: Flags, otherwise: tuple[Floats, ...]) -> None:
        """These (chain, part) stay where they are, and the others go back to an earlier state."""
        if not parts.all():
            coordinates = parts.take(self._part, axis=1)
            self.position = np.where(coordinates, self.position, otherwise[0])
            self.gradient = np.where(coordinates, self.gradient, otherwise[1])
            self._log_density = np.where(parts, self._log_density, otherwise[2])

    def advance(self, tuning: bool = False) -> Ticks[Floats]:
        """One transition of each chain. Returns the acceptance probabilities (chain, part)."""
        rng, metric, before = self._rng, self.metric, self.state
        needs = self.width / self.step.max(axis=0)
        # Random lengths avoid resonance, and random step sizes get a chain out of tight corners.
        need = needs.mean() if tuning else needs.max()
        count = min(int(_QUARTER_TURN * need * rng.uniform(0.6, 1.4) + rng.random()), _MOST_STEPS)
        step = self.step * rng.uniform(0.7, 1.2, self.step.shape)
        # A part that needs fewer steps takes shorter ones.
        step = (step if tuning else step * (needs / need)).take(self._part, axis=1)
        momentum = rng.standard_normal(self.position.shape)
        start = (momentum * momentum) @ self._halves - self._log_density
        position, gradient, kick = self.position, self.gradient, step / 2
        for _ in range(count or 1):
            with np.errstate(all="ignore"):
                momentum = momentum + kick * metric.force(gradient)
                position = position + step * metric.velocity(momentum)
                log_density, gradient = self._density(position)
            kick = step
            yield
        with np.errstate(all="ignore"):
            momentum = momentum + step / 2 * metric.force(gradient)
            error = (momentum * momentum) @ self._halves - log_density - start
            divergent = ~(error < _DIVERGENT_ENERGY) | np.isinf(error)
            chance = np.where(divergent, 0.0, np.exp(-np.maximum(error, 0)))
        self.position, self.gradient, self._log_density = position, gradient, log_density
        self.divergent = np.asarray(divergent.any(axis=1))
        self.keep(rng.random(chance.shape) < chance, before)
        return chance

    def tune(self, iterations: int, acceptance: float) -> Ticks[tuple[Floats, Floats]]:
        """Move while steering the step size. Returns the positions and gradients on the way."""
        positions, gradients, steps = [], [], []
        for iteration in range(iterations):
            chance = yield from self.advance(tuning=True)
            # Each chain has its own step meanwhile, so one that starts on a cliff can leave it.
            gain = 0.6 / (1 - acceptance) ** 0.5 / (iteration + 3) ** 0.6
            self.step = self.step * np.exp(gain * (chance - acceptance))
            positions.append(self.position)
            gradients.append(self.gradient)
            steps.append(self.step)
        self.step = np.full_like(self.step, np.median(steps[iterations // 2 :], axis=(0, 1)))
        return np.array(positions), np.array(gradients)
