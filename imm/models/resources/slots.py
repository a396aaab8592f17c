"""Models with a fixed number of memory slots."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats, Ints
from imm.models.distributions import Seed, documented, error_density, random_errors
from imm.models.live import guess_weight
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, Parameter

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


class Slots(Mixture):
    name = "slots"
    title = "Slots"
    summary = "Up to K items are held, all with one precision; the others are guessed."
    source = "Zhang & Luck (2008)"
    family = "Resources"
    parameters = (K, KAPPA, BIAS)
    uses_set_size = True
    starts = ({"kappa": 3.0}, {"kappa": 30.0})
    far_starts = ({"kappa": 0.5}, {"K": 0.3, "kappa": 200.0})

    def mix(self, v: Arrays, n: Floats) -> Weights:
        held = np.minimum(v["K"] / n, 1)
        return Weights(kappa=v["kappa"], target=held, guess=1 - held)

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        by_capacity = np.where(v["K"] < n, (gradient.target - gradient.guess) / n, 0)
        return {"K": by_capacity, "kappa": gradient.kappa}

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        return {"K": np.unique(set_sizes).astype(np.float64)}


class SlotsAveraging(Mixture):
    name = "slots_averaging"
    title = "Slots plus averaging"
    summary = "Spare slots hold further copies of an item, which make its report more precise."
    source = "Zhang & Luck (2008), in the form of mixtur (Grange & Moore, 2022)"
    family = "Resources"
    parameters = (K, replace(KAPPA, help="The precision of one slot. Slots add up."), BIAS)
    uses_set_size = second_peak = True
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
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the slots-plus-averaging model."""
    return random_errors(SlotsAveraging(), **locals())
