"""The circular diffusion model: every response comes from memory for the target."""

from imm.arrays import Floats
from imm.models.diffusion.process import NOISE, PROCESS, Diffusion
from imm.models.mixtures.weights import Arrays, Term, Weights


class Cdm(Diffusion):
    name = "cdm"
    title = "Circular diffusion model"
    summary = "Noisy evidence drifts to the rim of a disc, which sets the response and its time."
    source = "Smith (2016)"
    parameters = (*PROCESS, *NOISE)

    def mix(self, v: Arrays, n: Floats) -> Weights:
        return Weights(kappa=0.0, target=1.0, guess=0.0)

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        return {}
