"""The IMM's weights choose where a circular diffusion drifts. Its errors are exactly the IMM's."""

from imm.arrays import Floats
from imm.models.diffusion.process import NOISE, PROCESS, Diffusion
from imm.models.mixtures.interference import A, B, C, Imm, S
from imm.models.mixtures.weights import Arrays, Term, Weights

_IMM = Imm()


class ImmCdm(Diffusion):
    name = "imm_cdm"
    title = "IMM with circular diffusion"
    summary = "The IMM picks an item or the background; evidence drifts to that item, or wanders."
    source = "This project's own combination of Oberauer & Lin (2017) and Smith (2016)"
    parameters = (C, A, S, B, *PROCESS, *NOISE)
    uses_colours = uses_distances = uses_set_size = True
    relative = _IMM.relative
    starts = _IMM.starts[:1]

    def mix(self, v: Arrays, n: Floats) -> Weights:
        return _IMM.mix({**v, "kappa": v["threshold"] * v["drift"]}, n)

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        return _IMM.pull_back(v, n, slope)
