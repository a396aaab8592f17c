"""The joint density under a collapsing threshold: `density.py`, with the radius of the moment."""

import numpy as np

from imm.arrays import Floats
from imm.models.diffusion.density import Evaluation, TrialBlock
from imm.models.numerics.collapse import Form

_NEVER = -1e50  # a lower log-density is that of a time after the threshold has closed
_TAIL = 10.0  # on the clock: the density falls by e^-28 in this long


class CollapsingEvaluation(Evaluation):
    def __init__(self, data: TrialBlock, values: Floats, with_gradient: bool, form: Form) -> None:
        named = dict(zip(data.model.names, values, strict=True))
        self._form = form
        self._rates = form.rate(named["threshold"], named["collapse"])[data.strata.cell]
        self._rate = data.strata.spread(self._rates)
        super().__init__(data, values, with_gradient)
        if self._shift is not None:
            self.log_density[self._shift < _NEVER] = -np.inf

    def _exit(self, time: Floats) -> tuple[Floats, Floats, Floats | None]:
        self._passage = passage = self._form.passage(time * self._scale, self._rate)
        return passage.log_density, passage.by_w, passage.radius

    def _window(self, latest: Floats, width: Floats) -> tuple[Floats, Floats]:
        form, earliest = self._form, np.maximum(latest - width, 1e-9 * latest)
        clock = np.maximum(form.clock(earliest * self._scale, self._rate), 1)
        end = form.time_at(clock + _TAIL, self._rate) / self._scale
        top = np.minimum(np.maximum(end, earliest + 1e-6 * width), latest)
        return top, super()._window(latest, width)[1] + 2 * self._rate

    def _at(self, time: Floats, weight: Floats | None) -> dict[str, Floats]:
        parts = super()._at(time, weight)
        if not self._with_gradient:
            return parts
        passage, mass = self._passage, parts["mass"]
        by_radius = self._kappa * parts["cosine"]
        if self._variance is not None:
            by_radius += self._variance / self._scale * passage.radius * parts["memory"]
            parts["memory"] = parts["memory"] * passage.radius**2
        parts["cosine"], parts["sine"] = (parts[k] * passage.radius for k in ("cosine", "sine"))
        by_x = (mass * passage.by_x + by_radius * passage.radius_by_x) * self._scale
        parts["ndt"] -= self._rate * by_x
        parts["x * w"], parts["c"] = by_x * time, mass * passage.by_c
        return parts

    def _process_derivatives(self, sums: dict[str, Floats]) -> dict[str, Floats]:
        derivatives = super()._process_derivatives(sums)
        threshold, power = self._v["threshold"], self._form.length_power
        by_rate = sums["x * w"] + sums["c"]
        derivatives["threshold"] += self._rates * (2 * sums["c"] - power * by_rate) / threshold
        return derivatives | {"collapse": by_rate * threshold ** (2 - power)}
