"""Models whose errors are von Mises peaks plus guessing, and the likelihood that they share."""

from collections.abc import Mapping

import numpy as np

from imm.arrays import Floats
from imm.circular import TAU, wrap
from imm.errors import InputError
from imm.models.likelihood import CellIndex, Likelihood, Strata
from imm.models.mixtures.weights import Arrays, Term, WeightedModel, Weights
from imm.models.model import Components, Values
from imm.models.numerics.bessel import scaled_i0_and_ratio
from imm.models.numerics.peaks import LARGEST_EXPONENT, NonTargets, Offsets, heights, turn_by
from imm.models.observations import Displays, Responses
from imm.models.starts import in_distance_units, mean_direction

_UNDERFLOW = 1e-280
_WEAK = 30.0  # log-likelihood gained over pure guessing


class Mixture(WeightedModel):
    """Each pick of an item gives a von Mises error around it."""

    second_peak = False
    far_starts: tuple[Mapping[str, float], ...] = ()  # tried too when the trials say little

    def components(self, values: Values, displays: Displays) -> Components:
        v = self.complete(values)
        mix = self.mix(v, displays.set_size.astype(np.float64))
        return mix.components(displays, v["bias"], self.uses_colours, self.second_peak)

    def simulate(self, values: Values, displays: Displays, rng: np.random.Generator) -> Responses:
        components = self.components(values, displays)
        chosen = components.choose(rng)
        noise = rng.vonmises(0.0, components.kappas[chosen])
        return Responses(wrap(components.centres[chosen] + noise))

    def likelihood(self, displays: Displays, responses: Responses, cells: CellIndex) -> Likelihood:
        if self.uses_distances and displays.distances is None and displays.set_size.max() > 1:
            raise InputError(f"{self.name} needs the distance of each non-target from the cue.")
        return MixtureLikelihood(self, displays, responses, cells)


