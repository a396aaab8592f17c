"""The joint density of error and time that the diffusion models share, with its gradient.

With threshold A, a guess arrives at time t with density g(t / A²) / A² / 2π. A drift of speed v and
SD η, at an angle x from the response, multiplies that by

    D exp(D (A v cos x - v² t / 2 + A² η² / 2)),    D = 1 / (1 + η² t).
"""

from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU
from imm.errors import InputError
from imm.models.contaminants import Spans
from imm.models.likelihood import CellIndex, Strata
from imm.models.mixtures.weights import Term, WeightedModel, Weights
from imm.models.model import GUESS
from imm.models.numerics.exit_time import log_g_and_derivative
from imm.models.numerics.peaks import LARGEST_EXPONENT, NonTargets, Offsets, heights, turn_by
from imm.models.observations import Displays

_UNDERFLOW = 1e-280
_INSTANT = 1e-30  # stands for a decision time of 0 or less: its density rounds to 0


@cache
def _rule() -> tuple[Floats, Floats]:
    """The nodes and weights of the integral over a variable ndt."""
    return np.polynomial.legendre.leggauss(24)


class TrialBlock:
    """Prepared trials. All have a response, and `spans` places their contaminants."""

    def __init__(
        self,
        model: WeightedModel,
        displays: Displays,
        error: Floats,
        rt: Floats,
        cells: CellIndex,
        spans: Spans,
    ) -> None:
        self.model, self.displays, self.error, self.cells = model, displays, error, cells
        self.strata = Strata(displays.set_size, cells)
        self.rt, self.target = rt[self.strata.order], Offsets(error[self.strata.order])
        self.outlier_height = spans.outlier_density()[self.strata.order]
        self.contaminant_height = spans.contaminant_density(rt)[self.strata.order]

    @cached_property
    def others(self) -> NonTargets:
        if self.displays.colours.shape[1] < self.displays.set_size.max() - 1:
            raise InputError("Swaps need the colours of the non-targets. Add them, or fix p_nt=0.")
        return NonTargets(self.displays, self.error, self.strata.order, self.model.uses_distances)


