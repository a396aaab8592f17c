"""The circular diffusion model with guesses, which have no drift, and optional swaps."""

from dataclasses import replace

import numpy as np

from imm.arrays import Floats
from imm.models.diffusion.process import NOISE, PROCESS, Diffusion
from imm.models.mixtures.mixture3p import P_NT, without_swaps
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import share

P_GUESS = share("p_guess", "The probability of a guess: no drift, so slow and at any angle.", 0.25)


class CdmMixture(Diffusion):
    name = "cdm_mixture"
    title = "Circular diffusion with guessing"
    summary = "Evidence drifts towards the target or, on a guess, wanders with no drift."
    source = "Smith (2016), mixed as in JEAM's tutorial"
    parameters = (*PROCESS, P_GUESS, replace(P_NT, start=0.0, slider=None, fixed=0.0), *NOISE)
    rest = "the target"
    starts = ({"p_nt": 0.05},)

    def swaps(self, v: Arrays) -> bool:
        return bool(v["p_nt"].any())

    def mix(self, v: Arrays, n: Floats) -> Weights:
        swaps = v["p_nt"] * (n > 1)
        guess = np.minimum(v["p_guess"] / without_swaps(v["p_nt"], n), 1)
        return Weights(
            kappa=0.0,
            target=np.maximum(1 - guess - swaps, 0),
            non_target=swaps / np.maximum(n - 1, 1),
            guess=guess,
        )

    def pull_back(self, v: Arrays, n: Floats, slope: Weights) -> dict[str, Term]:
        rest = without_swaps(v["p_nt"], n)
        by_p_guess = (slope.guess - slope.target) / rest
        by_swaps = slope.non_target / np.maximum(n - 1, 1) - slope.target
        return {
            "p_guess": by_p_guess,
            "p_nt": np.where(n > 1, by_swaps, by_p_guess * v["p_guess"] / rest),
        }
