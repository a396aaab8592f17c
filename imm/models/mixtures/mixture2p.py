"""The two-parameter mixture: the target, or a guess."""

from imm.arrays import Floats
from imm.models.mixtures.mixture import Mixture
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import BIAS, KAPPA, share

P_MEM = share("p_mem", "The probability of reporting the target.", 0.7)


class Mixture2p(Mixture):
    name = "mixture2p"
    title = "Two-parameter mixture"
    summary = "A response is a noisy report of the target, or a guess."
    source = "Zhang & Luck (2008)"
    parameters = (KAPPA, P_MEM, BIAS)
    starts = ({"kappa": 3.0, "p_mem": 0.8}, {"kappa": 30.0, "p_mem": 0.4})
    far_starts = ({"kappa": 0.5, "p_mem": 0.95}, {"kappa": 200.0, "p_mem": 0.1})

    def mix(self, v: Arrays, n: Floats) -> Weights:
        return Weights(kappa=v["kappa"], target=v["p_mem"], guess=1 - v["p_mem"])

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        return {"kappa": slope.kappa, "p_mem": slope.target - slope.guess}
