"""What a diffusion model expects of the response times, by source."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import cast

import numpy as np

from imm.arrays import Floats, Ints
from imm.errors import InputError
from imm.models.diffusion.course import course
from imm.models.diffusion.process import NOISE, Diffusion
from imm.models.error_curves import Prediction
from imm.models.model import GUESS
from imm.models.numerics.bessel import scaled_i0_and_ratio
from imm.models.numerics.collapse import FORMS
from imm.models.numerics.decision_time import decision_time_quantiles
from imm.models.numerics.exit_time import log_g

NOT_DRAWN = tuple(parameter.name for parameter in NOISE)

_LARGEST = 1000.0
# Probabilities that are dense in both tails.
_LEVELS = 1 / (1 + np.exp(-np.linspace(-12, 9, 127)))
_LATE = int(np.searchsorted(_LEVELS, 0.98))


def check_drawable(values: Mapping[str, float]) -> None:
    """Refuse values for which the curves below would be wrong."""
    for name, lowest in (("threshold", 1 / _LARGEST), ("drift", 0), ("ndt", 0), ("collapse", 0)):
        if not lowest <= values[name] <= _LARGEST:
            raise InputError(f"{name} must be a number from {lowest:g} to {_LARGEST:g}.")
    if any(values[name] for name in NOT_DRAWN):
        raise InputError(f"{', '.join(NOT_DRAWN)} must be 0 here.")


@lru_cache(maxsize=8)
def _quantiles(threshold: float, drift: float) -> Floats:
    return decision_time_quantiles(_LEVELS, threshold, drift)


class Timing:
    """Memory drifts at one speed and guessing at none, so there are two distributions of time."""

    def __init__(self, prediction: Prediction, values: Mapping[str, float]) -> None:
        self._parts = parts = prediction.components
        self._threshold, self._ndt = values["threshold"], values["ndt"]
        self._guesses = parts.items == GUESS
        weights = parts.weights.mean(axis=0)
        shares = {"memory": weights[~self._guesses], "guess": weights[self._guesses]}
        self.weights = {name: float(share.sum()) for name, share in shares.items() if share.any()}
        self._drifts = {"memory": values["drift"], "guess": 0.0}
        form, collapse = (
            FORMS[cast(Diffusion, prediction.model).collapse_form],
            values.get("collapse"),
        )
        self._courses = {
            name: course(form, self._threshold, collapse, drift)
            for name, drift in self._drifts.items()
            if collapse
        }
        self._quantiles = {
            n: self._courses[n].quantiles(_LEVELS)
            if collapse
            else _quantiles(self._threshold, self._drifts[n])
            for n in self.weights
        }
        self._decision = decision = np.sort(np.concatenate(list(self._quantiles.values())))[::2]
        self.times = self._ndt + decision
        self.densities = {n: w * self._density(decision, n) for n, w in self.weights.items()}
        self.total: Floats = np.sum(list(self.densities.values()), axis=0)

    def late(self) -> float:
        """The time by which nearly every response has come."""
        below = np.cumsum(self.total[1:] * np.diff(self.times))
        return float(np.interp(0.98 * below[-1], below, self.times[1:]))

    def mean(self, source: str) -> float:
        """ndt + A I1(Av) / (v I0(Av)), which tends to ndt + A² / 2 without drift."""
        if self._courses:
            return self._ndt + self._courses[source].mean
        kappa = self._threshold * self._drifts[source]
        ratio = float(scaled_i0_and_ratio(kappa)[1]) / kappa if kappa > 1e-8 else 0.5
        return self._ndt + self._threshold**2 * ratio

    def overall_mean(self) -> float:
        return sum(weight * self.mean(source) for source, weight in self.weights.items())

    @cached_property
    def usual_radius(self) -> float:
        """The share of the threshold that is left at the mean time."""
        return float(self._radius(np.array([self.overall_mean() - self._ndt]))[0])

    def joint(self, errors: Floats) -> dict[str, Floats]:
        """By error and time, the density of each source in which the two are dependent."""
        if not self._courses or "memory" not in self.weights:
            return {}
        weights, centres = (
            self._parts.weights[0, ~self._guesses],
            self._parts.centres[0, ~self._guesses],
        )
        each = self._courses["memory"].error_density(errors - centres[:, None], self._decision)
        return {"memory": np.tensordot(weights / weights.sum(), each, 1) * self.densities["memory"]}

    def sample(self, picked: Ints, errors: Floats, uniforms: Floats) -> Floats:
        """The response times of trials that came from the components `picked` with these errors."""
        times = np.empty(len(picked))
        for source, quantiles in self._quantiles.items():
            rows = self._guesses[picked] == (source == "guess")
            if self._courses and source == "memory":
                offsets = errors[rows] - self._parts.centres[0, picked[rows]]
                times[rows] = self._courses[source].times_given(offsets, uniforms[rows])
            else:
                times[rows] = np.interp(uniforms[rows], _LEVELS, quantiles)
        return self._ndt + times

    def walks(self, noise: Floats) -> tuple[tuple[Floats, bool], ...]:
        """Example paths to the threshold, at first of radius 1, and whether each is a guess.

        `noise` holds standard random walks, by path, step and axis. They are for looking at: no
        statistic comes from them.
        """
        count, steps, _ = noise.shape
        picked = np.searchsorted(
            self._parts.weights[0].cumsum()[:-1], (np.arange(count) + 0.5) / count
        )
        guesses, aims = self._guesses[picked], self._parts.centres[0, picked]
        sources = ["guess" if guess else "memory" for guess in guesses]
        step = np.array([self._quantiles[source][_LATE] for source in sources]) / steps
        velocity = np.array([np.sin(aims), np.cos(aims)]) * self._drifts["memory"] * ~guesses
        pulled = (velocity * step).T[:, None] * np.arange(1, steps + 1)[:, None]
        places = (pulled + noise * np.sqrt(step)[:, None, None]) / self._threshold
        left = self._radius(step[:, None] * np.arange(1, steps + 1))
        radii = np.hypot(places[..., 0], places[..., 1]) / left
        # A path that is still inside at its last step ends where it came nearest.
        ends = np.minimum(radii, 1).argmax(axis=1)
        walks = []
        for path, radius, end, guess in zip(
            places, radii, ends.tolist(), guesses.tolist(), strict=True
        ):
            walks.append((np.vstack([(0, 0), path[:end], path[end] / radius[end]]), guess))
        return tuple(walks)

    def _radius(self, decision: Floats) -> Floats:
        return self._courses["guess"].radius(decision) if self._courses else np.ones_like(decision)

    def _density(self, decision: Floats, source: str) -> Floats:
        if self._courses:
            return self._courses[source].density(decision)
        kappa, u = self._threshold * self._drifts[source], decision / self._threshold**2
        log_i0 = np.log(scaled_i0_and_ratio(kappa)[0]) + kappa
        return np.asarray(np.exp(log_g(u) + log_i0 - kappa**2 * u / 2) / self._threshold**2)
