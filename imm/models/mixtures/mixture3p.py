"""The three-parameter mixture: the target, a non-target, or a guess."""

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.bmm import InBmm
from imm.models.derived import probabilities
from imm.models.distributions import MU, Seed, documented, error_density, random_errors
from imm.models.live import swap_weight
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.mixture2p import IN_BMM, P_MEM
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, share

__all__ = ["Mixture3p", "dmixture3p", "rmixture3p"]

P_NT = share(
    "p_nt",
    "The probability of reporting a non-target, shared equally among them.",
    0.15,
    live=swap_weight,
    example=0.25,
    plausible=(0.02, 0.95),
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
    family = "Mixtures"
    bmm = InBmm("mixture3p", IN_BMM | {"p_nt": "thetant"}, alone=IN_BMM)
    preference = 3
    fair_by_set_size = ("p_mem", "kappa")
    parameters = (KAPPA, P_MEM, P_NT, BIAS)
    derived = probabilities("p_guess", reads=("p_mem", "p_nt"))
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

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        rest = without_swaps(v["p_nt"], n)
        by_p_mem = (gradient.target - gradient.guess) / rest
        by_swaps = gradient.non_target / np.maximum(n - 1, 1) - gradient.guess
        return {
            "kappa": gradient.kappa,
            "p_mem": by_p_mem,
            "p_nt": np.where(n > 1, by_swaps, by_p_mem * v["p_mem"] / rest),
        }


@documented(Mixture3p)
def dmixture3p(
    x: ArrayLike,
    mu: ArrayLike = MU,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    p_nt: ArrayLike = 0.2,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the three-parameter mixture."""
    return error_density(Mixture3p(), **locals())


@documented(Mixture3p)
def rmixture3p(
    n: int,
    mu: ArrayLike = MU,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    p_nt: ArrayLike = 0.2,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the three-parameter mixture."""
    return random_errors(Mixture3p(), **locals())
