"""Hamiltonian Monte Carlo (Neal 2011), with all chains advanced by the same numpy calls.

The chains share each trajectory's number of steps and nothing else. Generators here yield after
every gradient, so that a caller can report progress however slow a gradient is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from imm.arrays import Flags, Floats
from imm.progress import Ticks

LogDensity: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]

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
    positions: Floats, gradients: Floats, scale: Floats, dense: bool
) -> tuple[Metric, float]:
    """The metric that balances the spread of draws against that of gradients, and the widest
    SD that it leaves. It is exact for a normal target. Inputs are (draw, chain, dimension)."""
    x, g = (
        (each - each.mean(0)).reshape(-1, len(scale))
        for each in (positions / scale, gradients * scale)
    )
    # A little of the old `scale` keeps a short or stuck window from giving a singular metric.
    if not dense:
        wide, steep = ((np.square(each).sum(0) + 1) / len(x) for each in (x, g))
        # Among many dimensions, the very widest is mostly noise.
        width = np.quantile(wide * steep, 0.98) ** 0.25
        return Metric(scale * (wide / steep) ** 0.25), float(width)
    wide, steep = ((each.T @ each + np.eye(x.shape[1])) / len(x) for each in (x, g))
    root = np.linalg.cholesky(wide)
    values, vectors = np.linalg.eigh(root.T @ steep @ root)
    return Metric(scale[:, None] * root @ vectors * values**-0.25), float(values.max() ** 0.25)


class Hmc:
    """The chains' current positions, and the tuning that moves them."""

    def __init__(
        self, density: LogDensity, position: Floats, metric: Metric, rng: np.random.Generator
    ) -> None:
        self.place(density, position)
        self.metric, self._rng = metric, rng
        self.step = np.full(len(position), position.shape[1] ** -0.25)
        self.width = 1.0
        self.divergent: Flags = np.zeros(len(position), dtype=bool)

    def place(self, density: LogDensity, position: Floats) -> None:
        """Carry on from here, perhaps in new coordinates."""
        self._density, self.position = density, position
        self._log_density, self.gradient = density(position)

    @property
    def state(self) -> tuple[Floats, Floats, Floats]:
        return self.position, self.gradient, self._log_density

    def go_back(self, earlier: tuple[Floats, Floats, Floats], chains: Flags) -> None:
        """Undo some chains' transitions since an earlier state."""
        for now, then in zip(self.state, earlier, strict=True):
            now[chains] = then[chains]

    def advance(self) -> Ticks[Floats]:
        """One transition of each chain. Returns the acceptance probabilities."""
        rng, metric = self._rng, self.metric
        # Random lengths avoid resonance, and random step sizes get a chain out of tight corners.
        length = _QUARTER_TURN * self.width * rng.uniform(0.6, 1.4)
        count = min(int(length / self.step.max() + rng.random()), _MOST_STEPS) or 1
        step = (self.step * rng.uniform(0.7, 1.2, len(self.step)))[:, None]
        momentum = rng.standard_normal(self.position.shape)
        start = np.vecdot(momentum, momentum) / 2 - self._log_density
        position, gradient, kick = self.position, self.gradient, step / 2
        for _ in range(count):
            with np.errstate(all="ignore"):
                momentum = momentum + kick * metric.force(gradient)
                position = position + step * metric.velocity(momentum)
                log_density, gradient = self._density(position)
            kick = step
            yield
        with np.errstate(all="ignore"):
            momentum = momentum + step / 2 * metric.force(gradient)
            error = np.vecdot(momentum, momentum) / 2 - log_density - start
            self.divergent = ~(error < _DIVERGENT_ENERGY) | np.isinf(error)
            chance = np.where(self.divergent, 0.0, np.exp(-np.maximum(error, 0)))
        moved = rng.random(len(chance)) < chance
        self.position = np.where(moved[:, None], position, self.position)
        self.gradient = np.where(moved[:, None], gradient, self.gradient)
        self._log_density = np.where(moved, log_density, self._log_density)
        return chance

    def tune(self, iterations: int, acceptance: float) -> Ticks[tuple[Floats, Floats]]:
        """Move while steering the step size. Returns the positions and gradients on the way."""
        positions, gradients, steps = [], [], []
        for iteration in range(iterations):
            chance = yield from self.advance()
            # Each chain has its own step meanwhile, so one that starts on a cliff can leave it.
            gain = 0.6 / (1 - acceptance) ** 0.5 / (iteration + 3) ** 0.6
            self.step = self.step * np.exp(gain * (chance - acceptance))
            positions.append(self.position)
            gradients.append(self.gradient)
            steps.append(self.step)
        self.step = np.full_like(self.step, np.median(steps[iterations // 2 :]))
        return np.array(positions), np.array(gradients)
