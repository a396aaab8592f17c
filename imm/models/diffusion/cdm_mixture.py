"""The circular diffusion model with guesses, which have no drift, and optional swaps."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from imm.arrays import Floats
from imm.models.diffusion.process import COLLAPSE, NOISE, PROCESS, Diffusion
from imm.models.distributions import Seed, documented, joint_density, random_trials
from imm.models.live import guess_weight
from imm.models.mixtures.mixture3p import P_NT, without_swaps
from imm.models.mixtures.weights import Arrays, Term, Weights
from imm.models.parameter import share

__all__ = ["CdmMixture", "dcdm_mixture", "rcdm_mixture"]

_HELP = "The probability of a guess: no drift, so slow and at any angle."
P_GUESS = share("p_guess", _HELP, 0.25, live=guess_weight)


class CdmMixture(Diffusion):
    name = "cdm_mixture"
    title = "Circular diffusion with guessing"
    summary = "Evidence drifts towards the target or, on a guess, wanders with no drift."
    source = "Smith (2016), mixed as in JEAM's tutorial"
    fair_by_set_size = ("drift", "p_guess")
    fair_swaps = "p_nt"
    parameters = (
        *PROCESS,
        P_GUESS,
        replace(P_NT, start=0.0, slider=None, fixed=0.0),
        COLLAPSE,
        *NOISE,
    )
    preference = 2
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

    def pull_back(self, v: Arrays, n: Floats, gradient: Weights) -> dict[str, Term]:
        rest = without_swaps(v["p_nt"], n)
        by_p_guess = (gradient.guess - gradient.target) / rest
        by_swaps = gradient.non_target / np.maximum(n - 1, 1) - gradient.target
        return {
            "p_guess": by_p_guess,
            "p_nt": np.where(n > 1, by_swaps, by_p_guess * v["p_guess"] / rest),
        }


@documented(CdmMixture)
def dcdm_mixture(
    rt: ArrayLike,
    angle: ArrayLike,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    log: bool = False,
    *,
    p_guess: ArrayLike = 0.25,
    p_nt: ArrayLike = 0,
    mu: ArrayLike = 0,
    collapse: ArrayLike = 0,
    collapse_form: str = "linear",
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
) -> Floats:
    """The joint density of the circular diffusion model with guesses and swaps."""
    return joint_density(CdmMixture(), **locals())


@documented(CdmMixture)
def rcdm_mixture(
    n: int,
    threshold: ArrayLike = 1.5,
    ndt: ArrayLike = 0.3,
    drift: ArrayLike = 2.5,
    drift_angle: ArrayLike = 0,
    *,
    p_guess: ArrayLike = 0.25,
    p_nt: ArrayLike = 0,
    mu: ArrayLike = 0,
    collapse: ArrayLike = 0,
    collapse_form: str = "linear",
    drift_sd: ArrayLike = 0,
    ndt_range: ArrayLike = 0,
    rng: Seed = None,
) -> tuple[Floats, Floats]:
    """Random times and angles from the circular diffusion model with guesses and swaps."""
    return random_trials(CdmMixture(), **locals())
