"""What a diffusion model expects of the response times, by source."""

from collections.abc import Mapping
from functools import lru_cache

import numpy as np

from imm.arrays import Floats, Ints
from imm.errors import InputError
from imm.models.diffusion.process import NOISE
from imm.models.error_curves import Prediction
from imm.models.model import GUESS
from imm.models.numerics.bessel import scaled_i0_and_ratio
from imm.models.numerics.decision_time import decision_time_quantiles
from imm.models.numerics.exit_time import log_g

NOT_DRAWN = tuple(parameter.name for parameter in NOISE)

_LARGEST = 1000.0
# Probabilities that are dense in both tails.
_LEVELS = 1 / (1 + np.exp(-np.linspace(-12, 9, 127)))
_LATE = int(np.searchsorted(_LEVELS, 0.98))


def check_drawable(values: Mapping[str, float]) -> None:
    """Refuse values for which the curves below would be wrong."""
    for name, lowest in (("threshold", 1 / _LARGEST), ("drift", 0), ("ndt", 0)):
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
        self._quantiles = {n: _quantiles(self._threshold, self._drifts[n]) for n in self.weights}
        decision = np.sort(np.concatenate(list(self._quantiles.values())))[::2]
        self.times = self._ndt + decision
        self.densities = {
            n: w * self._density(decision, self._drifts[n]) for n, w in self.weights.items()
        }
        self.total: Floats = np.sum(list(self.densities.values()), axis=0)

    def late(self) -> float:
        """The time by which nearly every response has come."""
        below = np.cumsum(self.total[1:] * np.diff(self.times))
        return float(np.interp(0.98 * below[-1], below, self.times[1:]))

    def mean(self, source: str) -> float:
        """ndt + A I1(Av) / (v I0(Av)), which tends to ndt + A² / 2 without drift."""
        kappa = self._threshold * self._drifts[source]
        ratio = float(scaled_i0_and_ratio(kappa)[1]) / kappa if kappa > 1e-8 else 0.5
        return self._ndt + self._threshold**2 * ratio

    def overall_mean(self) -> float:
        return sum(weight * self.mean(source) for source, weight in self.weights.items())

    def sample(self, picked: Ints, uniforms: Floats) -> Floats:
        """The response times of trials that came from the components `picked`."""
        times = np.empty(len(picked))
        for source, quantiles in self._quantiles.items():
            rows = self._guesses[picked] == (source == "guess")
            times[rows] = np.interp(uniforms[rows], _LEVELS, quantiles)
        return self._ndt + times

    def walks(self, noise: Floats) -> tuple[tuple[Floats, bool], ...]:
        """Example paths up to the threshold, at radius 1, each with whether it is a guess.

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
        radii = np.hypot(places[..., 0], places[..., 1])
        # A path that is still inside at its last step ends where it came nearest.
        ends = np.minimum(radii, 1).argmax(axis=1)
        walks = []
        for path, radius, end, guess in zip(
            places, radii, ends.tolist(), guesses.tolist(), strict=True
        ):
            walks.append((np.vstack([(0, 0), path[:end], path[end] / radius[end]]), guess))
        return tuple(walks)

    def _density(self, decision: Floats, drift: float) -> Floats:
        kappa, u = self._threshold * drift, decision / self._threshold**2
        log_i0 = np.log(scaled_i0_and_ratio(kappa)[0]) + kappa
        return np.asarray(np.exp(log_g(u) + log_i0 - kappa**2 * u / 2) / self._threshold**2)
