"""From a rough start to tuned chains: find the mode, measure the curvature, adapt the sampler."""

from collections.abc import Sequence

import numpy as np

from imm.arrays import Floats
from imm.design.bayesian.predictors import Point
from imm.design.bayesian.spread import Spread
from imm.errors import InputError
from imm.fitting.bayes.coordinates import coordinates_for
from imm.fitting.bayes.gaussian import Quadratic
from imm.fitting.bayes.hmc import CHAINS, Hmc, Metric, fit_metric
from imm.fitting.bayes.joint import Joint
from imm.fitting.bayes.mode import rival_modes
from imm.fitting.bayes.parts import Parts
from imm.fitting.bayes.sampler import Chains
from imm.progress import Ticks

_ACCEPTANCE = (0.85, 0.95, 0.99)  # the next is tried whenever a draw diverges
_SETTLE, _SHAPE, _SCALE, _STEP = 30, 40, 70, 40  # iterations of each stage
_CURVATURE_POINTS = 10
_DENSE_UP_TO = 60


class HmcChains(Chains):
    """Four chains on a posterior."""

    warmup = _SETTLE + _SHAPE + _SCALE + _STEP

    def __init__(
        self, joint: Joint, spread: Spread, starts: Sequence[Point], rng: np.random.Generator
    ) -> None:
        self._joint, self._spread, self._starts, self._rng = joint, spread, starts, rng
        self._parts = Parts(joint, spread)
        self._caution = 0
        self._stretched = False
        self._hmc: Hmc

    def warm_up(self) -> Ticks[None]:
        modes, quadratic = yield from rival_modes(self._joint, self._spread, self._starts)
        if self._spread.effects:
            sd = self._first_sds(modes[0], quadratic)
            modes = [self._with_sds(mode, sd) for mode in modes]
        self._use(quadratic)
        scale = self._first_scale(modes[0])
        yield from self._begin(modes, scale)
        position, part = self._scatter(modes, scale), self._parts.of_coordinate
        self._hmc = Hmc(self._density, position, part, Metric(scale), self._rng)
        yield from self._tune(_SETTLE)
        yield from self._reshape()

    def draw(self) -> Ticks[tuple[Point, int]]:
        """The chains' next values, and how many of them diverged."""
        yield from self._hmc.advance()
        self.iterations += 1
        return self._coordinates.point(self._hmc.position), int(self._hmc.divergent.sum())

    def take_more_care(self) -> Ticks[bool]:
        """Warm up again for smaller steps, unless they are already the smallest."""
        if self._caution + 1 == len(_ACCEPTANCE):
            return False
        self._caution += 1
        yield from self._tune(2 * _STEP)
        return True

    def go_further(self) -> None:
        """Lengthen the trajectories of chains that mix slowly. A second time only costs more."""
        if not self._stretched:
            self._stretched = True
            self._hmc.width *= 2

    def _begin(self, modes: Sequence[Point], scale: Floats) -> Ticks[None]:
        """For a subclass: the modes are known, and the chains are about to start."""
        yield

    def _settled(self, positions: Floats) -> Ticks[None]:
        """For a subclass: a stage of the warm-up has visited these positions."""
        yield

    def _use(self, quadratic: Quadratic) -> None:
        self._quadratic = quadratic
        self._coordinates = coordinates_for(self._joint, quadratic, self._spread)

    def _density(self, position: Floats) -> tuple[Floats, Floats]:
        by_cell, by_coordinate, gradient = self._coordinates.terms(position)
        return self._parts.of_terms(by_cell, by_coordinate), gradient

    def _scatter(self, modes: Sequence[Point], scale: Floats) -> Floats:
        """Starts spread more widely than the posterior, so that R-hat can tell if they meet."""
        centre = np.vstack(
            [self._coordinates.position(modes[i % len(modes)]) for i in range(CHAINS)]
        )
        offset = self._rng.normal(0, 1.5 * scale, centre.shape)
        floor = self._coordinates(centre) - 2 * centre.shape[1] - 10
        for _ in range(30):
            with np.errstate(all="ignore"):
                fallen = ~(self._coordinates(centre + offset) > floor)
            if not fallen.any():
                return centre + offset
            offset[fallen] /= 2
        raise InputError(
            "The sampler found no values at which these trials are possible. "
            "Check the fixed parameters and the priors."
        )

    def _first_sds(self, mode: Point, quadratic: Quadratic) -> Floats:
        """Take each SD's unit from the curvature, and its start from the stand-in."""
        information = np.median(quadratic.uu.diagonal(0, 1, 2), axis=0)
        unit = (information + np.minimum(self._spread.prior.scale, 1) ** -2.0) ** -0.5
        self._spread.unit = unit
        coordinates = coordinates_for(self._joint, quadratic, self._spread)
        k, held = self._spread.effects, self._spread.size
        position = self._rng.standard_normal((CHAINS, coordinates.size))
        position[:, :held] = 0
        effects = mode.effects
        for _ in range(10):
            sd = np.sqrt(np.square(effects).mean((0, 1)))
            position[:, :k] = np.arcsinh(np.maximum(sd / unit, 0.3))
            effects = coordinates.point(position).effects
        middle, reach = np.maximum(self._spread.prior.location, 0), 3 * self._spread.prior.scale
        return np.asarray(unit * np.sinh(position[0, :k])).clip(middle - reach, middle + reach)

    def _with_sds(self, mode: Point, sd: Floats) -> Point:
        """People stay at their modes unless the SD is too small to hold them there."""
        standard = mode.effects / np.maximum(sd, np.sqrt(np.square(mode.effects).mean((0, 1))))
        free = np.zeros_like(mode.free)
        free[0, : len(sd)] = np.arcsinh(sd / self._spread.unit)
        return Point(mode.coefficients, standard, np.diag(sd)[None], free)

    def _first_scale(self, mode: Point) -> Floats:
        """An SD is known about as well as the number of people allows, or its prior if better."""
        spread, scale = self._spread, np.ones(self._coordinates.size)
        information = np.full(spread.size, float(self._joint.predictors.people))
        derivative = spread.unit * np.cosh(mode.free[0, : spread.effects])
        information[: spread.effects] += (derivative / spread.prior.scale) ** 2
        scale[: spread.size] = information**-0.5
        return scale

    def _reshape(self) -> Ticks[None]:
        """Replace the curvature at the mode by its average over the posterior, then rescale."""
        positions, _ = yield from self._tune(_SHAPE)
        yield from self._settled(positions)
        points = [self._coordinates.point(p) for p in positions[:: -_SHAPE // _CURVATURE_POINTS]]
        self._use((yield from self._joint.quadratic(points)))
        self._hmc.place(self._density, self._coordinates.position(points[0]))
        positions, gradients = yield from self._tune(_SCALE)
        yield from self._settled(positions)
        hmc, part = self._hmc, self._parts.of_coordinate
        dense = not self._spread.effects and len(part) <= _DENSE_UP_TO
        hmc.metric, hmc.width = fit_metric(positions, gradients, hmc.metric.root, part, dense)
        yield from self._tune_last(positions)

    def _tune_last(self, visited: Floats) -> Ticks[None]:
        """The step size under the final metric. A subclass may prefer other transitions."""
        yield from self._tune(_STEP)

    def _tune(self, iterations: int) -> Ticks[tuple[Floats, Floats]]:
        found = yield from self._hmc.tune(iterations, _ACCEPTANCE[self._caution])
        self.iterations += iterations
        return found
