"""The signal discrimination model.

Its density is proportional to exp(h (g - 1)), with the height h = c sqrt(kappa / 2π) and the
bump g = exp(kappa (cos x - 1)).
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.circular import TAU, wrap
from imm.models.bmm import InBmm, same
from imm.models.distributions import Seed, documented, error_density, random_errors
from imm.models.likelihood import CellIndex, Likelihood, Strata
from imm.models.mixtures.weights import Arrays
from imm.models.model import TARGET, Components, Values
from imm.models.numerics.bessel import scaled_i0_and_ratio
from imm.models.numerics.peaks import Offsets, turn_by
from imm.models.observations import Displays, Responses
from imm.models.parameter import BIAS, KAPPA, Parameter
from imm.models.resources.optional_swaps import HIDDEN_SWAP, OptionalSwaps
from imm.models.resources.peak_likelihood import Differentiated, Starts
from imm.models.resources.swaps import reported_colours, with_swaps
from imm.models.starts import mean_direction

__all__ = ["Sdm", "dsdm", "rsdm"]

_STARTS = ({"c": 4.0, "kappa": 3.0}, {"c": 1.0, "kappa": 25.0})
_NODES = (np.arange(96) + 0.5) / 96
_NEGLIGIBLE = 36.0  # e^-36 is lost in rounding
_AT_ONCE = 2048  # cells in one quadrature, to bound its memory


class Sdm(OptionalSwaps):
    name = "sdm"
    title = "Signal discrimination model"
    summary = "Every colour on the wheel gets a noisy signal, and the strongest is reported."
    source = "Oberauer (2023)"
    family = "Resources"
    bmm = InBmm(
        "sdm", same("c", "kappa"), bias="mu", non_targets=False, distributional=True, held=("swap",)
    )
    von_mises = False
    fair_by_set_size = ("c",)
    fair_swaps = "swap"
    parameters = (
        Parameter(
            name="c",
            help="Memory strength: it raises the peak above the flat floor, and narrows it.",
            link="log",
            start=math.exp(2),
            slider=(math.exp(-1), math.exp(4)),
            bounds=(1e-6, 1e8),
            prior="student_t(5, 2, 0.75)",
            usually_varies=True,
            example=4.0,
            plausible=(1, 20),
        ),
        replace(
            KAPPA,
            help="Precision: how narrowly the signal spreads to similar colours.",
            start=math.exp(1.75),
            prior="student_t(5, 1.75, 0.75)",
            # A von Mises shape is the limit of kappa to 0 and c to infinity, a line in logs.
            knee=1e-4,
            sharpens=8.0,  # the height multiplies it
            concentration=False,  # the width depends on c too
        ),
        HIDDEN_SWAP,
        BIAS,
    )

    def components(self, values: Values, displays: Displays) -> Components:
        v = self.complete(values)
        weights, centres, kappas = np.ones((3, len(displays), 1))
        centres[:, 0], kappas[:, 0] = v["bias"], v["kappa"]
        parts = Components(weights, centres, kappas, np.array([TARGET]))
        return with_swaps(parts, v["swap"], displays)

    def log_peak(self, offset: Floats, kappa: ArrayLike, values: Values) -> Floats:
        return _height(values["c"], kappa) * np.expm1(super().log_peak(offset, kappa, values))

    def simulate(self, values: Values, displays: Displays, rng: np.random.Generator) -> Responses:
        """exp(h g) is the sum of (h g)^k / k!, so a response is von Mises with k times kappa."""
        v = self.complete(values)
        height, kappa = np.broadcast_arrays(np.atleast_1d(_height(v["c"], v["kappa"])), v["kappa"])
        # Trials share few pairs of values, and each pair needs a quadrature.
        pairs, of_trial = np.unique(height + 1j * kappa, return_inverse=True)
        flat = np.exp(-height) / _means(pairs.real, pairs.imag)[0][of_trial]
        peaked = rng.random(len(displays)) >= flat
        height, kappa = (np.broadcast_to(x, peaked.shape)[peaked] for x in (height, kappa))
        concentration = np.zeros(len(displays))
        concentration[peaked] = _draw_concentration(height, kappa, rng)
        errors = v["bias"] + rng.vonmises(0.0, concentration)
        return Responses(wrap(errors + reported_colours(v["swap"], displays, rng)))

    def peak_starts(self, cells: CellIndex) -> Starts:
        return _STARTS

    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        height, kappa = _height(v["c"], v["kappa"])[:, None], v["kappa"][:, None]
        area, expected_dip, expected_width = _means(height[:, 0], kappa[:, 0])[..., None]
        drop = Offsets(offsets).drop
        dip = np.expm1(kappa * drop)
        by_height, by_width = dip - expected_dip / area, (dip + 1) * drop - expected_width / area
        return height * dip - np.log(TAU * area), {
            "c": by_height * np.sqrt(kappa / TAU),
            "kappa": height * (by_width + by_height / (2 * kappa)),
        }

    def plain_likelihood(
        self, displays: Displays, responses: Responses, cells: CellIndex
    ) -> Likelihood:
        return SdmLikelihood(responses, cells)


class SdmLikelihood(Likelihood):
    def __init__(self, responses: Responses, cells: CellIndex) -> None:
        self._error, self._cells = responses.error, cells
        self._strata = Strata(np.ones_like(cells.of_trial), cells)
        self._offsets = Offsets(responses.error[self._strata.order])
        self._bias_is_free = cells.needs("bias")

    def weigh(self, counts: Floats) -> None:
        self._strata.weigh(counts)

    def starts(self) -> list[dict[str, Floats | float]]:
        bias = mean_direction(self._error, self._cells) if self._bias_is_free else 0.0
        return [{**start, "bias": bias} for start in _STARTS]

    def _drops(self, bias: Floats) -> tuple[Floats, Floats | float]:
        biased = self._bias_is_free or bias.any()
        drop, sine = self._offsets.turned(self._strata.spread(turn_by(bias)) if biased else None)
        return drop, 0.0 if sine is None else sine

    @np.errstate(all="ignore")
    def pointwise(self, values: Floats) -> Floats:
        c, kappa, _, bias = values[:, self._strata.cell]
        height, spread = _height(c, kappa), self._strata.spread
        shape = spread(height) * np.expm1(spread(kappa) * self._drops(bias)[0])
        return self._strata.unsort(shape - spread(np.log(TAU * _means(height, kappa)[0])))

    @np.errstate(all="ignore")
    def __call__(self, values: Floats) -> tuple[Floats, Floats]:
        strata = self._strata
        c, kappa, _, bias = values[:, strata.cell]
        height = _height(c, kappa)
        area, expected_dip, expected_gradient = _means(height, kappa)
        drop, sine = self._drops(bias)
        dip = np.expm1(strata.spread(kappa) * drop)
        dips, bump = strata.total(dip), dip + 1
        by_height = dips - strata.trials * expected_dip / area
        by_width = strata.total(bump * drop) - strata.trials * expected_gradient / area
        rows = [
            height * dips - strata.trials * np.log(TAU * area),
            by_height * np.sqrt(kappa / TAU),
            height * (by_width + by_height / (2 * kappa)),
            np.zeros_like(c),  # swap
            height * kappa * strata.total(bump * sine),
        ]
        totals = strata.by_cell(np.array(rows))
        return totals[0], totals[1:]


@np.errstate(over="ignore")
def _height(c: ArrayLike, kappa: ArrayLike) -> Floats:
    height: Floats = np.minimum(np.multiply(c, np.sqrt(np.divide(kappa, TAU))), 1e300)
    return height


@np.errstate(all="ignore")
def _means(height: Floats, kappa: Floats) -> Floats:
    """Means over the circle of f = exp(h (g - 1)), f (g - 1) and f g (cos x - 1).

    The midpoint rule covers only the arc on which f stands out from its floor, exp(-h).
    """
    means = np.empty((3, len(height)))
    for first in range(0, len(height), _AT_ONCE):
        span = slice(first, first + _AT_ONCE)
        h, k = height[span], kappa[span]
        reach = np.fmin(-np.log1p(-_NEGLIGIBLE / h), _NEGLIGIBLE)
        arc = 2 * np.arcsin(np.sqrt(np.minimum(reach / k / 2, 1)))
        drop = -2 * np.sin(np.outer(arc / 2, _NODES)) ** 2
        dip = np.expm1(k[:, None] * drop)
        f = np.exp(h[:, None] * dip)
        inside = np.array([f, f * dip, f * (dip + 1) * drop]).mean(axis=2) * arc / np.pi
        outside = np.exp(-h) * (1 - arc / np.pi)
        means[:, span] = inside + np.outer([1, -1, 0], outside)
    return means


@np.errstate(over="ignore")
def _draw_concentration(height: Floats, kappa: Floats, rng: np.random.Generator) -> Floats:
    """k kappa, with k from 1 up in proportion to h^k / k! * exp(-k kappa) I0(k kappa)."""

    def area(k: Floats, rows: ArrayLike) -> tuple[Floats, Floats]:
        concentration = np.minimum(k * kappa.take(np.asarray(rows)), 1e300)
        return concentration, scaled_i0_and_ratio(concentration)[0]

    drawn, waiting = np.empty(len(height)), np.arange(len(height))
    ceiling = area(np.maximum(height - 10 * np.sqrt(height), 1), waiting)[1]
    while len(waiting):
        h = height[waiting]
        # A Poisson count that is at least 1: the first arrival, then those in the time left.
        left = np.maximum(h + np.log1p(rng.random(len(h)) * np.expm1(-h)), 0)
        k = 1 + np.where(left < 1e15, rng.poisson(np.minimum(left, 1e15)), left)
        drawn[waiting], chance = area(k, waiting)
        waiting = waiting[rng.random(len(h)) * ceiling[waiting] > chance]
    return drawn


@documented(Sdm)
def dsdm(
    x: ArrayLike,
    mu: ArrayLike = 0,
    c: ArrayLike = 3,
    kappa: ArrayLike = 3.5,
    log: bool = False,
    *,
    swap: ArrayLike = 0,
    non_targets: ArrayLike | None = None,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the signal discrimination model."""
    return error_density(Sdm(), **locals())


@documented(Sdm)
def rsdm(
    n: int,
    mu: ArrayLike = 0,
    c: ArrayLike = 3,
    kappa: ArrayLike = 3.5,
    *,
    swap: ArrayLike = 0,
    non_targets: ArrayLike | None = None,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the signal discrimination model."""
    return random_errors(Sdm(), **locals())
