"""The joint density of error and time that the diffusion models share, with its gradient.

With threshold A, a guess arrives at time t with density g(t / A²) / A² / 2π. A drift of speed v and
SD η, at an angle x from the response, multiplies that by

    D exp(D (A v cos x - v² t / 2 + A² η² / 2)),    D = 1 / (1 + η² t).
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from imm.arrays import Floats, Ints
from imm.errors import InputError
from imm.models.contaminants import Spans
from imm.models.diffusion.terms import Terms
from imm.models.mixtures.weights import Term
from imm.models.model import GUESS
from imm.models.numerics.collapse import Passage
from imm.models.numerics.exit_time import split_g
from imm.models.numerics.peaks import LARGEST_EXPONENT, NonTargets
from imm.models.observations import Displays

_UNDERFLOW = 1e-280
_INSTANT = 1e-30  # stands for a decision time of 0 or less: its density rounds to 0
_NEVER = -1e50  # a lower log-density is that of a time after the threshold has closed
_TAIL = 10.0  # on a collapse's clock: the density falls by e^-28 in this long


@cache
def _rule() -> tuple[Floats, Floats]:
    """The nodes and weights of the integral over a variable ndt."""
    return np.polynomial.legendre.leggauss(24)


class TrialBlock:
    """Trials in the order of their strata. All have a response, and `spans` places contaminants."""

    def __init__(
        self, displays: Displays, error: Floats, rt: Floats, spans: Spans, stratum: Ints, cued: bool
    ) -> None:
        self.displays, self.error, self.rt, self._cued = displays, error, rt, cued
        self.cosine, self.sine = np.cos(error), np.sin(error)
        self.outlier_height = spans.outlier_density()
        self.contaminant_height = spans.contaminant_density(rt)
        self.counts: Floats | None = None
        self.strata = slice(stratum[0], stratum[-1] + 1)
        self._lengths = np.bincount(stratum - stratum[0])
        self._first = self._lengths.cumsum() - self._lengths

    def spread(self, per_stratum: Floats) -> Floats:
        return per_stratum[..., self.strata].repeat(self._lengths, axis=-1)

    def total(self, per_trial: Floats) -> Floats:
        return np.add.reduceat(per_trial, self._first)

    @cached_property
    def others(self) -> NonTargets:
        if self.displays.colours.shape[1] < self.displays.set_size.max() - 1:
            raise InputError("Swaps need the colours of the non-targets. Add them, or fix p_nt=0.")
        return NonTargets(self.displays, self.error, np.arange(len(self.rt)), self._cued)


@dataclass(slots=True)
class _Moment:
    """One decision time of each trial. The exponents are logs of masses per unit of weight."""

    time: Floats
    scaled_time: Floats
    lateness: Term  # the place of its ndt in the range
    weight: Floats | None  # in the integral over that range
    log_g: Floats  # but for a factor that `weight` holds, to save a logarithm
    log_g_slope: Floats
    passage: Passage | None  # under a collapse
    kappa: Floats
    loss: Floats  # a drift's exponent is log_g + kappa cos x - loss
    shrink: Term  # D


@dataclass(slots=True)
class _Masses:
    """Per unit of weight. The non-targets' are `drifting` times the sums of `NonTargets`."""

    target: Floats
    guess: Floats | None
    others: tuple[Floats, Floats] | None


