"""Models with a fixed number of memory slots."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats, Ints
from imm.models.derived import probabilities
from imm.models.distributions import Seed, documented, error_density, random_errors
from imm.models.likelihood import CellIndex, Likelihood
from imm.models.live import guess_weight
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.model import Components, Values
from imm.models.numerics.precision import von_mises
from imm.models.observations import Displays, Responses
from imm.models.parameter import BIAS, KAPPA, Parameter
from imm.models.resources.optional_swaps import HIDDEN_SWAP, OptionalSwaps
from imm.models.resources.peak_likelihood import Differentiated
from imm.models.resources.swaps import with_swaps

__all__ = ["Slots", "SlotsAveraging", "dslots", "dslots_averaging", "rslots", "rslots_averaging"]

K = Parameter(
    name="K",
    help="Capacity: the number of slots. Guessing starts once there are more items than slots.",
    link="log",
    start=3.0,
    slider=(0.0, 8.0),
    bounds=(1e-6, 24.0),
    prior="normal(1, 0.5)",
    effect_prior="normal(0, 0.5)",
    live=guess_weight,
    example=2.6,
    plausible=(0.8, 7),
)


class _Slotted(OptionalSwaps, Mixture):
    derived = probabilities("p_guess", reads=("K", "swap"), by_set_size=True)
    uses_set_size = True

    def components(self, values: Values, displays: Displays) -> Components:
        swap = self.complete(values)["swap"]
        return with_swaps(super().components(values, displays), swap, displays)

    def plain_likelihood(
        self, displays: Displays, responses: Responses, cells: CellIndex
    ) -> Likelihood:
        return Mixture.likelihood(self, displays, responses, cells)

    def stored(self, v: Arrays, n: Floats) -> Differentiated:
        return np.minimum(v["K"] / n, 1), {"K": (v["K"] < n) / n}


class Slots(_Slotted):
    name = "slots"
    title = "Slots"
    summary = "Up to K items are held, all with one precision; the others are guessed."
    source = "Zhang & Luck (2008)"
    family = "Resources"
    fair_swaps = "swap"
    parameters = (K, KAPPA, HIDDEN_SWAP, BIAS)
    starts = ({"kappa": 3.0}, {"kappa": 30.0})
    far_starts = ({"kappa": 0.5}, {"K": 0.3, "kappa": 200.0})

    def mix(self, v: Arrays, n: Floats) -> Weights:
        held = np.minimum(v["K"] / n, 1)
        return Weights(kappa=v["kappa"], target=held, guess=1 - held)

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        by_capacity = np.where(v["K"] < n, (gradient.target - gradient.guess) / n, 0)
        return {"K": by_capacity, "kappa": gradient.kappa, "swap": 0.0}

    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        logs, by_kappa = von_mises(v["kappa"][:, None], offsets)
        return logs, {"kappa": by_kappa}

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        return {"K": np.unique(set_sizes).astype(np.float64)}


class SlotsAveraging(_Slotted):
    name = "slots_averaging"
    title = "Slots plus averaging"
    summary = "Spare slots hold further copies of an item, which make its report more precise."
    source = "Zhang & Luck (2008), in the form of mixtur (Grange & Moore, 2022)"
    family = "Resources"
    fair_swaps = "swap"
    parameters = (
        K,
        replace(KAPPA, help="The precision of one slot. Slots add up."),
        HIDDEN_SWAP,
        BIAS,
    )
    second_peak = True
    far_starts = (*Slots.far_starts, {"K": 0.7, "kappa": 30.0})

    def mix(self, v: Arrays, n: Floats) -> Weights:
        slots, spare = np.divmod(v["K"] / n, 1)
        return Weights(
            target=spare,
            kappa=v["kappa"] * (slots + 1),
            second=(1 - spare) * (slots > 0),
            second_kappa=v["kappa"] * slots,
            guess=(1 - spare) * (slots == 0),
        )

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        slots = v["K"] / n // 1
        return {
            "K": (gradient.target - np.where(slots > 0, gradient.second, gradient.guess)) / n,
            "kappa": gradient.kappa * (slots + 1) + gradient.second_kappa * slots,
            "swap": 0.0,
        }

    def peak(self, v: Arrays, n: Floats, offsets: Floats) -> Differentiated:
        """With more items than slots, an item that is stored has one slot."""
        slots, spare = np.divmod(np.maximum(v["K"] / n, 1)[:, None], 1)
        counts = np.array([slots, slots + 1])
        logs, by_kappa = von_mises(counts * v["kappa"][:, None], offsets)
        ratio = np.exp(np.maximum(logs[1] - logs[0], -300))
        mass = 1 - spare + spare * ratio
        by_one = counts * by_kappa
        return logs[0] + np.log(mass), {
            "K": (ratio - 1) / mass * ((v["K"] >= n) / n)[:, None],
            "kappa": ((1 - spare) * by_one[0] + spare * ratio * by_one[1]) / mass,
        }

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        multiples = np.unique(np.outer(np.unique(set_sizes), np.arange(1, K.bounds[1] + 1)))
        return {"K": multiples[multiples <= K.bounds[1]]}


@documented(Slots)
def dslots(
    x: ArrayLike,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    swap: ArrayLike = 0,
    non_targets: ArrayLike | None = None,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the slots model."""
    return error_density(Slots(), **locals())


@documented(Slots)
def rslots(
    n: int,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    *,
    swap: ArrayLike = 0,
    non_targets: ArrayLike | None = None,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the slots model."""
    return random_errors(Slots(), **locals())


@documented(SlotsAveraging)
def dslots_averaging(
    x: ArrayLike,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    log: bool = False,
    *,
    swap: ArrayLike = 0,
    non_targets: ArrayLike | None = None,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the slots-plus-averaging model."""
    return error_density(SlotsAveraging(), **locals())


@documented(SlotsAveraging)
def rslots_averaging(
    n: int,
    set_size: ArrayLike = 4,
    K: ArrayLike = 3,
    kappa: ArrayLike = 5,
    *,
    swap: ArrayLike = 0,
    non_targets: ArrayLike | None = None,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the slots-plus-averaging model."""
    return random_errors(SlotsAveraging(), **locals())