class MixtureLikelihood(Likelihood):
    """A trial's density is mass / total / 2π, and both are linear in a few sums over its peaks.

    So the gradient needs only each stratum's totals of those sums over the mass or the total.

    Notes
    -----
    Peak j has the weight w_j, and lies d_j from the response. Its height against guessing is

        h_j = exp(kappa (cos d_j - 1)) / (exp(-kappa) I0(kappa)).

    With the weight g of guessing, mass M = g + sum_j w_j h_j and total T = g + sum_j w_j, a
    trial's log-density is l = log M - log T - log 2π. Since d log I0 / d kappa = I1 / I0 = A,

        dl/dg     = 1 / M - 1 / T
        dl/dw_j   = h_j / M - 1 / T
        dl/dkappa = sum_j w_j h_j ((cos d_j - 1) + (1 - A)) / M
        dl/dbias  = sum_j w_j h_j kappa sin d_j / M.

    A non-target at distance D_j has w_j = non_target + cued e_j, with e_j = exp(-decay D_j), so

        dl/dnon_target = sum_j h_j / M - (n - 1) / T
        dl/dcued       = sum_j e_j h_j / M - sum_j e_j / T
        dl/ddecay      = cued (sum_j D_j e_j / T - sum_j D_j e_j h_j / M).

    In `_gradient`, `means` holds a stratum's totals of h, h (cos d - 1) and h sin d over M, each
    without h's denominator (`scales`). `dilution` is the total of 1 / T, and `shortfalls` is 1 - A.
    Weights are multiplied by `unit` against overflow, so their derivatives are too. The model's
    `pull_back` then applies the chain rule from these terms to its own parameters.
    """

    def __init__(
        self, model: Mixture, displays: Displays, responses: Responses, cells: CellIndex
    ) -> None:
        self._model, self._displays, self._error = model, displays, responses.error
        self._bias_is_free = cells.needs("bias")
        self._cells = cells
        self._strata = Strata(displays.set_size, cells)
        order = self._strata.order
        self._target = Offsets(responses.error[order])
        self._others = None
        if model.uses_colours:
            self._others = NonTargets(
                displays, responses.error, order, model.uses_distances, cells.of_trial
            )
        # The target's peaks, then the rows of `NonTargets.sum_into`.
        self._own = 1 + model.second_peak
        self._peaks = self._own + model.uses_colours + model.uses_distances
        self._sums = np.zeros((self._peaks + model.uses_distances, 3, len(order)))

    def weigh(self, counts: Floats) -> None:
        self._strata.weigh(counts)

    def starts(self) -> list[dict[str, Floats | float]]:
        found: dict[str, Floats | float] = {}
        if self._bias_is_free:
            found["bias"] = mean_direction(self._error, self._cells)
        starts = [found | dict(start) for start in self._model.starts]
        return in_distance_units(self._model, starts, self._displays, self._cells)

    def restarts(self, best: Floats) -> list[Floats]:
        """Where trials say little, chance clusters of errors make further optima."""
        trials = np.bincount(self._cells.of_trial, minlength=self._cells.count)
        weak = self(best)[0] + trials * np.log(TAU) < _WEAK
        if not weak.any():
            return []
        tables = []
        for start in in_distance_units(
            self._model, list(map(dict, self._model.far_starts)), self._displays, self._cells
        ):
            tables.append(best.copy())
            for row, name in enumerate(self._model.names):
                if name in start:
                    tables[-1][row] = np.where(weak, start[name], best[row])
        return tables

    @np.errstate(all="ignore")
    def pointwise(self, values: Floats) -> Floats:
        return self._strata.unsort(self._forward(values, moments=False).log_ratio - np.log(TAU))

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        state, strata = self._forward(values), self._strata
        gradient, bias_gradient = self._gradient(state)
        by_name = self._model.pull_back(state.v, strata.set_size, gradient) | {
            "bias": bias_gradient
        }
        rows = np.empty((len(values) + 1, len(strata.cell)))
        for row, name in enumerate(self._model.names):
            rows[row] = by_name[name]
        rows[-1] = strata.total(state.log_ratio) - strata.trials * np.log(TAU)
        totals = strata.by_cell(rows)
        return totals[-1], totals[:-1]

    def _forward(self, values: Floats, moments: bool = True) -> "_State":
        v = dict(zip(self._model.names, values.take(self._strata.cell, axis=1), strict=True))
        state = _State(self._model, v, self._strata.set_size)
        state.biased = self._bias_is_free or bool(v["bias"].any())
        self._sum_peaks(state, None, moments)
        if state.mass.min() < _UNDERFLOW:
            self._sum_peaks(state, self._highest_exponent(values), moments)
        return state

    def _sum_peaks(self, state: "_State", shift: Floats | None, moments: bool) -> None:
        spread, sums, own = self._strata.spread, self._sums, self._own
        turn = spread(turn_by(state.v["bias"])) if state.biased else None
        drop, sine = self._target.turned(turn, moments)
        kappas = spread(state.kappas)
        height = heights(drop, kappas, shift, sums[:own, 0])
        if moments:
            np.multiply(height, drop, out=sums[:own, 1])
        if sine is not None:
            np.multiply(height, sine, out=sums[:own, 2])
        total = None
        if self._others is not None:
            decay = spread(state.decay) if self._model.uses_distances else None
            self._others.sum_into(sums[own:], kappas[0], decay, turn, shift, moments)
            if decay is not None:
                total = 1 + spread(state.weights[-1]) * sums[-1, 0]
        mass = np.einsum("pt,pt->t", spread(state.tops), sums[: self._peaks, 0])
        state.floor = 1.0 if shift is None else np.exp(np.minimum(-shift, LARGEST_EXPONENT))
        guess = spread(state.guess)
        mass += guess if shift is None else guess * state.floor
        state.mass, state.total = mass, total
        state.log_ratio = np.log(mass if total is None else mass / total)
        if shift is not None:
            state.log_ratio += shift

    def _highest_exponent(self, values: Floats) -> Floats:
        """With no guessing a far response underflows, unless heights are relative to this."""
        per_trial = dict(zip(self._model.names, values[:, self._cells.of_trial], strict=True))
        parts = self._model.components(per_trial, self._displays)
        exponents = self._model.log_peak(self._error[:, None] - parts.centres, parts.kappas, {})
        highest: Floats = np.where(parts.weights > 0, exponents, -np.inf).max(axis=1)
        return highest[self._strata.order]

    def _gradient(self, state: "_State") -> tuple[Weights, Term]:
        strata, model, own = self._strata, self._model, self._own
        over_mass, over_total = 1 / state.mass, None if state.total is None else 1 / state.total
        sums = self._sums[: self._peaks, : 2 + state.biased]
        sums *= over_mass
        means = strata.total(sums)
        dilution = state.unit * (strata.trials if over_total is None else strata.total(over_total))
        by_weight = means[:, 0] * state.scales * state.unit
        by_kappa = state.tops * (means[:, 1] + means[:, 0] * state.shortfalls)
        guessing = over_mass if isinstance(state.floor, float) else over_mass * state.floor
        gradient = Weights(
            kappa=by_kappa[0] if model.second_peak else by_kappa.sum(axis=0),
            target=by_weight[0] - dilution,
            guess=strata.total(guessing) * state.unit - dilution,
        )
        if model.second_peak:
            gradient.second, gradient.second_kappa = by_weight[1] - dilution, by_kappa[1]
            gradient.kappa += by_kappa[2:].sum(axis=0)
        if model.uses_colours:
            gradient.non_target = by_weight[own] - dilution * (strata.set_size - 1)
        if over_total is not None:
            cues = self._sums[-1]
            cues[:2] *= over_total
            cues[2] *= over_mass
            cue, far_cue, far_height = strata.total(cues)
            gradient.cued = by_weight[-1] - cue * state.unit
            gradient.decay = state.weights[-1] * far_cue - state.tops[-1] * far_height
        if not state.biased:
            return gradient, 0.0
        return gradient, (state.tops * state.kappas[state.source] * means[:, 2]).sum(axis=0)


class _State:
    """One evaluation: terms with a row per kind of peak and a column per stratum."""

    biased: bool
    floor: Term  # the height of guessing
    mass: Floats
    total: Floats | None  # None stands for 1
    log_ratio: Floats

    def __init__(self, model: Mixture, v: Arrays, n: Floats) -> None:
        mix = model.mix(v, n)
        own = 1 + model.second_peak
        weights = [mix.target, mix.second][:own]
        weights += [mix.non_target, mix.cued][: model.uses_colours + model.uses_distances]
        terms = [mix.guess, mix.decay, *[mix.kappa, mix.second_kappa][:own], *weights]
        table = np.empty((len(terms), len(n)))
        for row, term in enumerate(terms):
            table[row] = term
        self.v, self.guess, self.decay = v, table[0], table[1]
        self.kappas, self.weights = table[2 : 2 + own], table[2 + own :]
        self.source = [*range(own), 0, 0][: len(weights)] if own > 1 else [0]  # of each kappa
        scaled_i0, ratio = scaled_i0_and_ratio(self.kappas)
        self.scales, self.shortfalls = 1 / scaled_i0[self.source], 1 - ratio[self.source]
        # Weights as shares of their sum without the cues, so that no product overflows.
        self.unit = 1 / (self.guess + mix.target + mix.second + (n - 1) * mix.non_target)
        self.guess, self.weights = self.guess * self.unit, self.weights * self.unit
        self.tops = self.weights * self.scales
