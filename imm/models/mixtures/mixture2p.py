"""The two-parameter mixture: the target, or a guess."""

from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.bmm import InBmm
from imm.models.derived import probabilities
from imm.models.distributions import Seed, documented, error_density, random_errors
from imm.models.live import target_weight
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, share

__all__ = ["Mixture2p", "dmixture2p", "rmixture2p"]

_HELP = "The probability of reporting the target."
P_MEM = share("p_mem", _HELP, 0.7, live=target_weight, example=0.6, plausible=(0.2, 1))
IN_BMM = {"p_mem": "thetat", "kappa": "kappa"}


class Mixture2p(Mixture):
    name = "mixture2p"
    title = "Two-parameter mixture"
    summary = "A response is a noisy report of the target, or a guess."
    source = "Zhang & Luck (2008)"
    family = "Mixtures"
    bmm = InBmm("mixture2p", IN_BMM, non_targets=False)
    preference = 1
    fair_by_set_size = ("p_mem", "kappa")
    parameters = (KAPPA, P_MEM, BIAS)
    derived = probabilities("p_guess", reads=("p_mem",))
    starts = ({"kappa": 3.0, "p_mem": 0.8}, {"kappa": 30.0, "p_mem": 0.4})
    far_starts = ({"kappa": 0.5, "p_mem": 0.95}, {"kappa": 200.0, "p_mem": 0.1})

    def mix(self, v: Arrays, n: Floats) -> Weights:
        return Weights(kappa=v["kappa"], target=v["p_mem"], guess=1 - v["p_mem"])

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        return {"kappa": gradient.kappa, "p_mem": gradient.target - gradient.guess}


@documented(Mixture2p)
def dmixture2p(
    x: ArrayLike,
    mu: ArrayLike = 0,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    log: bool = False,
    *,
    bias: ArrayLike = 0,
) -> Floats:
    """The density of the two-parameter mixture."""
    return error_density(Mixture2p(), **locals())


@documented(Mixture2p)
def rmixture2p(
    n: int,
    mu: ArrayLike = 0,
    kappa: ArrayLike = 5,
    p_mem: ArrayLike = 0.6,
    *,
    bias: ArrayLike = 0,
    rng: Seed = None,
) -> Floats:
    """Random responses from the two-parameter mixture."""
    return random_errors(Mixture2p(), **locals())
