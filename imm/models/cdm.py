"""The circular diffusion model: every response comes from memory for the target."""

from imm.circular import Floats
from imm.models.diffusion import NOISE, PROCESS, Diffusion
from imm.models.mix import Mix, Term
from imm.models.mixture import Arrays


class Cdm(Diffusion):
    name = "cdm"
    title = "Circular diffusion model"
    summary = "Noisy evidence drifts to the rim of a disc, which sets the response and its time."
    source = "Smith (2016)"
    parameters = (*PROCESS, *NOISE)

    def mix(self, v: Arrays, n: Floats) -> Mix:
        return Mix(kappa=0.0, target=1.0, guess=0.0)

    def pull_back(self, v: Arrays, n: Floats, slope: Mix) -> dict[str, Term]:
        return {}