class Evaluation:
    """A block at one set of values. Densities are times 2π and, against underflow, exp(-shift)."""

    def __init__(self, data: TrialBlock, terms: Terms, with_sums: bool = True) -> None:
        self._with_sums = with_sums
        self._data, self._terms, rows = data, terms, data.spread(terms.table)
        ndt, self._scale, self._kappa, self._slowing, along, across = rows[:6]
        self._along, self._across, (self._target, self._guess, stray) = along, across, rows[6:]
        self._cosine = data.cosine * along
        self._cosine += data.sine * across
        self._latest = data.rt - ndt
        stray *= data.contaminant_height
        if "p_outlier" in terms.on:
            stray += data.spread(terms.v["p_outlier"]) * data.outlier_height
        if terms.floor:
            stray += terms.floor
        if "drift_sd" in terms.on:
            self._variance = data.spread(terms.v["drift_sd"] ** 2)
        if "collapse" in terms.on:
            self._rate = data.spread(terms.rate)
        if terms.swaps:
            self._non_target, self._cued, self._cued_share, self._decay = data.spread(terms.others)
            self._turn = np.array([along - 1, across])
        self._moments = [self._moment(*node) for node in self._decision_times()]
        self._shift: Floats | None = None
        self._integrate(stray)
        if self.density.min() < _UNDERFLOW:
            self._shift = self._highest_exponent(stray)
            self._integrate(np.exp(np.log(stray) - self._shift))

    def log_density(self) -> Floats:
        logs = np.log(self.density)
        return logs if self._shift is None else logs + self._shift

    def _decision_times(self) -> Iterator[tuple[Floats, Term, Floats | None]]:
        """The nodes of the integral over ndt: times, places in the range of ndt, and weights."""
        latest, terms = np.maximum(self._latest, _INSTANT), self._terms
        if "ndt_range" not in terms.on:
            yield latest, 0.5, None
            return
        # Gauss-Legendre in log time, over where the density is e^-24 of its height or more.
        width = self._data.spread(np.maximum(terms.v["ndt_range"], _INSTANT))
        reach = 60 + 2 * self._kappa + self._data.spread(terms.v["drift_sd"] ** 2) / self._scale
        top = latest
        if "collapse" in terms.on:
            earliest = np.maximum(latest - width, 1e-9 * latest)
            clock = np.maximum(terms.form.clock(earliest * self._scale, self._rate), 1)
            end = terms.form.time_at(clock + _TAIL, self._rate) / self._scale
            top = np.minimum(np.maximum(end, earliest + 1e-6 * width), latest)
            reach += 2 * self._rate
        skipped = latest - top
        whole = -np.log1p(-np.minimum((width - skipped) / top, 1))
        span = np.minimum(whole, np.log1p(reach * top * self._scale))
        for node, weight in zip(*_rule(), strict=True):
            earlier = -top * np.expm1(-span * (node + 1) / 2)
            time = top - earlier
            yield time, (earlier + skipped) / width, weight / 2 * span * time / width

    def _moment(self, time: Floats, lateness: Term, weight: Floats | None) -> _Moment:
        scaled, kappa, loss, passage = time * self._scale, self._kappa, self._slowing * time, None
        shrink: Term = 1.0
        if "collapse" in self._terms.on:
            passage = self._terms.form.passage(scaled, self._rate)
            log_g, slope, kappa = passage.log_density, passage.by_w, kappa * passage.radius
        else:
            log_g, divisor, slope = split_g(scaled)
            weight = (1 if weight is None else weight) / (divisor * divisor)
        if "drift_sd" in self._terms.on:
            shrink = 1 / (1 + self._variance * time)
            spread = self._variance / self._scale * (passage.radius**2 / 2 if passage else 0.5)
            kappa, loss = kappa * shrink, shrink * (loss - spread) - np.log(shrink)
        return _Moment(time, scaled, lateness, weight, log_g, slope, passage, kappa, loss, shrink)

    def _highest_exponent(self, stray: Floats) -> Floats:
        """That of each trial's highest component that has any weight."""
        data, terms = self._data, self._terms
        per_trial = {name: data.spread(value) for name, value in terms.v.items()}
        parts = terms.model.components(per_trial, data.displays)
        drifts = (parts.weights > 0) & (parts.items != GUESS)
        self._nearest = np.where(drifts, np.cos(data.error[:, None] - parts.centres), -1).max(1)
        remembers, guesses = np.log(1.0 * drifts.any(axis=1)), np.log(np.sign(self._guess))
        shift = np.log(stray)
        for at in self._moments:
            drifting = at.log_g + (at.kappa * self._nearest - at.loss) + remembers
            shift = np.maximum(shift, np.maximum(drifting, at.log_g + guesses))
        return shift

    def _mass(self, exponent: Floats, at: _Moment) -> Floats:
        """Only a component with no weight can reach the cap."""
        if self._shift is not None:
            possible = (self._latest > 0) & (at.log_g > _NEVER)
            capped = np.minimum(exponent - self._shift, LARGEST_EXPONENT)
            exponent = np.where(possible, capped, -np.inf)
        mass = np.exp(exponent)
        return mass if at.weight is None else np.multiply(mass, at.weight, out=mass)

    def _masses_at(self, at: _Moment) -> _Masses:
        terms, exponent, others = self._terms, at.kappa * self._cosine, None
        exponent -= at.loss
        exponent += at.log_g
        if terms.swaps:
            peak = at.kappa if self._shift is None else at.kappa * self._nearest
            sums = np.empty((1 + 2 * terms.model.uses_distances, 3, len(peak)))
            decay = self._decay if terms.model.uses_distances else None
            lowered = None if self._shift is None else peak - at.kappa
            self._data.others.sum_into(sums, at.kappa, decay, self._turn, lowered, self._with_sums)
            others = self._mass(at.log_g + (peak - at.loss), at), sums
        guess = self._mass(at.log_g, at) if terms.model.mixes else None
        return _Masses(self._mass(exponent, at), guess, others)

    def _integrate(self, stray: Floats) -> None:
        self._masses = [self._masses_at(at) for at in self._moments]
        for index, own in enumerate(self._masses):
            mass = own.target * self._target
            if own.guess is not None:
                mass += own.guess * self._guess
            if own.others:
                mass += own.others[0] * self._weighted(own.others[1][:, 0])
            self.genuine: Floats = self.genuine + mass if index else mass
        if self._terms.model.uses_distances and own.others:
            self._cues = own.others[1][2, :2]
            self._dilution = 1 / (1 + self._cued_share * self._cues[0])
            self.genuine *= self._dilution
        self.density = self.genuine + stray

    def _weighted(self, sums: Floats) -> Floats:
        weighted: Floats = self._non_target * sums[0]
        return weighted + self._cued * sums[1] if len(sums) > 1 else weighted

    def sums(self) -> dict[str, Floats]:
        """For each stratum, the log-likelihood and the parts of its derivatives."""
        data, terms, counts = self._data, self._terms, self._data.counts
        over = (1 if counts is None else counts) / self.density
        parts = {"loglik": self.log_density() if counts is None else self.log_density() * counts}
        strays = over
        if self._shift is not None:
            strays = over * np.exp(np.minimum(-self._shift, LARGEST_EXPONENT))
        if terms.cells.needs("p_contaminant") or terms.cells.needs("p_outlier"):
            parts["early"] = strays * data.contaminant_height
        if terms.cells.needs("p_outlier"):
            parts["uniform"] = strays * data.outlier_height
        if terms.model.uses_distances:
            over = over * self._dilution
            parts["diluted"] = diluted = over * self.genuine
            parts["cue"], parts["far cue"] = diluted * self._cues
        sums = {name: data.total(part) for name, part in parts.items()}
        sine = data.sine * self._along
        sine -= data.cosine * self._across
        for at, masses in zip(self._moments, self._masses, strict=True):
            for name, part in self._parts(at, masses, over, sine).items():
                sums[name] = sums[name] + data.total(part) if name in sums else data.total(part)
        return sums

    def _parts(self, at: _Moment, masses: _Masses, over: Floats, sine: Floats) -> dict[str, Floats]:
        """Each over the trial's density. Factors that a stratum shares are left to `Terms`."""
        terms, parts = self._terms, {"target": masses.target * over}
        memory = parts["target"] * self._target
        cosine, sine = memory * self._cosine, memory * sine
        if masses.others:
            drifting, sums = masses.others[0] * over, masses.others[1]
            parts["non_target"] = drifting * sums[0, 0]
            if terms.model.uses_distances:
                parts["cued"], parts["far"] = drifting * sums[1, 0], drifting * sums[2, 2]
            height, by_drop, by_sine = drifting * self._weighted(sums)
            memory, cosine, sine = memory + height, cosine + height + by_drop, sine + by_sine
        parts["mass"] = mass = memory
        if masses.guess is not None:
            parts["guess"] = masses.guess * over
            parts["mass"] = mass = memory + parts["guess"] * self._guess
        by_time = mass * at.log_g_slope
        parts["stretch"] = by_time * at.scaled_time
        by_time *= self._scale
        if "drift_sd" in terms.on:
            curvature = at.shrink * (memory * (1 - at.loss - np.log(at.shrink)) + at.kappa * cosine)
            memory, cosine, sine = memory * at.shrink, cosine * at.shrink, sine * at.shrink
            parts["memory"], parts["curvature * time"] = memory, curvature * at.time
            by_time -= self._variance * curvature
        parts["cosine"], parts["sine"], parts["memory * time"] = cosine, sine, memory * at.time
        parts["ndt"] = self._slowing * memory - by_time
        if at.passage:
            self._follow_radius(parts, at.passage, at.scaled_time)
        if "ndt_range" in terms.on:
            parts["ndt_range"] = parts["ndt"] * at.lateness
        return parts

    def _follow_radius(self, parts: dict[str, Floats], passage: Passage, scaled: Floats) -> None:
        """Adds what a collapse changes to parts that were found with the radius held."""
        by_radius = self._kappa * parts["cosine"]
        if "drift_sd" in self._terms.on:
            by_radius += self._variance / self._scale * passage.radius * parts["memory"]
            parts["memory"] = parts["memory"] * passage.radius**2
        parts["cosine"] *= passage.radius
        parts["sine"] *= passage.radius
        by_x = parts["mass"] * passage.by_x + by_radius * passage.radius_by_x
        parts["ndt"] -= self._rate * self._scale * by_x
        parts["x * w"], parts["c"] = by_x * scaled, parts["mass"] * passage.by_c
