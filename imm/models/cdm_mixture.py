"""The circular diffusion model with guesses, which have no drift, and optional swaps."""

from dataclasses import replace

import numpy as np

from imm.circular import Floats
from imm.models.diffusion import NOISE, PROCESS, Diffusion
from imm.models.mix import Mix, Term
from imm.models.mixture import Arrays
from imm.models.mixture3p import P_NT
from imm.models.parameter import share

P_GUESS = share("p_guess", "The probability of a guess: no drift, so slow and at any angle.", 0.25)


class CdmMixture(Diffusion):
    name = "cdm_mixture"
    title = "Circular diffusion with guessing"
    summary = "Evidence drifts towards the target or, on a guess, wanders with no drift."
    source = "Smith (2016), mixed as in JEAM's tutorial"
    parameters = (*PROCESS, P_GUESS, replace(P_NT, start=0.0, slider=None, fixed=0.0), *NOISE)
    starts = ({"p_nt": 0.05},)

    def swaps(self, v: Arrays) -> bool:
        return bool(v["p_nt"].any())

    def mix(self, v: Arrays, n: Floats) -> Mix:
        swaps = v["p_nt"] * (n > 1)
        return Mix(
            kappa=0.0,
            target=np.maximum(1 - v["p_guess"] - swaps, 0),
            non_target=swaps / np.maximum(n - 1, 1),
            guess=v["p_guess"],
        )

    def pull_back(self, v: Arrays, n: Floats, slope: Mix) -> dict[str, Term]:
        return {
            "p_guess": slope.guess - slope.target,
            "p_nt": (slope.non_target / np.maximum(n - 1, 1) - slope.target) * (n > 1),
        }