class Evaluation:
    """One set of values. `v` and `mix` run over strata, and all other arrays over sorted trials.

    Densities are kept times 2π and, where they would underflow, divided by exp(shift).
    """

    def __init__(self, data: TrialBlock, values: Floats, with_gradient: bool) -> None:
        self._data, self._with_gradient = data, with_gradient
        model, strata = data.model, data.strata
        self._v = v = dict(zip(model.names, values.take(strata.cell, axis=1), strict=True))
        self._mix = model.mix(v, strata.set_size)
        self._swaps = model.swaps(v)
        self._scale = self._spread(v["threshold"] ** -2.0)
        self._kappa = self._spread(v["threshold"] * v["drift"])
        self._slowing = self._spread(v["drift"] ** 2 / 2)
        self._variance = self._spread(v["drift_sd"] ** 2) if v["drift_sd"].any() else None
        self._turn = strata.spread(turn_by(v["drift_angle"]))
        self._drop, self._sine = data.target.turned(self._turn)
        self._latest = data.rt - self._spread(v["ndt"])
        self._sums = np.empty((1 + 2 * model.uses_distances, 3, len(data.rt)))
        self._stray = self._stray_density()
        self._shift: Floats | None = None
        self._integrate()
        if self.density.min() < _UNDERFLOW:
            self._choose_shift(values)
            self._integrate()
        self.log_density = np.log(self.density * (1 / TAU))
        if self._shift is not None:
            self.log_density += self._shift

    def _spread(self, term: Term) -> Floats:
        strata = self._data.strata
        return np.full(len(self._data.rt), term) if isinstance(term, float) else strata.spread(term)

    def _stray_density(self) -> Floats:
        """That of the trials which are no part of the process."""
        data, outliers = self._data, self._v["p_outlier"]
        stray = self._spread((1 - outliers) * self._v["p_contaminant"]) * data.contaminant_height
        if outliers.any():
            stray += self._spread(outliers) * data.outlier_height
        if data.cells.outlier_density:
            stray += TAU * data.cells.outlier_density
        return stray

    def _integrate(self) -> None:
        """Sum the mass and its derivatives over the non-decision times, and add the outliers."""
        mix, n = self._mix, self._data.strata.set_size
        self._parts: dict[str, Floats] = {}
        for time, weight, lateness in self._decision_times():
            parts = self._at(time, weight)
            if self._with_gradient and self._data.cells.needs("ndt_range"):
                parts["ndt_range"] = parts["ndt"] * lateness
            self._parts = (
                {k: self._parts[k] + p for k, p in parts.items()} if self._parts else parts
            )
        total = mix.target + mix.guess + (n - 1) * mix.non_target
        self._total = self._spread(total)
        if self._data.model.uses_distances:
            self._total += self._spread(mix.cued) * self._sums[2, 0]
        kept = (1 - self._v["p_outlier"]) * (1 - self._v["p_contaminant"])
        self._kept = self._spread(kept) / self._total
        self.genuine = self._parts["mass"] * self._kept
        stray = self._stray
        if self._shift is not None:
            stray = np.exp(np.log(stray) - self._shift)
        self.density = self.genuine + stray

    def _decision_times(self) -> Iterator[tuple[Floats, Floats | None, Term]]:
        """The nodes of the integral over ndt: times, weights, and places in the range of ndt."""
        latest = np.maximum(self._latest, _INSTANT)
        if not self._v["ndt_range"].any():
            yield latest, None, 0.5
            return
        # Gauss-Legendre in log time, from where the density is e^-24 of its height or more.
        width = self._spread(np.maximum(self._v["ndt_range"], _INSTANT))
        top, reach = self._window(latest, width)
        skipped = latest - top
        whole = -np.log1p(-np.minimum((width - skipped) / top, 1))
        span = np.minimum(whole, np.log1p(reach * top * self._scale))
        for node, weight in zip(*_rule(), strict=True):
            earlier = -top * np.expm1(-span * (node + 1) / 2)
            time = top - earlier
            yield time, weight / 2 * span * time / width, (earlier + skipped) / width

    def _window(self, latest: Floats, width: Floats) -> tuple[Floats, Floats]:
        """The last decision time that counts, and how far A² / t rises from there to the first."""
        return latest, 60 + 2 * self._kappa + self._spread(self._v["drift_sd"] ** 2) / self._scale

    def _exit(self, time: Floats) -> tuple[Floats, Floats, Floats | None]:
        """log g, its derivative, and the share of the threshold that is left, if it moves."""
        return *log_g_and_derivative(time * self._scale), None

    def _exponents(self, time: Floats) -> tuple[Floats, Floats, Floats, Term, Floats]:
        """log g, its derivative, the log of a drift's gain at its angle, D, and kappa."""
        log_g, gradient, radius = self._exit(time)
        kappa = self._kappa if radius is None else self._kappa * radius
        gain = kappa - self._slowing * time
        if self._variance is None:
            return log_g, gradient, gain, 1.0, kappa
        shrink = 1 / (1 + self._variance * time)
        variance = self._variance if radius is None else self._variance * radius**2
        gain = np.log(shrink) + shrink * (gain + variance / self._scale / 2)
        return log_g, gradient, gain, shrink, kappa * shrink

    def _choose_shift(self, values: Floats) -> None:
        """Take the exponent of each trial's highest component that has any weight."""
        data = self._data
        per_trial = dict(zip(data.model.names, values[:, data.cells.of_trial], strict=True))
        parts = data.model.components(per_trial, data.displays)
        drifts = (parts.weights > 0) & (parts.items != GUESS)
        drops = np.where(drifts, Offsets(data.error[:, None] - parts.centres).drop, -2)
        self._nearest = drops.max(axis=1)[data.strata.order]
        remembers, guesses = drifts.any(axis=1)[data.strata.order], self._spread(self._mix.guess)
        shift = np.log(self._stray)
        for time, _, _ in self._decision_times():
            log_g, _, gain, _, kappa = self._exponents(time)
            shift = np.maximum(
                shift, log_g + gain + kappa * self._nearest + np.log(1.0 * remembers)
            )
            shift = np.maximum(shift, log_g + np.log(np.sign(guesses)))
        self._shift = shift

    def _at(self, time: Floats, weight: Floats | None) -> dict[str, Floats]:
        """The mass at one decision time, and the parts of its derivatives."""
        log_g, gradient, gain, shrink, kappa = self._exponents(time)
        exponents = np.array([log_g + gain, log_g])
        peak_shift = None
        if self._shift is not None:
            peak_shift = kappa * self._nearest
            exponents -= self._shift
            exponents[0] += peak_shift
            exponents = np.where(self._latest > 0, np.minimum(exponents, LARGEST_EXPONENT), -np.inf)
        np.exp(exponents, out=exponents)
        exponents *= self._scale if weight is None else self._scale * weight
        drifting, wandering = exponents
        parts, (memory, by_drop, by_sine) = self._peaks(drifting, kappa, peak_shift)
        parts["mass"] = mass = memory + wandering * self._spread(self._mix.guess)
        if not self._with_gradient:
            return parts
        # Factors that a whole stratum shares are left to `_derivatives`.
        parts["guess"], by_time = wandering, mass * gradient * self._scale
        if self._variance is not None:
            curvature = shrink * (memory * (1 + gain - np.log(shrink)) + kappa * by_drop)
            memory, by_drop, by_sine = memory * shrink, by_drop * shrink, by_sine * shrink
            parts["memory"], parts["curvature * time"] = memory, curvature * time
        parts["cosine"], parts["sine"] = memory + by_drop, by_sine
        parts["memory * time"], parts["stretch"] = memory * time, by_time * time
        parts["ndt"] = self._slowing * memory - by_time
        if self._variance is not None:
            parts["ndt"] += self._variance * curvature
        return parts

    def _peaks(
        self, drifting: Floats, kappa: Floats, shift: Floats | None
    ) -> tuple[dict[str, Floats], list[Floats]]:
        """The mass per unit of each weight, and memory's mass times 1, the drop and the sine."""
        mix, sums = self._mix, self._sums
        parts = {"target": drifting * heights(self._drop, kappa, shift, np.empty_like(kappa))}
        target = parts["target"] * self._spread(mix.target)
        moments = [target, target * self._drop, target * self._sine]
        if not self._swaps:
            return parts, moments
        decay = self._spread(mix.decay) if self._data.model.uses_distances else None
        self._data.others.sum_into(sums, kappa, decay, self._turn, shift)
        parts["non_target"] = drifting * sums[0, 0]
        others = self._spread(mix.non_target) * sums[0]
        if decay is not None:
            cued = self._spread(mix.cued)
            others += cued * sums[1]
            parts["cued"], parts["decay"] = drifting * sums[1, 0], -cued * drifting * sums[2, 2]
        return parts, [own + drifting * other for own, other in zip(moments, others, strict=True)]

    def by_cell(self) -> Floats:
        """The gradient of each cell, a row per parameter, and below it the log-likelihood."""
        strata, names, derivatives = self._data.strata, self._data.model.names, self._derivatives()
        rows = np.empty((len(names) + 1, len(strata.cell)))
        for row, name in enumerate(names):
            rows[row] = derivatives.get(name, 0.0)
        rows[-1] = strata.total(self.log_density)
        return strata.by_cell(rows)

    def _derivatives(self) -> dict[str, Term]:
        strata, model = self._data.strata, self._data.model
        over = 1 / self.density
        scale = over * self._kept
        derivatives = {name: strata.total(part * scale) for name, part in self._parts.items()}
        share = self.genuine * over
        dilution = share / self._total
        diluted = strata.total(dilution)
        by_term = Weights(
            kappa=0.0, target=derivatives["target"] - diluted, guess=derivatives["guess"] - diluted
        )
        if self._swaps:
            by_term.non_target = derivatives["non_target"] - diluted * (strata.set_size - 1)
        if model.uses_distances:
            cue, far_cue = strata.total(self._sums[2, :2] * dilution)
            by_term.cued = derivatives["cued"] - cue
            by_term.decay = derivatives["decay"] + self._mix.cued * far_cue
        if self._shift is not None:
            over *= np.exp(np.minimum(-self._shift, LARGEST_EXPONENT))
        by_strays = self._stray_derivatives(over, derivatives["mass"])
        by_weights = model.pull_back(self._v, strata.set_size, by_term)
        return {**derivatives, **self._process_derivatives(derivatives), **by_weights, **by_strays}

    def _stray_derivatives(self, over: Floats, genuine: Floats) -> dict[str, Floats]:
        data, outliers, contaminants = self._data, self._v["p_outlier"], self._v["p_contaminant"]
        early = data.strata.total(over * data.contaminant_height)
        derivatives = {"p_contaminant": (1 - outliers) * early - genuine / (1 - contaminants)}
        if data.cells.needs("p_outlier"):
            uniform = data.strata.total(over * data.outlier_height)
            derivatives["p_outlier"] = uniform - contaminants * early - genuine / (1 - outliers)
        return derivatives

    def _process_derivatives(self, sums: dict[str, Floats]) -> dict[str, Floats]:
        threshold, drift, sd = (self._v[name] for name in ("threshold", "drift", "drift_sd"))
        derivatives = {
            "threshold": drift * sums["cosine"] - 2 * (sums["stretch"] + sums["mass"]) / threshold,
            "drift": threshold * sums["cosine"] - drift * sums["memory * time"],
            "drift_angle": threshold * drift * sums["sine"],
        }
        if self._variance is not None:
            derivatives["threshold"] += threshold * sd**2 * sums["memory"]
            derivatives["drift_sd"] = sd * (
                threshold**2 * sums["memory"] - 2 * sums["curvature * time"]
            )
        return derivatives
