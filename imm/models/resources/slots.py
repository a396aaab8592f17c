"""Models with a fixed number of memory slots."""

from dataclasses import replace

import numpy as np

from imm.arrays import Floats, Ints
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, Parameter

K = Parameter(
    name="K",
    help="Capacity: the number of slots. Guessing starts once there are more items than slots.",
    link="log",
    start=3.0,
    slider=(0.0, 8.0),
    bounds=(1e-6, 24.0),
    prior="normal(1, 0.5)",
    effect_prior="normal(0, 0.5)",
)


class Slots(Mixture):
    name = "slots"
    title = "Slots"
    summary = "Up to K items are held, all with one precision; the others are guessed."
    source = "Zhang & Luck (2008)"
    parameters = (K, KAPPA, BIAS)
    uses_set_size = True
    starts = ({"kappa": 3.0}, {"kappa": 30.0})
    far_starts = ({"kappa": 0.5}, {"K": 0.3, "kappa": 200.0})

    def mix(self, v: Arrays, n: Floats) -> Weights:
        held = np.minimum(v["K"] / n, 1)
        return Weights(kappa=v["kappa"], target=held, guess=1 - held)

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        by_capacity = np.where(v["K"] < n, (slope.target - slope.guess) / n, 0)
        return {"K": by_capacity, "kappa": slope.kappa}

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        return {"K": np.unique(set_sizes).astype(np.float64)}


class SlotsAveraging(Mixture):
    name = "slots_averaging"
    title = "Slots plus averaging"
    summary = "Spare slots hold further copies of an item, which make its report more precise."
    source = "Zhang & Luck (2008), in the form of mixtur (Grange & Moore, 2022)"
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

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        slots = v["K"] / n // 1
        return {
            "K": (slope.target - np.where(slots > 0, slope.second, slope.guess)) / n,
            "kappa": slope.kappa * (slots + 1) + slope.second_kappa * slots,
        }

    def kinks(self, set_sizes: Ints) -> dict[str, Floats]:
        multiples = np.unique(np.outer(np.unique(set_sizes), np.arange(1, K.bounds[1] + 1)))
        return {"K": multiples[multiples <= K.bounds[1]]}
