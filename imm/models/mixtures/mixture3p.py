"""The three-parameter mixture: the target, a non-target, or a guess."""

from dataclasses import replace

import numpy as np

from imm.arrays import Floats
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.mixture2p import P_MEM
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, share

P_NT = replace(
    share("p_nt", "The probability of reporting a non-target, shared equally among them.", 0.15),
    without_non_targets=0.0,
)


def without_swaps(p_nt: Floats, n: Floats) -> Floats:
    """What the other shares are divided by: set size 1 drops p_nt and rescales them, as in bmm."""
    rest: Floats = np.maximum(1 - p_nt * (n == 1), 1e-12)
    return rest


class Mixture3p(Mixture):
    name = "mixture3p"
    title = "Three-parameter mixture"
    summary = "A response is a noisy report of the target or of a non-target, or a guess."
    source = "Bays, Catalao & Husain (2009)"
    parameters = (KAPPA, P_MEM, P_NT, BIAS)
    uses_colours = uses_set_size = True
    starts = ({"kappa": 3.0}, {"kappa": 30.0, "p_mem": 0.4})
    far_starts = (
        {"kappa": 0.7, "p_mem": 0.5, "p_nt": 0.45},
        {"kappa": 10.0, "p_mem": 0.2, "p_nt": 0.6},
        {"kappa": 200.0, "p_mem": 0.1, "p_nt": 0.1},
    )

    def mix(self, v: Arrays, n: Floats) -> Weights:
        swaps = v["p_nt"] * (n > 1)
        target = np.minimum(v["p_mem"] / without_swaps(v["p_nt"], n), 1)
        return Weights(
            kappa=v["kappa"],
            target=target,
            non_target=swaps / np.maximum(n - 1, 1),
            guess=np.maximum(1 - target - swaps, 0),
        )

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        rest = without_swaps(v["p_nt"], n)
        by_p_mem = (slope.target - slope.guess) / rest
        by_swaps = slope.non_target / np.maximum(n - 1, 1) - slope.guess
        return {
            "kappa": slope.kappa,
            "p_mem": by_p_mem,
            "p_nt": np.where(n > 1, by_swaps, by_p_mem * v["p_mem"] / rest),
        }
